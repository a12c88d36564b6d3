#include "pattern/accumulate.hpp"

#include "ir/walk.hpp"

namespace heddle::pattern {
namespace {

using ir::Builder;
using ir::Value;
using Span = std::span<const Value>;

void extend(Values& values, Span more) {
    values.insert(values.end(), more.begin(), more.end());
}

/// Appends a copy of the region, and returns what it yields.
Values splice(Builder& builder, const ir::Region& region, const Values& arguments) {
    ir::Cloner cloner(builder.function(), builder.function());
    for (size_t i = 0; i < arguments.size(); ++i) cloner.map(region.params[i], arguments[i]);
    for (size_t i = 0; i + 1 < region.body.size(); ++i) {
        builder.append(region.body[i].op, {}) = cloner.clone(region.body[i]);
    }
    Values yielded;
    for (const Value value : region.body.back().operands) yielded.push_back(cloner[value]);
    return yielded;
}

Values reduce(Builder& builder, const ir::Region& reducer, Span left, Span right) {
    Values arguments(left.begin(), left.end());
    extend(arguments, right);
    return splice(builder, reducer, arguments);
}

Values reduce_if(Builder& builder, Value condition, const ir::Region& reducer, Span left,
                 Span right) {
    std::vector<ir::Type> types;
    for (const Value value : left) types.push_back(builder.function().type(value));
    return builder.if_(condition, types, [&](Builder& inside, ir::Label self, const Values&) {
        inside.break_(self, reduce(inside, reducer, left, right));
    }, [&](Builder& inside, ir::Label self, const Values&) {
        inside.break_(self, Values(left.begin(), left.end()));
    });
}

} // namespace

Values identities(const ir::Instruction& pattern) {
    return {pattern.operands.begin() + 1, pattern.operands.end()};
}

Values accumulate(Builder& builder, const ir::Instruction& pattern, const Values& accumulators,
                  Value element) {
    const Values yielded = splice(builder, pattern.regions[0], {element});
    Values next;
    for (size_t i = 0; i < pattern.outputs.size(); ++i) {
        const size_t width = pattern.outputs[i].width;
        const Span output = Span(yielded).subspan(next.size() + i, 1 + width);
        const Span so_far = Span(accumulators).subspan(next.size(), width);
        extend(next,
               reduce_if(builder, output[0], pattern.regions[1 + i], so_far, output.subspan(1)));
    }
    return next;
}

Values combine(Builder& builder, const ir::Instruction& pattern, const Values& left,
               const Values& right) {
    Values next;
    for (size_t i = 0; i < pattern.outputs.size(); ++i) {
        const size_t width = pattern.outputs[i].width;
        extend(next, reduce(builder, pattern.regions[1 + i], Span(left).subspan(next.size(), width),
                            Span(right).subspan(next.size(), width)));
    }
    return next;
}

} // namespace heddle::pattern
