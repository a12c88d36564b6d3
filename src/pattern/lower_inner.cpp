#include "pattern/lower_inner.hpp"

#include "pattern/accumulate.hpp"

#include <utility>

namespace heddle::pattern {
namespace {

using ir::Builder;
using ir::Instruction;

void lower(ir::Function& function, ir::Region& region) {
    for (Instruction& instruction : std::exchange(region.body, {})) {
        for (ir::Region& inner : instruction.regions) lower(function, inner);
        if (instruction.op != ir::Op::pattern) {
            region.body.push_back(std::move(instruction));
            continue;
        }
        Builder builder(function, region.body, instruction.position);
        const ir::Value zero = builder.i64(0);
        builder.for_(zero, instruction.operands[0], builder.i64(1), identities(instruction),
                     [&](Builder& inside, ir::Label self, const Values& params) {
            const Values so_far(params.begin() + 1, params.end());
            inside.continue_(self, accumulate(inside, instruction, so_far, params[0]));
        });
        region.body.back().results = instruction.results;
    }
}

} // namespace

void lower_inner(ir::Module& module) {
    for (ir::Function& function : module.functions) lower(function, function.body);
}

} // namespace heddle::pattern
