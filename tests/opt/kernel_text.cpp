#include "opt/kernel_text.hpp"

#include "ir/text.hpp"
#include "ir/verify.hpp"
#include "ir/walk.hpp"
#include "opt/pipeline.hpp"

#include <fmt/format.h>

#include <array>
#include <bit>
#include <stdexcept>

namespace heddle::test {

using namespace ir;

namespace {

constexpr std::array parameter_names{"a", "b", "out", "n", "m", "c", "d", "x", "w"};

constexpr const char* opening = R"(heddle 1
position @1 "kernel.cpp" 10
position @2 "outer.cpp" 20
position @3 "inner.cpp" 30
parameter "a" 4 read_write
parameter "b" 4 read_write
parameter "out" 4 read_write
parameter "n"
parameter "m"
parameter "c"
parameter "d"
parameter "x"
parameter "w"
function "test"(%a: global_ptr, %b: global_ptr, %out: global_ptr, %n: i64, %m: i64, %c: bool, %d: bool, %x: f32, %w: i32) {
%0: i64 = constant 0
%1: i64 = constant 1
%2: i64 = constant 2
%3: i64 = constant 3
%8: i64 = constant 8
)";

void verify_after(std::string_view pass, const Module& module) {
    try {
        verify(module);
    } catch (const std::exception& error) {
        throw std::logic_error(fmt::format("after {}: {}\n{}", pass, error.what(), print(module)));
    }
}

std::string outline(const Region& region, const Instruction* owner) {
    std::vector<std::string> words;
    for (const Instruction& instruction : region.body) {
        const Op closing = owner == nullptr     ? Op::return_
                           : is_loop(owner->op) ? Op::continue_
                                                : Op::break_;
        const bool closes =
            instruction.op == closing && (owner == nullptr || instruction.label == owner->label);
        if (closes || instruction.op == Op::constant) continue;
        std::string& word = words.emplace_back(info(instruction.op).name);
        if (instruction.regions.empty()) continue;
        std::vector<std::string> regions;
        regions.reserve(instruction.regions.size());
        for (const Region& inner : instruction.regions)
            regions.push_back(outline(inner, &instruction));
        if (!instruction.results.empty()) word += fmt::format("/{}", instruction.results.size());
        word += fmt::format("{{{}}}", fmt::join(regions, "|"));
    }
    return fmt::format("{}", fmt::join(words, " "));
}

std::string expressions(const Function& function, const std::vector<Value>& values);

std::string expression(const Function& function, Value value) {
    if (value.id < parameter_names.size()) return parameter_names.at(value.id);
    const Instruction* definition = definitions(function)[value.id];
    if (definition == nullptr) return "carried";
    const std::string_view name = info(definition->op).name;
    if (!definition->regions.empty()) return std::string(name);
    if (definition->op != Op::constant) {
        return fmt::format("{}({})", name, expressions(function, definition->operands));
    }
    const Type type = function.type(value);
    const auto bits = static_cast<Bits>(definition->imm);
    if (type == Type::f32)
        return fmt::format("{}", std::bit_cast<float>(static_cast<uint32_t>(bits)));
    if (type == Type::boolean) return bits != 0 ? "true" : "false";
    return fmt::format("{}", as_signed(type, bits));
}

std::string expressions(const Function& function, const std::vector<Value>& values) {
    std::vector<std::string> parts;
    parts.reserve(values.size());
    for (const Value value : values) parts.push_back(expression(function, value));
    return fmt::format("{}", fmt::join(parts, ", "));
}

} // namespace

Module kernel(const std::string& body, const std::string& functions) {
    return parse(opening + body + "\nreturn\n}\n" + functions);
}

Module after(const std::vector<Pass>& passes, const std::string& body) {
    Module module = kernel(body);
    for (const Pass& pass : passes) {
        pass(module.kernel());
        verify_after("a pass", module);
    }
    return module;
}

Module optimised(Module module) {
    opt::optimise(module, verify_after);
    return module;
}

Module specialised(Module module, bool distinct) {
    opt::optimise_specialised(module, distinct, verify_after);
    return module;
}

std::string outline(const Module& module) {
    return outline(module.kernel().body, nullptr);
}

std::string printed(const Module& module) {
    std::vector<Value> values;
    walk(module.kernel().body, [&](const Instruction& instruction) {
        if (instruction.op != Op::print) return;
        values.insert(values.end(), instruction.operands.begin(), instruction.operands.end());
    });
    return expressions(module.kernel(), values);
}

int count(const Module& module, Op op) {
    int found = 0;
    walk(module.kernel().body,
         [&](const Instruction& instruction) { found += instruction.op == op ? 1 : 0; });
    return found;
}

const Instruction& first(const Module& module, Op op) {
    const Instruction* found = nullptr;
    walk(module.kernel().body, [&](const Instruction& instruction) {
        if (found == nullptr && instruction.op == op) found = &instruction;
    });
    if (found == nullptr) throw std::logic_error(fmt::format("there is no {}", info(op).name));
    return *found;
}

std::string repeated(int times, std::string_view text) {
    std::string result;
    for (int copy = 0; copy < times; ++copy) {
        for (const char letter : text) {
            if (letter == '$' || letter == '~') {
                result += std::to_string(letter == '$' ? copy : copy + 1);
            } else {
                result += letter;
            }
        }
    }
    return result;
}

} // namespace heddle::test
