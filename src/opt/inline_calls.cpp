#include "opt/inline_calls.hpp"

#include "ir/walk.hpp"

#include <unordered_map>

namespace heddle::opt {
namespace {

using namespace ir;

class Inliner {
public:
    explicit Inliner(Module& module) : module_(module) {
        for (const Function& function : module.functions) {
            functions_.emplace(function.name, &function);
        }
    }

    /// A callee's own calls are met inside its copy, so each instruction is copied once.
    void run() {
        walk(module_.kernel().body, [&](Instruction& instruction) {
            if (instruction.op == Op::call) expand(instruction);
        });
    }

private:
    void expand(Instruction& call) {
        const Function& callee = *functions_.at(call.text);
        Cloner cloner(callee, module_.kernel());
        for (size_t i = 0; i < call.operands.size(); ++i) {
            cloner.map(callee.body.params[i], call.operands[i]);
        }
        Region copy;
        copy.body.reserve(callee.body.body.size());
        for (const Instruction& instruction : callee.body.body) {
            copy.body.push_back(cloner.clone(instruction));
        }

        const Label label = module_.kernel().new_label();
        walk(copy, [&](Instruction& instruction) {
            instruction.position = called_from(instruction.position, call.position);
            if (instruction.op != Op::return_) return;
            instruction.op = Op::break_;
            instruction.label = label;
        });

        call.op = Op::block;
        call.label = label;
        call.operands.clear();
        call.text.clear();
        call.regions.push_back(std::move(copy));
    }

    /// `position`, with `call` at the end of its chain of callers.
    PositionId called_from(PositionId position, PositionId call) {
        if (call == 0) return position;
        const auto key = [&](PositionId id) { return uint64_t{id} << 32U | call; };
        std::vector<PositionId> chain;
        PositionId caller = call;
        for (; position != 0; position = module_.positions[position].caller) {
            if (const auto known = positions_.find(key(position)); known != positions_.end()) {
                caller = known->second;
                break;
            }
            chain.push_back(position);
        }
        for (; !chain.empty(); chain.pop_back()) {
            Position copy = module_.positions[chain.back()];
            copy.caller = caller;
            caller = module_.add_position(std::move(copy));
            positions_.emplace(key(chain.back()), caller);
        }
        return caller;
    }

    Module& module_;
    std::unordered_map<std::string_view, const Function*> functions_;
    std::unordered_map<uint64_t, PositionId> positions_;
};

} // namespace

void inline_calls(ir::Module& module) {
    if (module.functions.size() == 1) return;
    Inliner(module).run();
    module.functions.resize(1);
}

} // namespace heddle::opt
