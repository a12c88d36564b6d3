#include "rig.hpp"

#include "ir/text.hpp"

#include <heddle/error.hpp>

#include <fmt/format.h>

#include <sstream>

namespace heddle::test {

ir::Module kernel_of(const std::string& body, const std::string& functions) {
    std::string positions;
    std::string code;
    std::istringstream lines(body.starts_with('\n') ? body.substr(1) : body);
    int number = 0;
    for (std::string line; std::getline(lines, line);) {
        positions += fmt::format("position @{0} \"k\" {0}\n", ++number);
        if (line.find_first_of("{}") == std::string::npos) line += fmt::format(" @{}", number);
        code += line + "\n";
    }
    return ir::parse("heddle 1\n" + positions + R"(
        parameter "argument 0" 4 read_write
        parameter "argument 1" 4 read_write
        function "k"(%a: global_ptr, %b: global_ptr) {
            %i: i64 = index 0
            %0: i64 = constant 0
            %1: i64 = constant 1
            %2: i64 = constant 2
            %zero: i32 = constant 0
            %one: i32 = constant 1
            %me: i32 = truncate %i
            %ai: global_ptr = offset %a %i 4
            %bi: global_ptr = offset %b %i 4
        )" + code + "return\n}\n" +
                     functions);
}

Check::Check() {
    const std::array<int32_t, 8> numbers{0, 1, 2, 3, 4, 5, 6, 7};
    a->write(0, numbers.data(), {.row_bytes = sizeof numbers});
}

std::string Check::run(const ir::Module& module) {
    try {
        device->prepare(module)->run(launch);
        return "ok";
    } catch (const Fault& fault) {
        return fault.what();
    }
}

std::vector<int32_t> Check::contents(const runtime::Memory& memory) {
    std::vector<int32_t> values(memory.size() / 4);
    memory.read(0, values.data(), {.row_bytes = memory.size()});
    return values;
}

} // namespace heddle::test
