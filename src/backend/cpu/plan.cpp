#include "backend/cpu/plan.hpp"

#include "ir/evaluate.hpp"
#include "ir/walk.hpp"

#include <algorithm>

namespace heddle::cpu {
namespace {

using ir::Instruction;
using ir::Op;

/// Past this many instructions, a second copy of the body costs more to compile than it saves.
constexpr int64_t largest_unmasked = 500;
/// Past this many, the processor finds enough independent work within one vector.
constexpr int64_t largest_interleaved = 300;
constexpr double unknown_rounds = 1000;

/// Where a kernel spends its time. Each figure is weighted by the rounds of the loops around it.
struct Profile {
    double vector_work = 0;    ///< Cycles for one vector, in whole-vector instructions.
    double lane_work = 0;      ///< The same, in work that is done lane by lane.
    double divergent_work = 0; ///< The part of both that is in loops which lanes leave one by one.
    double looped_work = 0;    ///< The part that is in any loop.
    int carried_registers = 0; ///< The most that one loop carries.
};

class Profiler {
public:
    Profiler(const ir::Function& kernel, const Lanes& lanes, int width)
        : kernel_(kernel), lanes_(lanes), width_(width), definitions_(ir::definitions(kernel)) {}

    Profile run() {
        region(kernel_.body, 1, false, false);
        return profile_;
    }

private:
    [[nodiscard]] double rounds(const Instruction& loop) const {
        if (loop.op != Op::for_) return unknown_rounds;
        int64_t bounds[3] = {};
        for (size_t i = 0; i < 3; ++i) {
            const Instruction* source = definitions_[loop.operands[i].id];
            if (source == nullptr || source->op != Op::constant) return unknown_rounds;
            bounds[i] =
                as_signed(kernel_.type(loop.operands[i]), static_cast<ir::Bits>(source->imm));
        }
        return static_cast<double>(ir::trip_count(bounds[0], bounds[1], bounds[2]));
    }

    [[nodiscard]] bool works_by_lane(const Instruction& at) const {
        if (has(at.op, ir::trait::indivisible | ir::trait::prints)) return true;
        return (at.op == Op::load || at.op == Op::store) &&
               layout_of(kernel_, lanes_, at) == Layout::scattered;
    }

    static double cycles(Op op) {
        if (has(op, ir::trait::approximate) || op == Op::fmod || op == Op::remainder) return 50;
        if (op == Op::div || op == Op::sqrt) return 5;
        if (op == Op::div_s || op == Op::div_u || op == Op::rem_s || op == Op::rem_u) return 15;
        return op == Op::constant || op == Op::offset ? 0 : 1;
    }

    void note_carried(const Instruction& loop) {
        int registers = 0;
        for (const ir::Value param : loop.regions[0].params) {
            if (lanes_[param].is_varying())
                registers += byte_size(kernel_.type(param)) == 8 ? 2 : 1;
        }
        profile_.carried_registers = std::max(profile_.carried_registers, registers);
    }

    void region(const ir::Region& region, double weight, bool looped, bool divergent) {
        for (const Instruction& at : region.body) {
            const bool by_lane = works_by_lane(at);
            const double work = weight * (by_lane ? 2 * width_ : cycles(at.op));
            (by_lane ? profile_.lane_work : profile_.vector_work) += work;
            if (looped) profile_.looped_work += work;
            if (divergent) profile_.divergent_work += work;
            for (const ir::Region& inner : at.regions) {
                if (!is_loop(at.op)) {
                    this->region(inner, weight, looped, divergent);
                    continue;
                }
                note_carried(at);
                this->region(inner, std::min(weight * rounds(at), 1e12), true,
                             divergent || lanes_.flows[at.label].breaks_diverge);
            }
        }
    }

    const ir::Function& kernel_;
    const Lanes& lanes_;
    int width_;
    std::vector<const Instruction*> definitions_;
    Profile profile_;
};

/// How many vectors a step takes. A loop's rounds depend on each other, so several vectors fill
/// the gaps, as far as the registers go; but in a divergent loop all wait for the slowest lane.
int choose_vectors(const Profile& profile, int64_t size, const Target& target) {
    const double total = profile.vector_work + profile.lane_work;
    if (size > largest_interleaved || profile.lane_work > total / 2) return 1;
    if (profile.looped_work < total / 2) return 2;
    int vectors = profile.divergent_work > total / 2 ? 2 : most_vectors;
    while (vectors > 1 && vectors * profile.carried_registers > target.vector_registers / 2) {
        vectors /= 2;
    }
    return vectors;
}

} // namespace

Plan plan_kernel(const ir::Function& kernel, const Target& target, bool groups, Geometry geometry) {
    constexpr double cycles_per_nanosecond = 3;
    Plan plan{
        .lanes = analyse_lanes(kernel, geometry.axis), .axis = geometry.axis, .groups = groups};
    const Profile profile = Profiler(kernel, plan.lanes, target.lanes()).run();
    const int64_t size = ir::size_of(kernel.body);
    const int vectors = choose_vectors(profile, size, target);
    if (groups) {
        plan.full_width = std::min(vectors, geometry.group_vectors) * target.lanes();
        if (plan.full_width == 0) plan.masked_width = target.lanes();
    } else {
        if (size <= largest_unmasked) plan.full_width = vectors * target.lanes();
        plan.masked_width = target.lanes();
    }
    plan.item_cost =
        (profile.vector_work + profile.lane_work) / target.lanes() / cycles_per_nanosecond;
    return plan;
}

} // namespace heddle::cpu
