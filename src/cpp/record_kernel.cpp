#include "cpp/recorder.hpp"
#include "cpp/type_code.hpp"
#include "ir/evaluate.hpp"
#include "ir/limits.hpp"
#include "runtime/program.hpp"

#include <heddle/error.hpp>

#include <fmt/core.h>

#include <span>

namespace heddle::detail {

using cpp::Recorder;
using ir::Op;
using ir::Type;

namespace {

ir::Access access_of(ParameterShape::Kind kind) {
    switch (kind) {
    case ParameterShape::Kind::in: return ir::Access::read;
    case ParameterShape::Kind::out: return ir::Access::write;
    default: return ir::Access::read_write;
    }
}

ir::Value add_parameter(Recorder& recorder, ir::Module& module, Type type,
                        ir::Parameter parameter) {
    if (module.parameters.size() == ir::limits::max_parameters) {
        recorder.fail(
            fmt::format("it has more than {} parameters, counting each field of a struct; "
                        "pass a large struct in a buffer",
                        ir::limits::max_parameters));
    }
    module.parameters.push_back(std::move(parameter));
    return module.kernel().body.params.emplace_back(module.kernel().new_value(type));
}

void declare_parameters(Recorder& recorder, ir::Module& module,
                        std::initializer_list<ParameterShape> shapes, Id* ids) {
    size_t position = 0;
    for (const ParameterShape& shape : shapes) {
        const std::string name = fmt::format("argument {}", position++);
        for (const Leaf& leaf : std::span(shape.leaves, shape.leaf_count)) {
            const ir::Value stored =
                add_parameter(recorder, module, cpp::stored_type_of(leaf.type), {name});
            *ids++ = recorder.id_of(recorder.from_stored(stored, leaf.type), leaf.type);
        }
        if (shape.kind == ParameterShape::Kind::value) continue;
        const bool is_shared = shape.kind == ParameterShape::Kind::shared;
        const ir::Value pointer =
            add_parameter(recorder, module, is_shared ? Type::shared_ptr : Type::global_ptr,
                          {name, static_cast<uint32_t>(shape.element_size), access_of(shape.kind)});
        *ids++ = recorder.id_of(pointer, TypeCode::pointer);
    }
}

Op op_for(Coordinate coordinate) {
    switch (coordinate) {
    case Coordinate::index: return Op::index;
    case Coordinate::extent: return Op::extent;
    case Coordinate::local: return Op::local;
    case Coordinate::group: return Op::group;
    case Coordinate::group_size: return Op::group_size;
    }
    Recorder::at(latest_site).fail("the program needs a newer release of Heddle");
}

} // namespace

std::shared_ptr<Program> record_kernel(std::string_view name, KernelOptions options,
                                       std::initializer_list<ParameterShape> parameters, Id* ids,
                                       Callback body, Site site) {
    ir::Module module{.functions = {ir::Function{.name = std::string(name)}},
                      .fast_math = options.fast_math,
                      .unchecked = options.unchecked,
                      .on_demand = true};
    try {
        Recorder recorder(module, fmt::format("kernel \"{}\"", name), site);
        module.position = recorder.position();
        declare_parameters(recorder, module, parameters, ids);
        recorder.run([&] { body.call(body.context); });
        recorder.jump(Op::return_);
        module.kernel().body.body = recorder.finish();
    } catch (const CompileError&) {
        return runtime::failed_program(std::string(name), std::current_exception());
    }
    return runtime::make_program(std::move(module));
}

Id record_coordinate(Coordinate coordinate, int dimension, Site site) {
    Recorder& recorder = Recorder::at(site);
    if (dimension < 0 || dimension >= ir::limits::max_rank) {
        recorder.fail(
            fmt::format("there is no dimension {}; a range has dimensions 0 to {} at most",
                        dimension, ir::limits::max_rank - 1));
    }
    return recorder.id_of(recorder.emit(op_for(coordinate), Type::i64, {}, dimension),
                          TypeCode::i64);
}

void check_argument_fits(const Program* program, size_t position, TypeCode type, uint64_t bits,
                         bool negative) {
    // The launch itself refuses an empty kernel.
    if (program == nullptr) return;
    if (const std::string cause = cpp::misfit(type, bits, negative); !cause.empty()) {
        const ir::Module& module = program->module();
        throw UsageError(
            fmt::format("{}: kernel \"{}\", argument {}: {}; give the parameter a wider type",
                        module.where(module.position), program->name(), position, cause));
    }
}

uint64_t real_argument(TypeCode type, TypeCode from, uint64_t bits) {
    const Op from_integer = cpp::is_signed_integer(from) ? Op::float_from_s : Op::float_from_u;
    const ir::DefaultFloatMode mode;
    return ir::evaluate(cpp::is_real(from) ? Op::convert : from_integer, cpp::type_of(from),
                        cpp::type_of(type), bits);
}

} // namespace heddle::detail
