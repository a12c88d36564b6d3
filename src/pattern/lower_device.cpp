#include "pattern/lower_device.hpp"

#include "ir/walk.hpp"
#include "opt/apply_demand.hpp"
#include "pattern/accumulate.hpp"
#include "pattern/lower_inner.hpp"

#include <heddle/error.hpp>

#include <algorithm>
#include <fmt/format.h>
#include <numeric>

namespace heddle::pattern {
namespace {

using ir::Builder;
using ir::Instruction;
using ir::Op;
using ir::Type;
using ir::Value;

/// The entries of Plan::kernels.
enum Stage : uint8_t { elements, partials, finish };

/// Takes accumulators and an element's number, and returns the next accumulators.
using Take = std::function<Values(Builder&, const Values&, Value)>;

bool is_device_pattern(const Instruction& instruction) {
    return instruction.op == Op::pattern &&
           instruction.imm == static_cast<int64_t>(ir::Level::device);
}

bool can_repeat(const Instruction& instruction) {
    return !ir::has(instruction.op, ir::trait::writes | ir::trait::prints) &&
           instruction.op != Op::return_;
}

[[noreturn]] void refuse(const ir::Module& module, ir::PositionId position, std::string_view why) {
    throw CompileError(fmt::format("{}: kernel \"{}\" cannot be spread over a device: {}",
                                   module.where(position), module.name(), why));
}

Type stored_type(Type type) {
    return type == Type::boolean ? Type::i8 : type;
}

/// The kernel, cut around its pattern.
struct Parts {
    ir::Module prologue;
    Instruction pattern;
    std::vector<Instruction> epilogue;
};

Parts cut(ir::Module module) {
    auto& body = module.kernel().body.body;
    const auto found = std::ranges::count_if(body, is_device_pattern);
    if (found != 1) {
        refuse(module, module.position,
               fmt::format("it has {} patterns of the device's level, and needs one", found));
    }
    const auto at = std::ranges::find_if(body, is_device_pattern);
    Parts parts{{}, std::move(*at), {at + 1, body.end()}};
    body.erase(at, body.end());
    ir::walk(module.kernel().body, [&](const Instruction& instruction) {
        if (can_repeat(instruction)) return;
        refuse(module, instruction.position,
               fmt::format("every item would repeat the `{}` before its pattern",
                           ir::info(instruction.op).name));
    });
    parts.prologue = std::move(module);
    return parts;
}

/// Makes the faults of the pattern's body name the element.
void name_element(ir::Region& body) {
    ir::walk(body, [element = body.params[0]](Instruction& instruction) {
        if (!ir::is_check(instruction.op) && instruction.op != Op::require) return;
        if (instruction.has(ir::Flag::names_element)) return;
        instruction.set(ir::Flag::names_element);
        instruction.operands.push_back(element);
    });
}

/// Builds one kernel of the plan, which starts as the prologue.
class StageBuilder {
public:
    StageBuilder(const Parts& parts, int64_t lanes)
        : parts_(parts), pattern_(parts.pattern), lanes_(lanes), module_(parts.prologue),
          top_(module_.kernel(), module_.kernel().body.body, pattern_.position) {}

    ir::Module reduce_elements() {
        reduce_blocks(pattern_.operands[0], [&](Builder& builder, const Values& so_far, Value k) {
            return accumulate(builder, pattern_, so_far, k);
        });
        return finished();
    }

    ir::Module reduce_partials() {
        const Values columns = add_columns(ir::Access::read);
        reduce_blocks(top_.op(Op::length, {columns[0]}), taking_from(columns));
        return finished();
    }

    ir::Module run_epilogue() {
        const Values columns = add_columns(ir::Access::read);
        const Value count = top_.op(Op::length, {columns[0]});
        const Value zero = top_.i64(0);
        take_rounds(zero, count, 1, zero, count, taking_from(columns));
        auto& body = module_.kernel().body.body;
        body.back().results = pattern_.results;
        body.insert(body.end(), parts_.epilogue.begin(), parts_.epilogue.end());
        return finished();
    }

private:
    ir::Module finished() {
        lower_inner(module_);
        return std::move(module_);
    }

    [[nodiscard]] Type accumulator_type(size_t i) const {
        return module_.kernel().type(pattern_.results[i]);
    }

    /// Adds one buffer of partial results for each accumulator.
    Values add_columns(ir::Access access) {
        Values columns;
        for (size_t i = 0; i < pattern_.results.size(); ++i) {
            const auto size = static_cast<uint32_t>(ir::byte_size(accumulator_type(i)));
            module_.parameters.push_back({"the partial results", size, access});
            columns.push_back(top_.parameter(Type::global_ptr));
        }
        return columns;
    }

    static Value address(Builder& builder, Value column, Value index, Type type) {
        const Value length = builder.op(Op::length, {column});
        const Value checked = builder.check_index(index, length, "the partial results");
        return builder.op(Op::offset, {column, checked}, ir::byte_size(type));
    }

    Take taking_from(const Values& columns) {
        return [this, columns](Builder& builder, const Values& so_far, Value k) {
            Values partial;
            for (size_t i = 0; i < columns.size(); ++i) {
                const Type type = accumulator_type(i);
                Value value = builder.op(Op::load, stored_type(type),
                                         {address(builder, columns[i], k, type)});
                if (type == Type::boolean) {
                    const Value word = builder.op(Op::extend_u, Type::i32, {value});
                    value = builder.op(Op::ne, {word, builder.integer(Type::i32, 0)});
                }
                partial.push_back(value);
            }
            return combine(builder, pattern_, so_far, partial);
        };
    }

    /// Tells later passes that `k` is below `count`, so that they can prove the body's checks.
    static Value below(Builder& builder, Value k, Value count) {
        Instruction& check = builder.append(Op::check_index, {k, count}, {Type::i64});
        check.text = "the elements";
        check.set(ir::Flag::assumed);
        return check.result();
    }

    Values take_rounds(Value from, Value to, int64_t step, Value lane, Value count,
                       const Take& take) {
        return top_.for_(from, to, top_.i64(step), identities(pattern_),
                         [&](Builder& inside, ir::Label self, const Values& params) {
            const Value k = inside.op(Op::add, {params[0], lane});
            const Values so_far(params.begin() + 1, params.end());
            inside.continue_(self, take(inside, so_far, below(inside, k, count)));
        });
    }

    /// The loop runs over full rounds alone, so its bounds are the same for all lanes and it needs
    /// no mask. The last block also takes the elements that do not fill a round.
    void reduce_blocks(Value count, const Take& take) {
        const Value block = top_.op(Op::index, {}, 0);
        const Value lane = top_.op(Op::index, {}, 1);
        const Value lanes = top_.i64(lanes_);
        const Value block_size = top_.i64(lanes_ * rounds_per_block);
        const Value from = top_.op(Op::mul, {block, block_size});
        const Value block_end = top_.op(Op::add, {from, block_size});
        const Value rounds_end = top_.op(Op::sub, {count, top_.op(Op::rem_s, {count, lanes})});
        const Value to = top_.op(Op::min_s, {block_end, rounds_end});
        const Values whole = take_rounds(from, to, lanes_, lane, count, take);

        const Value k = top_.op(Op::add, {rounds_end, lane});
        const Value is_last = top_.op(Op::le_s, {count, block_end});
        const Value is_left = top_.op(Op::bit_and, {is_last, top_.op(Op::lt_s, {k, count})});
        std::vector<Type> types;
        types.reserve(whole.size());
        for (size_t i = 0; i < whole.size(); ++i) types.push_back(accumulator_type(i));
        const Values all =
            top_.if_(is_left, types, [&](Builder& inside, ir::Label self, const Values&) {
            inside.break_(self, take(inside, whole, below(inside, k, count)));
        }, [&](Builder& inside, ir::Label self, const Values&) { inside.break_(self, whole); });

        store_partials(all, top_.op(Op::add, {top_.op(Op::mul, {block, lanes}), lane}));
        top_.return_();
    }

    void store_partials(const Values& values, Value slot) {
        const Values columns = add_columns(ir::Access::write);
        for (size_t i = 0; i < columns.size(); ++i) {
            const Type type = accumulator_type(i);
            const Value value =
                type == Type::boolean ? top_.op(Op::extend_u, Type::i8, {values[i]}) : values[i];
            top_.store(address(top_, columns[i], slot, type), value);
        }
    }

    const Parts& parts_;
    const Instruction& pattern_;
    int64_t lanes_;
    ir::Module module_;
    Builder top_;
};

} // namespace

Plan lower_device(ir::Module module, int64_t lanes) {
    opt::apply_demand(module);
    Parts parts = cut(std::move(module));
    if (parts.pattern.results.empty()) {
        refuse(parts.prologue, parts.pattern.position, "its pattern has no output");
    }
    name_element(parts.pattern.regions[0]);

    Plan plan{.lanes = lanes};
    plan.kernels.push_back(StageBuilder(parts, lanes).reduce_elements());
    plan.kernels.push_back(StageBuilder(parts, lanes).reduce_partials());
    plan.kernels.push_back(StageBuilder(parts, lanes).run_epilogue());
    for (const Value result : parts.pattern.results) {
        const Type type = parts.prologue.kernel().type(result);
        plan.accumulator_sizes.push_back(static_cast<uint32_t>(ir::byte_size(type)));
    }
    return plan;
}

Schedule schedule(const Plan& plan, int64_t count) {
    const int64_t block_size = plan.lanes * rounds_per_block;
    Schedule result;
    std::vector<size_t> inputs;
    do {
        const int64_t blocks = count <= 0 ? 1 : 1 + (count - 1) / block_size;
        count = blocks * plan.lanes;
        std::vector<size_t> outputs(plan.accumulator_sizes.size());
        std::iota(outputs.begin(), outputs.end(), result.temporaries.size());
        for (const uint32_t size : plan.accumulator_sizes) {
            result.temporaries.push_back({size, count});
        }
        Step step{result.steps.empty() ? elements : partials, blocks, plan.lanes, inputs};
        step.temporaries.insert(step.temporaries.end(), outputs.begin(), outputs.end());
        result.steps.push_back(std::move(step));
        inputs = std::move(outputs);
        // Every count uses every kernel, so that a longer one causes no compile.
    } while (count > plan.lanes || result.steps.size() < 2);
    result.steps.push_back({finish, 1, 1, inputs});
    return result;
}

} // namespace heddle::pattern
