#include "draft.hpp"

#include <algorithm>

namespace heddle::fuzz {

Layout scalar_layout(Type type) {
    return {{{type, 0}}, ir::byte_size(type)};
}

Layout struct_layout(Dice dice) {
    const auto any_type = [&] {
        return dice.one_of({Type::i8, Type::i16, Type::i32, Type::i64, Type::f32, Type::f64});
    };
    const bool alike = dice.percent(50);
    const Type first = any_type();
    Layout layout;
    int64_t alignment = 1;
    for (int64_t count = dice.between(2, 4); count > 0; --count) {
        const Type type = alike ? first : any_type();
        const int64_t size = ir::byte_size(type);
        layout.fields.push_back({type, (layout.size + size - 1) / size * size});
        layout.size = layout.fields.back().offset + size;
        alignment = std::max(alignment, size);
    }
    layout.size = (layout.size + alignment - 1) / alignment * alignment;
    return layout;
}

Draft::Draft(const Recipe& recipe) : recipe(recipe) {
    Dice choices = dice("style");
    function.name = "random";
    style.rank = choices.one_of({1, 1, 1, 2, 2, 3});
    if (style.rank > 1 && !keeps(named("rank"))) style.rank = 1;
    style.groups = choices.percent(35);
    style.barriers = choices.percent(70) && style.groups;
    style.faults = choices.percent(15) && keeps(named("faults"));
    style.prints = choices.percent(6);
    module.unchecked = choices.percent(8) && !style.faults && keeps(named("unchecked"));
}

bool Draft::keeps(Key part) {
    if (recipe.cuts.contains(part)) return false;
    parts.push_back(part);
    return true;
}

Parameter& Draft::parameter(Parameter wanted) {
    for (Parameter& known : parameters) {
        if (known.key == wanted.key) return known;
    }
    ir::Builder b = before();
    wanted.name = "argument " + std::to_string(parameters.size());
    wanted.value = b.parameter(wanted.type);
    if (ir::is_pointer(wanted.type)) wanted.length = b.op(Op::length, {wanted.value});
    module.parameters.push_back({wanted.name, static_cast<uint32_t>(wanted.layout.size),
                                 ir::is_pointer(wanted.type) ? wanted.access : ir::Access::none});
    return parameters.emplace_back(std::move(wanted));
}

Value Draft::scalar(Role role, Type type, uint64_t number) {
    const Key key =
        mix(mix(named("scalar", number), static_cast<Key>(role)), static_cast<Key>(type));
    return parameter({.key = key, .type = type, .role = role}).value;
}

Value Draft::once(Key key, const std::function<Value(ir::Builder&)>& make) {
    if (const auto found = made_.find(key); found != made_.end()) return found->second;
    ir::Builder b = before();
    const Value value = make(b);
    made_.emplace(key, value);
    return value;
}

Value Draft::place(Op op, int dimension) {
    return once(named(ir::info(op).name, dimension),
                [&](ir::Builder& b) { return b.op(op, {}, dimension); });
}

Value Draft::number(Op op) {
    return once(named("number", static_cast<Key>(op)), [&](ir::Builder& b) {
        Value sum = place(op, 0);
        for (int d = 1; d < style.rank; ++d) {
            Value width = place(op == Op::local ? Op::group_size : Op::extent, d);
            if (op == Op::group) width = b.op(Op::div_s, {width, place(Op::group_size, d)});
            sum = b.op(Op::add, {b.op(Op::mul, {sum, width}), place(op, d)});
        }
        return sum;
    });
}

Value Draft::product(Op op) {
    return once(named("product", static_cast<Key>(op)), [&](ir::Builder& b) {
        Value product = place(op, 0);
        for (int d = 1; d < style.rank; ++d) product = b.op(Op::mul, {product, place(op, d)});
        return product;
    });
}

} // namespace heddle::fuzz
