#include "ir/builder.hpp"

#include <bit>
#include <stdexcept>

namespace heddle::ir {

Instruction& Builder::append(Op op, Values operands, const std::vector<Type>& result_types) {
    Instruction& added = out_->emplace_back();
    added.op = op;
    added.operands = std::move(operands);
    added.position = position_;
    for (const Type type : result_types) added.results.push_back(function_->new_value(type));
    return added;
}

Value Builder::op(Op op, Values operands, int64_t imm) {
    const OpInfo& row = info(op);
    const size_t generic = row.operands.find('T');
    Type type{};
    if (row.results == "T" && generic < operands.size())
        type = function_->type(operands[generic]);
    else if (row.results == "b")
        type = Type::boolean;
    else if (row.results == "l")
        type = Type::i64;
    else if (row.results == "g")
        type = Type::global_ptr;
    else if (row.results == "s")
        type = Type::shared_ptr;
    else if (row.results == "v")
        type = Type::private_ptr;
    else
        throw std::logic_error("the result type of " + std::string(row.name) + " must be given");
    return this->op(op, type, std::move(operands), imm);
}

Value Builder::op(Op op, Type result, Values operands, int64_t imm) {
    Instruction& added = append(op, std::move(operands));
    added.results.push_back(function_->new_value(result));
    added.imm = imm;
    return added.result();
}

Value Builder::parameter(Type type) {
    return function_->body.params.emplace_back(function_->new_value(type));
}

Value Builder::constant(Type type, Bits bits) {
    return op(Op::constant, type, {}, static_cast<int64_t>(wrap(type, bits)));
}

Value Builder::real(Type type, double value) {
    return constant(type, type == Type::f32 ? std::bit_cast<uint32_t>(static_cast<float>(value))
                                            : std::bit_cast<uint64_t>(value));
}

Value Builder::check_index(Value index, Value length, std::string array_name) {
    Instruction& check = append(Op::check_index, {index, length}, {Type::i64});
    check.text = std::move(array_name);
    return check.result();
}

void Builder::store(Value pointer, Value value, int64_t byte_offset) {
    append(Op::store, {pointer, value}).imm = byte_offset;
}

std::vector<Type> Builder::types_of(const Values& values) const {
    std::vector<Type> types;
    types.reserve(values.size());
    for (const Value value : values) types.push_back(function_->type(value));
    return types;
}

Builder::Values Builder::construct(Op op, Values operands, const std::vector<Type>& results,
                                   const std::vector<Type>& params,
                                   std::initializer_list<const Body*> bodies) {
    const Label label = function_->new_label();
    std::vector<Region> regions;
    for (const Body* body : bodies) {
        Region region;
        for (const Type type : params) region.params.push_back(function_->new_value(type));
        Builder inside(*function_, region.body, position_);
        (*body)(inside, label, region.params);
        regions.push_back(std::move(region));
    }
    Instruction& added = append(op, std::move(operands), results);
    added.label = label;
    added.regions = std::move(regions);
    return added.results;
}

Builder::Values Builder::block(const std::vector<Type>& results, const Body& body) {
    return construct(Op::block, {}, results, {}, {&body});
}

Builder::Values Builder::if_(Value condition, const std::vector<Type>& results, const Body& then,
                             const Body& otherwise) {
    return construct(Op::if_, {condition}, results, {}, {&then, &otherwise});
}

void Builder::if_(Value condition, const Body& then) {
    if_(condition, {}, then,
        [](Builder& inside, Label self, const Values&) { inside.break_(self); });
}

Builder::Values Builder::loop(Values initial, const std::vector<Type>& results, const Body& body) {
    const std::vector<Type> params = types_of(initial);
    return construct(Op::loop, std::move(initial), results, params, {&body});
}

Builder::Values Builder::for_(Value from, Value to, Value step, const Values& initial,
                              const Body& body) {
    const std::vector<Type> carried = types_of(initial);
    std::vector<Type> params{function_->type(from)};
    params.insert(params.end(), carried.begin(), carried.end());
    Values operands{from, to, step};
    operands.insert(operands.end(), initial.begin(), initial.end());
    return construct(Op::for_, std::move(operands), carried, params, {&body});
}

void Builder::break_(Label target, Values results) {
    append(Op::break_, std::move(results)).label = target;
}

void Builder::continue_(Label target, Values carried) {
    append(Op::continue_, std::move(carried)).label = target;
}

void Builder::return_(Values results) {
    append(Op::return_, std::move(results));
}

} // namespace heddle::ir
