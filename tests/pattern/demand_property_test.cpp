#include "ir/builder.hpp"
#include "ir/evaluate.hpp"
#include "ir/text.hpp"
#include "on_check.hpp"
#include "opt/apply_demand.hpp"

#include <heddle/error.hpp>

#include <array>
#include <gtest/gtest.h>
#include <random>
#include <set>

namespace heddle::test {
namespace {

using namespace ir;
using Values = Builder::Values;
using Buffers = std::array<std::vector<int64_t>, 2>;

/// Records kernels as the C++ front end does, over two small buffers of small integers.
class Generator {
public:
    explicit Generator(uint32_t seed) : random_(seed) {}

    Module kernel() {
        module_.on_demand = true;
        module_.functions.push_back({.name = "random"});
        Builder builder(module_.kernel());
        for (Value& buffer : buffers_) {
            buffer = builder.parameter(Type::global_ptr);
            module_.parameters.push_back({"a buffer", 8, Access::read_write});
        }
        Scope scope{{builder.i64(0), builder.i64(1), builder.i64(3)}, {}, {}};
        scope.conditions.push_back(
            builder.op(Op::lt_s, {load(builder, scope.numbers[0]), scope.numbers[2]}));
        fill(builder, scope, 3, 10 + below(40));
        builder.return_();
        return module_;
    }

    Buffers contents() {
        Buffers buffers;
        for (auto& buffer : buffers) {
            buffer.resize(4 + below(4));
            for (int64_t& element : buffer) element = static_cast<int64_t>(below(6));
        }
        return buffers;
    }

private:
    struct Scope {
        Values numbers;
        Values conditions;
        std::optional<Label> loop{};
        bool counted = false; ///< A `continue` in another loop might never end.
    };

    size_t below(size_t limit) { return random_() % limit; }

    Value pick(const Values& values) {
        const size_t recent = below(2) == 0 ? std::min<size_t>(3, values.size()) : values.size();
        return values[values.size() - 1 - below(recent)];
    }

    void new_line(Builder& builder) {
        const auto line = static_cast<uint32_t>(module_.positions.size());
        builder.at(module_.add_position({"line", line}));
    }

    Value address(Builder& builder, Value index) {
        new_line(builder);
        const Value buffer = buffers_[below(2)];
        const Value checked = builder.check_index(index, builder.op(Op::length, {buffer}), "x");
        return builder.op(Op::offset, {buffer, checked}, 8);
    }

    Value load(Builder& builder, Value index) {
        return builder.op(Op::load, Type::i64, {address(builder, index)});
    }

    void fill(Builder& builder, Scope& scope, int depth, size_t steps) {
        for (size_t i = 0; i < steps; ++i) {
            if (below(4) != 0) {
                compute(builder, scope);
            } else {
                act(builder, scope, depth);
            }
        }
    }

    void compute(Builder& builder, Scope& scope) {
        const Value a = pick(scope.numbers);
        const Value b = pick(scope.numbers);
        const Value c = pick(scope.conditions);
        const Value d = pick(scope.conditions);
        const auto number = [&](Value value) { scope.numbers.push_back(value); };
        const auto condition = [&](Value value) { scope.conditions.push_back(value); };
        switch (below(12)) {
        case 0: return number(builder.op(Op::add, {a, b}));
        case 1:
            new_line(builder);
            return number(builder.op(Op::div_s, {a, builder.op(Op::check_divisor, {b})}));
        case 2:
        case 3: return number(builder.op(Op::select, {c, a, b}));
        case 4:
        case 5: return condition(builder.op(Op::lt_s, {a, b}));
        case 6: return condition(builder.op(Op::select, {c, d, builder.boolean(false)}));
        case 7: return condition(builder.op(Op::select, {c, builder.boolean(true), d}));
        case 8: return condition(builder.op(Op::bit_not, {c}));
        default: return number(load(builder, a));
        }
    }

    void act(Builder& builder, Scope& scope, int depth) {
        const Value a = pick(scope.numbers);
        const Value c = pick(scope.conditions);
        const Builder::Body side = [&](Builder& inside, Label self, const Values&) {
            Scope inner = scope;
            fill(inside, inner, depth - 1, below(6));
            const size_t ending = below(8);
            if (ending == 0) return inside.return_();
            if (ending == 1 && scope.counted && scope.loop) return inside.continue_(*scope.loop);
            inside.break_(ending == 2 && scope.loop ? *scope.loop : self);
        };
        const Builder::Body round = [&](Builder& inside, Label self, const Values& params) {
            Scope inner{scope.numbers, scope.conditions, self, !params.empty()};
            inner.numbers.insert(inner.numbers.end(), params.begin(), params.end());
            fill(inside, inner, depth - 1, below(10));
            params.empty() ? inside.break_(self) : inside.continue_(self);
        };
        switch (depth == 0 ? 0 : below(12)) {
        case 1: builder.loop({}, {}, round); break;
        case 2:
        case 3: {
            const Value to = builder.op(Op::bit_and, {a, scope.numbers[2]});
            builder.for_(scope.numbers[0], to, scope.numbers[1], {}, round);
            break;
        }
        case 4:
        case 5:
        case 6:
        case 7: builder.if_(c, {}, side, side); break;
        default:
            builder.store(address(builder, below(2) == 0 ? pick(scope.numbers) : scope.numbers[1]),
                          a);
        }
    }

    std::mt19937 random_;
    Module module_;
    std::array<Value, 2> buffers_;
};

/// The meaning of an on-demand kernel: a failed check poisons its result, and the item faults when
/// something with an effect gets a poisoned operand.
class Reference {
public:
    Reference(const Function& kernel, Buffers contents)
        : buffers(std::move(contents)), kernel_(kernel), cells_(kernel.value_count()) {
        cells_[kernel.body.params[1].id].bits = 1 << 16;
        run(kernel.body);
    }

    Buffers buffers;
    bool faulted = false;
    std::set<PositionId> failed_checks; ///< Needed or not.

private:
    struct Cell {
        Bits bits = 0;
        bool poisoned = false;
    };

    int64_t& element(Bits pointer) { return buffers[pointer >> 16][(pointer & 0xffff) / 8]; }

    /// Returns the instruction that left the region.
    const Instruction* run(const Region& region) {
        for (const Instruction& at : region.body) {
            std::array<Cell, 3> in{};
            for (size_t i = 0; i < at.operands.size(); ++i) in[i] = cells_[at.operands[i].id];
            const bool poisoned = in[0].poisoned || in[1].poisoned || in[2].poisoned;
            if (at.op == Op::select) {
                cells_[at.result().id] = in[0].poisoned ? in[0] : in[in[0].bits != 0 ? 1 : 2];
            } else if (!at.results.empty()) {
                cells_[at.result().id] = poisoned ? Cell{0, true} : compute(at, in[0], in[1]);
            } else if (poisoned || has(at.op, trait::terminator)) {
                faulted = poisoned;
                return &at;
            } else if (at.op == Op::store) {
                element(in[0].bits) = static_cast<int64_t>(in[1].bits);
            } else if (const Instruction* jump = enter(at, in[0].bits, in[1].bits)) {
                return jump;
            }
        }
        return nullptr;
    }

    const Instruction* enter(const Instruction& at, Bits first, Bits second) {
        const Region& region = at.regions[at.op == Op::if_ && first == 0 ? 1 : 0];
        for (Bits counter = first; at.op != Op::for_ || counter < second; ++counter) {
            if (at.op == Op::for_) cells_[region.params[0].id] = {counter};
            const Instruction* jump = run(region);
            if (faulted || jump->op == Op::return_ || jump->label != at.label) return jump;
            if (jump->op == Op::break_) break;
        }
        return nullptr;
    }

    Cell compute(const Instruction& at, Cell a, Cell b) {
        if (is_check(at.op)) {
            const bool fails = at.op == Op::check_index ? a.bits >= b.bits : a.bits == 0;
            if (fails) failed_checks.insert(at.position);
            return {a.bits, fails};
        }
        switch (at.op) {
        case Op::constant: return {static_cast<Bits>(at.imm)};
        case Op::length: return {buffers[a.bits >> 16].size()};
        case Op::offset: return {a.bits + b.bits * 8};
        case Op::load: return {static_cast<Bits>(element(a.bits))};
        default:
            return {evaluate(at.op, kernel_.type(at.operands.back()), kernel_.type(at.result()),
                             a.bits, b.bits)};
        }
    }

    const Function& kernel_;
    std::vector<Cell> cells_;
};

TEST(ApplyDemand, RandomKernelsFaultExactlyWhenAFailedCheckIsNeeded) {
    int faults = 0;
    int spared = 0;
    for (uint32_t seed = 0; seed < 1000; ++seed) {
        Generator generator(seed);
        const Module recorded = generator.kernel();
        Module applied = recorded;
        opt::apply_demand(applied);
        const auto both = [&] { return print(recorded) + print(applied); };
        for (int trial = 0; trial < 4; ++trial) {
            const Buffers contents = generator.contents();
            const Reference reference(recorded.kernel(), contents);
            OnCheck device;
            const std::vector arguments{device.upload(contents[0]), device.upload(contents[1])};
            try {
                device.run(applied, arguments);
            } catch (const Fault& fault) {
                const std::string message = fault.what();
                const auto line = static_cast<PositionId>(std::stoul(message.substr(5)));
                ASSERT_TRUE(reference.faulted) << message << both();
                ASSERT_TRUE(reference.failed_checks.contains(line)) << message << both();
                ASSERT_TRUE(message.find("is outside x") != std::string::npos ||
                            message.find("by zero") != std::string::npos)
                    << message << both();
                ++faults;
                continue;
            }
            ASSERT_FALSE(reference.faulted) << both();
            ASSERT_EQ(device.download<int64_t>(arguments[0]), reference.buffers[0]) << both();
            ASSERT_EQ(device.download<int64_t>(arguments[1]), reference.buffers[1]) << both();
            spared += reference.failed_checks.empty() ? 0 : 1;
        }
    }
    EXPECT_GT(faults, 500);
    EXPECT_GT(spared, 500);
}

} // namespace
} // namespace heddle::test
