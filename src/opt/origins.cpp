#include "opt/origins.hpp"

#include "ir/walk.hpp"

namespace heddle::opt {
namespace {

using namespace ir;

/// Origins flow from their sources along copies. A value changes at most twice, from unreached to
/// one origin to unknown, so loops need no rounds.
class OriginFlow {
public:
    explicit OriginFlow(const Function& function)
        : function_(function), origins_(function.value_count()), reached_(function.value_count()),
          first_copy_(function.value_count(), none), constructs_(function.label_count) {}

    std::vector<Value> run() {
        for (const Value parameter : function_.body.params) reach(parameter, parameter);
        walk(function_.body, [&](const Instruction& instruction) { visit(instruction); });
        while (!changed_.empty()) {
            const Value from = changed_.back();
            changed_.pop_back();
            for (uint32_t i = first_copy_[from.id]; i != none; i = copies_[i].next) {
                reach(copies_[i].to, origins_[from.id]);
            }
        }
        return std::move(origins_);
    }

private:
    static constexpr uint32_t none = UINT32_MAX;

    struct Copy {
        Value to;
        uint32_t next; ///< The next copy of the same value.
    };

    void visit(const Instruction& instruction) {
        const std::span<const Value> operands = instruction.operands;
        switch (instruction.op) {
        case Op::private_array:
        case Op::shared_array: reach(instruction.result(), instruction.result()); break;
        case Op::offset:
        case Op::check_pointer: copy(operands.first(1), instruction.results); break;
        case Op::select:
            copy(operands.subspan(1, 1), instruction.results);
            copy(operands.subspan(2, 1), instruction.results);
            break;
        case Op::block:
        case Op::if_: constructs_[instruction.label] = &instruction; break;
        case Op::loop:
        case Op::for_:
            constructs_[instruction.label] = &instruction;
            start_round(instruction, operands.subspan(instruction.op == Op::for_ ? 3 : 0));
            break;
        case Op::continue_: start_round(*constructs_[instruction.label], operands); break;
        case Op::break_: copy(operands, constructs_[instruction.label]->results); break;
        default:
            for (const Value result : instruction.results) reach(result, Value{});
            for (const Region& region : instruction.regions) {
                for (const Value parameter : region.params) reach(parameter, Value{});
            }
        }
    }

    void start_round(const Instruction& loop, std::span<const Value> carried) {
        copy(carried, std::span(loop.regions.front().params).last(carried.size()));
        if (loop.op == Op::for_) copy(carried, loop.results);
    }

    void copy(std::span<const Value> from, std::span<const Value> to) {
        for (size_t i = 0; i < from.size(); ++i) {
            if (!is_pointer(function_.type(to[i]))) continue;
            copies_.push_back({to[i], first_copy_[from[i].id]});
            first_copy_[from[i].id] = static_cast<uint32_t>(copies_.size() - 1);
        }
    }

    void reach(Value value, Value origin) {
        if (!is_pointer(function_.type(value))) return;
        if (reached_[value.id]) {
            if (origins_[value.id] == origin || !origins_[value.id].valid()) return;
            origin = Value{};
        }
        reached_[value.id] = true;
        origins_[value.id] = origin;
        changed_.push_back(value);
    }

    const Function& function_;
    std::vector<Value> origins_;
    std::vector<bool> reached_;
    std::vector<uint32_t> first_copy_;
    std::vector<Copy> copies_;
    std::vector<const Instruction*> constructs_;
    std::vector<Value> changed_;
};

} // namespace

std::vector<ir::Value> pointer_origins(const ir::Function& function) {
    return OriginFlow(function).run();
}

} // namespace heddle::opt
