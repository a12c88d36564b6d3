#include "backend/check/interpreter.hpp"

#include "ir/evaluate.hpp"
#include "ir/message.hpp"

#include <fmt/format.h>

#include <cstdio>

namespace heddle::check {
namespace {

using ir::Bits;
using ir::Op;
using Kind = Step::Kind;

Cell plain(Bits bits) {
    return {bits, Areas::none, 0};
}

/// What is computed from values of which one, at least, has a taint.
Cell tainted_by(const Cell& a, const Cell& b, const Cell& c) {
    Cell cell = a.taint != 0 ? a : (b.taint != 0 ? b : c);
    cell.taint &= ~Cell::spare_field;
    return cell;
}

Cell arithmetic(const Step& step, const Cell& a, const Cell& b, const Cell& c) {
    if ((a.taint | b.taint | c.taint) != 0) return tainted_by(a, b, c);
    return plain(ir::evaluate(step.op, step.operand_type, step.type, a.bits, b.bits, c.bits));
}

Cell logic(const Step& step, const Cell& a, const Cell& b) {
    const Bits decisive = step.op == Op::bit_or ? 1 : 0;
    if (a.taint == 0) return a.bits == decisive ? a : b;
    return b.taint == 0 && b.bits == decisive ? b : a;
}

Cell offset(const Step& step, const Cell& pointer, const Cell& index) {
    if ((pointer.taint | index.taint) != 0) return tainted_by(pointer, index, index);
    return {pointer.bits + index.bits * static_cast<Bits>(step.imm), pointer.area, 0};
}

void test_narrow(const Item& item, const Step& step) {
    const Cell& cell = item.registers[step.a];
    const auto value = static_cast<int64_t>(cell.bits);
    if (cell.taint != 0 || value == static_cast<int32_t>(value)) return;
    throw Stop{{.position = step.source->position,
                .item = item.index,
                .cause = fmt::format("`{}` is marked narrow, but {} does not fit in 32 bits",
                                     ir::info(step.source->op).name, value)}};
}

} // namespace

Item Interpreter::new_item(Arena& arena) const {
    Item item{.registers = arena.zeros<Cell>(program_.registers),
              .private_bytes = arena.zeros<std::byte>(program_.private_bytes),
              .private_shapes = arena.zeros<uint8_t>(program_.private_bytes)};
    const ir::Function& kernel = program_.module->kernel();
    for (size_t i = 0; i < kernel.body.params.size(); ++i) {
        const ir::Value param = kernel.body.params[i];
        const uint32_t area = Areas::of_parameter(i);
        item.registers[param.id] =
            ir::is_pointer(kernel.type(param))
                ? Cell{areas_[area].address, area, 0}
                : plain(ir::wrap(kernel.type(param), launch_.arguments[i].bits));
    }
    return item;
}

const Step& Interpreter::run(Item& item) const {
    const Step* const steps = program_.steps.data();
    Cell* const cells = item.registers;
    for (const Step* next = steps + item.step;;) {
        const Step& step = *next++;
        Cell& out = cells[step.out];
        const Cell& a = cells[step.a];
        switch (step.kind) {
        case Kind::constant: out = plain(ir::wrap(step.type, static_cast<Bits>(step.imm))); break;
        case Kind::move: out = a; break;
        case Kind::arithmetic: out = arithmetic(step, a, cells[step.b], cells[step.c]); break;
        case Kind::logic: out = logic(step, a, cells[step.b]); break;
        case Kind::select:
            out = a.taint != 0 ? tainted_by(a, a, a) : cells[a.bits != 0 ? step.b : step.c];
            break;
        case Kind::place: out = plain(place(item, step)); break;
        case Kind::length:
            out = plain(launch_.arguments[a.area - Areas::of_parameter(0)].count);
            break;
        case Kind::offset: out = offset(step, a, cells[step.b]); break;
        case Kind::private_array:
        case Kind::shared_array: out = array(item, step); break;
        case Kind::load: out = accesses_.load(item, step); break;
        case Kind::store: accesses_.store(item, step); break;
        case Kind::atomic: out = accesses_.atomic(item, step); break;
        case Kind::check: out = check(item, step); break;
        case Kind::print: print(item, step); break;
        case Kind::narrow: test_narrow(item, step); break;
        case Kind::jump: next = steps + step.imm; break;
        case Kind::jump_unless:
            if (accesses_.use(item, step, step.a) == 0) next = steps + step.imm;
            break;
        case Kind::count_trips: {
            const auto bound = [&](Register from) {
                return ir::as_signed(step.type, accesses_.use(item, step, from));
            };
            out = plain(ir::trip_count(bound(step.a), bound(step.b), bound(step.c)));
            break;
        }
        case Kind::next_trip:
            if (out.bits-- == 0) next = steps + step.imm;
            break;
        case Kind::barrier:
        case Kind::finish: item.step = static_cast<uint32_t>(next - steps); return step;
        case Kind::unreachable: fail(item, step);
        }
    }
}

Bits Interpreter::place(const Item& item, const Step& step) const {
    switch (step.op) {
    case Op::index: return item.index[step.imm];
    case Op::local: return item.local[step.imm];
    case Op::group: return item.group[step.imm];
    case Op::extent: return launch_.extent[step.imm];
    default: return launch_.group[step.imm];
    }
}

Cell Interpreter::array(Item& item, const Step& step) const {
    const uint32_t number = areas_.of_array(step.imm);
    const Area& area = areas_[number];
    if (step.kind == Kind::private_array) {
        std::fill_n(item.private_shapes + area.start, area.bytes, 0);
    }
    return {area.address, number, 0};
}

// A check that is only assumed runs like any other.
Cell Interpreter::check(const Item& item, const Step& step) const {
    const Bits value = accesses_.use(item, step, step.a);
    Cell result = item.registers[step.a];
    bool holds = value != 0;
    if (step.op == Op::check_index) {
        holds = value < accesses_.use(item, step, step.b);
    } else if (step.op == Op::check_pointer) {
        holds = result.area != Areas::none && areas_[result.area].holds(value, step.imm);
        if (!holds) {
            result.area = areas_.find(ir::Type::global_ptr, value, step.imm);
            holds = result.area != Areas::none;
        }
    }
    if (!holds) fail(item, step);
    return result;
}

void Interpreter::print(const Item& item, const Step& step) const {
    const ir::Function& function = program_.module->functions[step.function];
    std::vector<ir::TypedBits> values;
    values.reserve(step.source->operands.size());
    for (size_t i = 0; i < step.source->operands.size(); ++i) {
        values.push_back({function.type(step.source->operands[i]),
                          accesses_.use(item, step, program_.operand(step, i))});
    }
    if (muted_) return;
    const std::string text = ir::format_message(step.source->text, values);
    std::fwrite(text.data(), 1, text.size(), stdout);
    std::fflush(stdout);
}

void Interpreter::fail(const Item& item, const Step& step) const {
    std::vector<Bits> operands(step.source->operands.size());
    for (size_t i = 0; i < operands.size(); ++i) {
        operands[i] = accesses_.use(item, step, program_.operand(step, i));
    }
    throw Stop{runtime::report_fault(program_.module->functions[step.function], *step.source,
                                     operands, item.index)};
}

} // namespace heddle::check
