#include "cpp/chain.hpp"

#include "cpp/recorder.hpp"
#include "ir/walk.hpp"
#include "runtime/device.hpp"

#include <fmt/core.h>

namespace heddle::cpp {
namespace {

using detail::Id;
using detail::TypeCode;
using ir::Op;

/// Elements run in no group and have no item, so a lambda that reaches for either has no meaning.
void refuse_item_operations(const ir::Module& module, const std::string& subject) {
    ir::walk(module.kernel().body, [&](const ir::Instruction& instruction) {
        const Op op = instruction.op;
        if (op != Op::return_ && op != Op::index && op != Op::extent &&
            !ir::has(op, ir::trait::needs_groups)) {
            return;
        }
        throw CompileError(fmt::format("{}: {}: return_item, Item and Shared belong in a Kernel; "
                                       "this lambda gives one value for each element",
                                       module.where(instruction.position), subject));
    });
}

} // namespace

const detail::Chain& chain_behind(const detail::ChainHandle& handle) {
    if (!handle) throw UsageError("this Seq is an empty handle; assign it seq(buffer)");
    return *handle;
}

ir::Module record_step(const std::string& subject, const std::vector<TypeCode>& parameter_types,
                       detail::Lambda lambda, detail::Site site,
                       std::vector<TypeCode>& result_types) {
    ir::Module module{.functions = {ir::Function{}}};
    ir::Function& function = module.kernel();
    Recorder recorder(module, subject, site);
    std::vector<Id> parameters;
    for (const TypeCode type : parameter_types) {
        const ir::Type plain = type == TypeCode::pointer ? ir::Type::global_ptr : type_of(type);
        function.body.params.push_back(function.new_value(plain));
        parameters.push_back(recorder.id_of(function.body.params.back(), type));
    }
    std::vector<Id> result(lambda.result_count);
    recorder.run([&] { lambda.call(lambda.context, parameters.data(), result.data()); });
    Recorder::Values yielded;
    for (const Id id : result) {
        yielded.push_back(recorder.value_of(id));
        result_types.push_back(id.type);
    }
    function.body.body = recorder.finish();
    refuse_item_operations(module, subject);
    ir::Builder(function).append(Op::yield, std::move(yielded));
    return module;
}

} // namespace heddle::cpp

namespace heddle::detail {
namespace {

/// A step that passes these inputs on.
Chain following(std::initializer_list<ChainHandle> inputs) {
    const Chain& first = cpp::chain_behind(*inputs.begin());
    Chain step{.device = first.device, .count = first.count, .inputs = inputs};
    for (const ChainHandle& handle : inputs) {
        const Chain& input = cpp::chain_behind(handle);
        step.options = step.options | input.options;
        if (!step.error) step.error = input.error;
        step.types.insert(step.types.end(), input.types.begin(), input.types.end());
        step.depth = std::max(step.depth, input.depth + 1);
    }
    if (step.depth > cpp::max_chain_depth) {
        throw UsageError(fmt::format("a Seq has at most {} steps in a row; repeat the work inside "
                                     "one map, with for (auto k : range(n))",
                                     cpp::max_chain_depth));
    }
    return step;
}

struct ElementShape {
    size_t size;
    std::span<const Leaf> leaves;
};

void read_element(void* context, const Id* parameters, Id* result) {
    const ElementShape& shape = *static_cast<const ElementShape*>(context);
    const Id length = record_length(parameters[0], latest_site);
    const Id index = record_index_check(parameters[1], length, ArrayName::field, latest_site);
    const Address element = record_offset({parameters[0]}, index, shape.size, latest_site);
    for (const Leaf& leaf : shape.leaves) {
        *result++ = record_load(leaf.type, element.plus(leaf.offset), latest_site);
    }
}

} // namespace

ChainHandle chain_of(const View& buffer, size_t element_size, std::span<const Leaf> leaves,
                     Site site) {
    Chain step{.device = runtime::device_of(buffer),
               .count = buffer.count,
               .buffer = buffer,
               .element_size = static_cast<uint32_t>(element_size)};
    ElementShape shape{element_size, leaves};
    step.code = cpp::record_step("seq", {TypeCode::pointer, TypeCode::i64},
                                 {read_element, &shape, leaves.size()}, site, step.types);
    return std::make_shared<const Chain>(std::move(step));
}

ChainHandle chain_zip(std::initializer_list<ChainHandle> chains) {
    Chain step = following(chains);
    for (size_t k = 1; k < step.inputs.size(); ++k) {
        const Chain& input = *step.inputs[k];
        if (!runtime::same_device(step.device, input.device)) {
            throw UsageError(fmt::format("zip: argument 0 is on device \"{}\", but argument {} is "
                                         "on \"{}\"; copy one to the other's device",
                                         step.device.name(), k, input.device.name()));
        }
        if (input.count != step.count) {
            throw UsageError(fmt::format("zip: argument 0 has length {}, but argument {} has "
                                         "length {}; slice the longer buffer",
                                         step.count, k, input.count));
        }
    }
    return std::make_shared<const Chain>(std::move(step));
}

ChainHandle chain_with(const ChainHandle& chain, KernelOptions options) {
    Chain step = following({chain});
    step.options = step.options | options;
    return std::make_shared<const Chain>(std::move(step));
}

ChainHandle chain_map(const ChainHandle& chain, Lambda lambda, Site site) {
    Chain step = following({chain});
    step.types.clear();
    try {
        if (!step.error)
            step.code = cpp::record_step("map", chain->types, lambda, site, step.types);
    } catch (const CompileError&) {
        step.error = std::current_exception();
    }
    return std::make_shared<const Chain>(std::move(step));
}

} // namespace heddle::detail
