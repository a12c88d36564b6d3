#include "ir/evaluate.hpp"
#include "ir/needs.hpp"
#include "ir/spelling.hpp"
#include "ir/text.hpp"

#include <fmt/format.h>

#include <bit>
#include <cmath>

namespace heddle::ir {
namespace {

std::string quote(std::string_view text) {
    std::string quoted = "\"";
    for (const char letter : text) {
        const auto byte = static_cast<unsigned char>(letter);
        if (letter == '"' || letter == '\\')
            quoted += {'\\', letter};
        else if (letter == '\n')
            quoted += "\\n";
        else if (byte < 0x20 || byte >= 0x7f)
            quoted += fmt::format("\\x{:02x}", byte);
        else
            quoted += letter;
    }
    return quoted + '"';
}

template <class Real>
std::string float_literal(Real value, Bits bits) {
    return std::isnormal(value) || bits == 0 ? fmt::format("{}", value)
                                             : fmt::format("{:#x}", bits);
}

std::string literal(Type type, Bits bits) {
    if (type == Type::f32)
        return float_literal(std::bit_cast<float>(static_cast<uint32_t>(bits)), bits);
    if (type == Type::f64) return float_literal(std::bit_cast<double>(bits), bits);
    return type == Type::boolean ? fmt::to_string(bits) : fmt::to_string(as_signed(type, bits));
}

/// Gives ids new numbers in the order in which they first appear.
class Numbering {
public:
    uint32_t operator[](uint32_t id) {
        if (id == UINT32_MAX) return id;
        if (id >= numbers_.size()) numbers_.resize(id + 1, UINT32_MAX);
        if (numbers_[id] == UINT32_MAX) numbers_[id] = next_++;
        return numbers_[id];
    }

private:
    std::vector<uint32_t> numbers_;
    uint32_t next_ = 0;
};

class FunctionPrinter {
public:
    FunctionPrinter(std::string& out, const Function& function) : out_(out), function_(function) {}

    void print(PositionId position) {
        out_ += "function " + quote(function_.name) + "(";
        definitions(function_.body.params);
        out_ += ')';
        const char* separator = ": ";
        for (const Type type : function_.result_types) {
            write("{}{}", separator, name(type));
            separator = ", ";
        }
        if (position != 0) write(" @{}", position);
        body(function_.body, 0);
        out_ += '\n';
    }

private:
    template <class... Args>
    void write(fmt::format_string<Args...> format, Args&&... args) {
        fmt::format_to(std::back_inserter(out_), format, std::forward<Args>(args)...);
    }

    void definitions(const std::vector<Value>& values) {
        const char* separator = "";
        for (const Value value : values) {
            write("{}%{}: {}", separator, values_[value.id], name(function_.type(value)));
            separator = ", ";
        }
    }

    void body(const Region& region, size_t indent) {
        out_ += " {\n";
        for (const Instruction& inner : region.body) instruction(inner, indent + 2);
        out_.append(indent, ' ') += '}';
    }

    void instruction(const Instruction& at, size_t indent) {
        out_.append(indent, ' ');
        definitions(at.results);
        if (!at.results.empty()) out_ += " = ";
        out_ += info(at.op).name;
        for (const Value operand : at.operands) write(" %{}", values_[operand.id]);
        if (at.op == Op::constant) {
            write(" {}", literal(function_.type(at.result()), static_cast<Bits>(at.imm)));
        } else if (has(at.op, trait::has_imm)) {
            write(" {}", at.imm);
        }
        if (has(at.op, trait::has_text)) write(" {}", quote(at.text));
        if (has(at.op, trait::construct) || at.op == Op::break_ || at.op == Op::continue_) {
            write(" ^{}", labels_[at.label]);
        }
        for (size_t bit = 0; bit < spelling::flags.size(); ++bit) {
            if (at.has(static_cast<Flag>(1U << bit))) write(" !{}", spelling::flags[bit]);
        }
        for (const PatternOutput& output : at.outputs) {
            write(" [{} {}]", spelling::outputs.at(static_cast<size_t>(output.kind)), output.width);
        }
        if (at.position != 0) write(" @{}", at.position);
        for (const Region& region : at.regions) {
            if (at.op == Op::if_ && &region != at.regions.data()) out_ += " else";
            if (!region.params.empty()) {
                out_ += " (";
                definitions(region.params);
                out_ += ')';
            }
            body(region, indent);
        }
        out_ += '\n';
    }

    std::string& out_;
    const Function& function_;
    Numbering values_;
    Numbering labels_;
};

} // namespace

std::string print(const Module& module) {
    const DefaultFloatMode mode;
    std::string out = fmt::format("heddle {}\n", text_version);
    if (const Needs needs = needs_of(module); !needs.features.empty()) {
        out += fmt::format("needs {}\n", fmt::join(needs.features, " "));
    }
    std::vector<std::string_view> options;
    for (size_t i = 0; i < spelling::options.size(); ++i) {
        if (module.*spelling::option_members[i]) options.push_back(spelling::options[i]);
    }
    if (!options.empty()) out += fmt::format("options {}\n", fmt::join(options, " "));
    for (size_t i = 1; i < module.positions.size(); ++i) {
        const Position& position = module.positions[i];
        out += fmt::format("position @{} {} {}", i, quote(position.file), position.line);
        if (!position.function.empty()) out += " " + quote(position.function);
        if (position.caller != 0) out += fmt::format(" @{}", position.caller);
        out += '\n';
    }
    for (const Parameter& parameter : module.parameters) {
        out += "parameter " + quote(parameter.name);
        if (parameter.element_size != 0 || parameter.access != Access::none) {
            out += fmt::format(" {} {}", parameter.element_size,
                               spelling::accesses.at(static_cast<size_t>(parameter.access)));
        }
        out += '\n';
    }
    for (const Function& function : module.functions) {
        FunctionPrinter(out, function).print(&function == &module.kernel() ? module.position : 0);
    }
    return out;
}

} // namespace heddle::ir
