#include "opt/merge_duplicates.hpp"

#include "ir/walk.hpp"
#include "opt/memory_accesses.hpp"
#include "opt/replacements.hpp"

#include <algorithm>
#include <bit>

namespace heddle::opt {
namespace {

using namespace ir;

struct Expression {
    Op op = Op::unreachable; ///< Which marks a free slot of the table.
    Type type = Type::boolean;
    std::array<Value, 3> operands{};
    int64_t imm = 0;

    bool operator==(const Expression&) const = default;

    [[nodiscard]] uint64_t hash() const {
        constexpr uint64_t golden_ratio = 0x9e3779b97f4a7c15;
        uint64_t state = static_cast<uint64_t>(op) << 8U | static_cast<uint64_t>(type);
        const auto mix = [&](uint64_t word) {
            state = (state ^ word) * golden_ratio;
            state ^= state >> 32U;
        };
        mix(static_cast<uint64_t>(imm));
        for (const Value operand : operands) mix(operand.id);
        return state;
    }
};

/// The latest instruction that computed an expression.
struct Entry {
    Expression expression{};
    Value value{};
    uint32_t scope = 0; ///< Scope 0 is never open.
    Time time = 0;
};

class Merger {
public:
    Merger(Function& function, bool distinct)
        : function_(function), accesses_(function, distinct), replacements_(function) {
        // An instruction makes at most two entries, so the table is never more than 2/3 full.
        table_.resize(std::bit_ceil(3 * static_cast<size_t>(size_of(function.body))));
    }

    void visit(Region& region) {
        const auto scope = static_cast<uint32_t>(is_open_.size());
        is_open_.push_back(true);
        filter_instructions(region, [&](Instruction& instruction) {
            const Time time = next_time_++;
            replacements_.apply(instruction);
            if (instruction.regions.empty()) return !merge(instruction, scope, time);

            const bool repeats = is_loop(instruction.op) || instruction.op == Op::pattern;
            if (repeats) loops_.push_back(accesses_.period_of(instruction.label));
            for (Region& inner : instruction.regions) visit(inner);
            if (repeats) loops_.pop_back();
            return true;
        });
        is_open_[scope] = false;
    }

private:
    /// Returns whether an earlier instruction does the work of this one.
    bool merge(const Instruction& instruction, uint32_t scope, Time time) {
        const Op op = instruction.op;
        if (op == Op::load || op == Op::store) return merge_access(instruction, scope, time);
        if (!is_pure(op) && !is_check(op) && op != Op::require) return false;

        Expression expression = expression_of(instruction);
        Entry& entry = find(expression);
        if (is_open_[entry.scope]) {
            if (op != Op::require) replacements_.add(instruction.result(), entry.value);
            return true;
        }
        entry = {expression, op == Op::require ? Value{} : instruction.result(), scope, time};
        if (is_check(op)) {
            expression.operands[0] = instruction.result();
            find(expression) = {expression, instruction.result(), scope, time};
        }
        return false;
    }

    bool merge_access(const Instruction& access, uint32_t scope, Time time) {
        const Location location = location_of(function_, access);
        accesses_.rename_pointer(time, location.pointer);
        const Expression expression{Op::load, location.type, {location.pointer}, location.offset};
        Entry& entry = find(expression);
        if (access.op == Op::load && is_open_[entry.scope] &&
            !accesses_.may_write(location, since(entry.time, time))) {
            replacements_.add(access.result(), entry.value);
            return true;
        }
        const Value value = access.op == Op::load ? access.result() : access.operands[1];
        entry = {expression, value, scope, time};
        return false;
    }

    /// What may run between `earlier` and `now`. That includes all of a loop entered in between.
    [[nodiscard]] Period since(Time earlier, Time now) const {
        const auto entered = std::partition_point(
            loops_.begin(), loops_.end(), [&](Period loop) { return loop.first < earlier; });
        return {earlier + 1, entered == loops_.end() ? now : entered->end};
    }

    /// Leaves out the operands that only a fault's message uses.
    [[nodiscard]] Expression expression_of(const Instruction& instruction) const {
        const Op op = instruction.op;
        if (op == Op::require) return {op, Type::boolean, {instruction.operands[0]}};

        Expression expression{op, function_.type(instruction.result()), {}, instruction.imm};
        size_t count = instruction.operands.size();
        if (is_check(op)) count = op == Op::check_index ? 2 : 1;
        auto& operands = expression.operands;
        std::copy_n(instruction.operands.begin(), count, operands.begin());
        if (has(op, trait::commutative) && operands[1] < operands[0]) {
            std::swap(operands[0], operands[1]);
        }
        return expression;
    }

    /// The entry for `expression`, or the free slot where it belongs.
    Entry& find(const Expression& expression) {
        for (uint64_t slot = expression.hash();; ++slot) {
            Entry& entry = table_[slot & (table_.size() - 1)];
            if (entry.expression.op == Op::unreachable || entry.expression == expression) {
                return entry;
            }
        }
    }

    Function& function_;
    MemoryAccesses accesses_;
    Replacements replacements_;
    std::vector<Entry> table_;
    std::vector<bool> is_open_{false}; ///< By scope: whether we are inside that region.
    std::vector<Period> loops_;        ///< Those that we are inside, outermost first.
    Time next_time_ = 0;
};

} // namespace

void merge_duplicates(ir::Function& function, bool distinct) {
    Merger(function, distinct).visit(function.body);
}

} // namespace heddle::opt
