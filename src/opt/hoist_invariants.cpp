#include "opt/hoist_invariants.hpp"

#include "opt/operation_cost.hpp"

#include <algorithm>

namespace heddle::opt {
namespace {

using namespace ir;

/// The fewest loops that an instruction may be left in.
struct Floors {
    size_t cheap = 0;
    size_t expensive = 0;
};

class Hoister {
public:
    explicit Hoister(const Function& function) : depths_(function.value_count()) {}

    void visit(Region& region, Floors floors) {
        const size_t depth = before_loops_.size();
        for (const Value parameter : region.params) depths_[parameter.id] = depth;
        std::vector<Instruction> out;
        out.reserve(region.body.size());
        for (Instruction& instruction : region.body) {
            const size_t target = least_depth(instruction, floors);
            for (const Value result : instruction.results) depths_[result.id] = target;
            if (is_loop(instruction.op)) before_loops_.push_back(&out);
            for (Region& inner : instruction.regions) visit(inner, inside(instruction.op, floors));
            if (is_loop(instruction.op)) before_loops_.pop_back();

            if (target < depth) instruction.clear(Flag::narrow);
            (target < depth ? *before_loops_[target] : out).push_back(std::move(instruction));
        }
        region.body = std::move(out);
    }

private:
    [[nodiscard]] Floors inside(Op construct, Floors floors) const {
        const size_t depth = before_loops_.size();
        if (construct == Op::pattern) return {depth, depth};
        return construct == Op::if_ ? Floors{floors.cheap, depth} : floors;
    }

    [[nodiscard]] size_t least_depth(const Instruction& instruction, Floors floors) const {
        if (!is_pure(instruction.op)) return before_loops_.size();
        size_t depth = is_cheap(instruction.op) ? floors.cheap : floors.expensive;
        for (const Value operand : instruction.operands)
            depth = std::max(depth, depths_[operand.id]);
        return depth;
    }

    std::vector<size_t> depths_; ///< How many loops enclose each definition, by Value::id.
    /// For each loop that we are in, outermost first, the code that it will be appended to.
    std::vector<std::vector<Instruction>*> before_loops_;
};

} // namespace

void hoist_invariants(ir::Function& function) {
    Hoister(function).visit(function.body, {});
}

} // namespace heddle::opt
