#include "backend/check/schedule.hpp"

#include "backend/check/interpreter.hpp"
#include "ir/evaluate.hpp"

#include <fmt/format.h>

#include <functional>

namespace heddle::check {
namespace {

using runtime::Extents;

/// A read of unwritten memory is often half of a race whose write has not had its turn yet. To
/// name both lines, the launch goes on for this many turns.
constexpr int64_t look_ahead_turns = 16'384;

bool overlap(const Stop& a, const Stop& b) {
    const std::less<> before;
    return before(a.first, b.first + b.bytes) && before(b.first, a.first + a.bytes);
}

class Schedule {
public:
    Schedule(const Program& program, const runtime::Launch& launch)
        : program_(program), rank_(launch.rank), turns_(launch),
          areas_(program, launch, turns_.clock(), arena_),
          interpreter_(program, launch, areas_, turns_) {
        // Without barriers no item outlives its turn, so one state serves them all.
        const int64_t live = program.barriers ? turns_.group_items() : 1;
        for (int64_t i = 0; i < live; ++i) items_.push_back(interpreter_.new_item(arena_));
    }

    void run() {
        // In two or three dimensions, a later group can hold a lower item than one that faulted.
        for (int64_t number = 0; number < turns_.group_count(); ++number) {
            const Extents group = turns_.group(number);
            if (fault_ && !matters(turns_.index(group, {}))) break;
            turns_.start_group(number);
            areas_.forget_shared();
            for (bool first = true; run_phase(group, first);) first = false;
        }
        if (fault_) runtime::throw_fault(*program_.module, rank_, fault_->report);
    }

private:
    /// Whether running this item could change which fault is reported.
    [[nodiscard]] bool matters(const Extents& index) const {
        return look_ahead_ > 0 || index < lowest_;
    }

    /// Gives each item a turn, and returns whether they all wait at one barrier.
    bool run_phase(const Extents& group, bool first) {
        turns_.start_phase();
        bool faulted = false;
        for (int64_t number = 0; number < turns_.group_items(); ++number) {
            Item& item = items_[program_.barriers ? number : 0];
            if (first) {
                item.group = group;
                item.local = turns_.local(number);
                item.index = turns_.index(group, item.local);
                item.step = 0;
            }
            if (faulted && !matters(item.index)) break;
            if (look_ahead_ > 0) --look_ahead_;
            turns_.start_turn(number);
            try {
                interpreter_.run(item);
            } catch (const Stop& stop) {
                note(stop);
                faulted = true;
            }
        }
        return !faulted && program_.barriers && meet_at_barrier();
    }

    void note(const Stop& stop) {
        interpreter_.mute();
        if (!fault_ || stop.report.item < lowest_) {
            fault_ = stop;
            lowest_ = stop.report.item;
            const bool may_be_race = stop.kind == Stop::Kind::unwritten && stop.first != nullptr;
            look_ahead_ = may_be_race ? look_ahead_turns : 0;
        } else if (look_ahead_ > 0 && stop.kind == Stop::Kind::race && overlap(stop, *fault_)) {
            fault_ = stop;
            look_ahead_ = 0;
        }
    }

    [[nodiscard]] const Step& last_step(const Item& item) const {
        return program_.steps[item.step - 1];
    }

    [[nodiscard]] bool same_round(const Item& a, const Item& b) const {
        for (int64_t loop = last_step(a).imm; loop != 0; loop = program_.loops[loop].outer) {
            const Register round = program_.loops[loop].round;
            if (a.registers[round].bits != b.registers[round].bits) return false;
        }
        return true;
    }

    bool meet_at_barrier() {
        const auto waiting = std::find_if(items_.begin(), items_.end(), [&](const Item& item) {
            return last_step(item).kind == Step::Kind::barrier;
        });
        if (waiting == items_.end()) return false;
        const auto astray = std::find_if(items_.begin(), items_.end(), [&](const Item& item) {
            return item.step != waiting->step || !same_round(item, *waiting);
        });
        if (astray == items_.end()) return true;

        const Step& barrier = last_step(*waiting);
        runtime::FaultReport report = runtime::report_fault(
            program_.module->functions[barrier.function], *barrier.source, {}, waiting->index);
        report.cause += fmt::format("; {} {}", runtime::describe_item(astray->index, rank_),
                                    describe_astray(last_step(*astray), barrier));
        note(Stop{report});
        return false;
    }

    [[nodiscard]] std::string describe_astray(const Step& step, const Step& barrier) const {
        if (&step == &barrier) return "reaches it in another round of a loop";
        if (step.source == barrier.source) return "reaches it through another call";
        const std::string where = program_.module->where(step.source->position);
        if (step.kind == Step::Kind::barrier) return "waits at the barrier at " + where;
        return step.source->position == 0 ? "has ended" : "has ended at " + where;
    }

    const Program& program_;
    int rank_;
    Arena arena_;
    Turns turns_;
    Areas areas_;
    Interpreter interpreter_;
    std::vector<Item> items_;
    std::optional<Stop> fault_;
    Extents lowest_{}; ///< The lowest item that faulted.
    int64_t look_ahead_ = 0;
};

} // namespace

void run_launch(const Program& program, const runtime::Launch& launch) {
    const ir::DefaultFloatMode float_mode;
    Schedule(program, launch).run();
}

} // namespace heddle::check
