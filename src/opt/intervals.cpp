#include "opt/intervals.hpp"

#include "ir/evaluate.hpp"

#include <algorithm>
#include <bit>

namespace heddle::opt {
namespace {

using Rule = IntervalProgram::Rule;

constexpr Interval everything{};
constexpr Interval nothing{1, 0};

Interval truth(bool holds) {
    return Interval::point(holds ? 1 : 0);
}

Interval hull(Interval a, Interval b) {
    if (a.empty() || b.empty()) return a.empty() ? b : a;
    return {std::min(a.low, b.low), std::max(a.high, b.high)};
}

Interval add(Interval a, Interval b) {
    Interval sum;
    const bool wraps = __builtin_add_overflow(a.low, b.low, &sum.low) ||
                       __builtin_add_overflow(a.high, b.high, &sum.high);
    return wraps ? everything : sum;
}

Interval sub(Interval a, Interval b) {
    Interval difference;
    const bool wraps = __builtin_sub_overflow(a.low, b.high, &difference.low) ||
                       __builtin_sub_overflow(a.high, b.low, &difference.high);
    return wraps ? everything : difference;
}

Interval mul(Interval a, Interval b) {
    Interval product = nothing;
    for (const int64_t x : {a.low, a.high}) {
        for (const int64_t y : {b.low, b.high}) {
            int64_t corner = 0;
            if (__builtin_mul_overflow(x, y, &corner)) return everything;
            product = hull(product, Interval::point(corner));
        }
    }
    return product;
}

Interval abs(Interval a) {
    if (a.low == INT64_MIN) return everything;
    return {std::max({a.low, -a.high, int64_t{0}}), std::max(a.high, -a.low)};
}

Interval div(Interval a, Interval b) {
    if (b.low > 0) {
        return {a.low / (a.low < 0 ? b.low : b.high), a.high / (a.high < 0 ? b.high : b.low)};
    }
    if (b.low == 0) return hull(a, Interval::point(0));
    return a.low == INT64_MIN ? everything : Interval{-abs(a).high, abs(a).high};
}

Interval rem(Interval a, Interval b) {
    const int64_t largest = b.low == INT64_MIN ? INT64_MAX : std::max<int64_t>(abs(b).high - 1, 0);
    return {std::clamp<int64_t>(a.low, -largest, 0), std::clamp<int64_t>(a.high, 0, largest)};
}

/// The count is within 0 to 63.
Interval shift_left(Interval a, Interval count) {
    return count.high > 62 ? everything
                           : mul(a, {int64_t{1} << count.low, int64_t{1} << count.high});
}

Interval shift_right(Interval a, Interval count) {
    return {a.low >> (a.low < 0 ? count.low : count.high),
            a.high >> (a.high < 0 ? count.high : count.low)};
}

Interval bit_and(Interval a, Interval b) {
    if (a.low < 0 && b.low < 0) return everything;
    return {0, std::min(a.low < 0 ? INT64_MAX : a.high, b.low < 0 ? INT64_MAX : b.high)};
}

/// Also right for exclusive or.
Interval bit_or(Interval a, Interval b) {
    if (a.low < 0 || b.low < 0) return everything;
    const auto widest = static_cast<uint64_t>(a.high | b.high);
    const auto ones = static_cast<int64_t>((uint64_t{1} << std::bit_width(widest)) - 1);
    return {0, std::min(ones, add(a, b).high)};
}

Interval except(Interval a, Interval b) {
    if (b.low != b.high) return a;
    if (a == b) return nothing;
    return {a.low + (a.low == b.low ? 1 : 0), a.high - (a.high == b.low ? 1 : 0)};
}

Interval counter(Interval from, Interval to, Interval step) {
    const bool up = step.low >= 0;
    if (!up && step.high > 0) return hull(from, to);
    if (up ? from.low >= to.high : from.high <= to.low) return nothing;
    if (from.low != from.high || step.low != step.high || step.low == 1) {
        return up ? Interval{from.low, to.high - 1} : Interval{to.low + 1, from.high};
    }
    // A tiled loop stops up to a whole step short of its end, and its indices need that room.
    const uint64_t rounds = ir::trip_count(from.low, up ? to.high : to.low, step.low);
    if (rounds == 0) return nothing;
    const uint64_t last =
        static_cast<uint64_t>(from.low) + ((rounds - 1) * static_cast<uint64_t>(step.low));
    return hull(from, Interval::point(static_cast<int64_t>(last)));
}

Interval evaluate(Rule rule, Interval a, Interval b, Interval c) {
    if (rule == Rule::hull) return hull(a, b);
    if (a.empty() || b.empty() || c.empty()) {
        if (rule == Rule::if_natural && !b.empty()) return b.low >= 0 ? a : c;
        return rule >= Rule::is_within ? truth(a.empty()) : nothing;
    }
    switch (rule) {
    case Rule::add: return add(a, b);
    case Rule::sub: return sub(a, b);
    case Rule::mul: return mul(a, b);
    case Rule::div: return div(a, b);
    case Rule::rem: return rem(a, b);
    case Rule::abs: return abs(a);
    case Rule::min: return {std::min(a.low, b.low), std::min(a.high, b.high)};
    case Rule::max: return {std::max(a.low, b.low), std::max(a.high, b.high)};
    case Rule::shift_left: return shift_left(a, b);
    case Rule::shift_right: return shift_right(a, b);
    case Rule::bit_and: return bit_and(a, b);
    case Rule::bit_or: return bit_or(a, b);
    case Rule::wrap: return a.within(b) ? a : b;
    case Rule::if_natural: return b.low >= 0 ? a : c;
    case Rule::meet: return {std::max(a.low, b.low), std::min(a.high, b.high)};
    case Rule::at_most: return {a.low, std::min(a.high, b.high)};
    case Rule::at_least: return {std::max(a.low, b.low), a.high};
    case Rule::except: return except(a, b);
    case Rule::counter: return counter(a, b, c);
    case Rule::is_within: return truth(a.within(b));
    case Rule::is_index: return truth(a.low >= 0 && a.high < b.low);
    case Rule::is_nonzero: return truth(a.low > 0 || a.high < 0);
    default: return everything;
    }
}

} // namespace

IntervalProgram::Step IntervalProgram::intern(const Entry& entry) {
    const auto [found, added] = known_steps_.try_emplace(entry, static_cast<Step>(steps_.size()));
    if (added) steps_.push_back(entry);
    return found->second;
}

IntervalProgram::Step IntervalProgram::constant(Interval value) {
    return intern({.rule = Rule::constant, .value = value});
}

IntervalProgram::Step IntervalProgram::input(uint32_t index) {
    return intern({.rule = Rule::input, .value = Interval::point(index)});
}

const Interval* IntervalProgram::known(Step step) const {
    return steps_[step].rule == Rule::constant ? &steps_[step].value : nullptr;
}

IntervalProgram::Step IntervalProgram::apply(Rule rule, Step a, Step b, Step c) {
    if (known(a) != nullptr && known(b) != nullptr && known(c) != nullptr) {
        return constant(evaluate(rule, *known(a), *known(b), *known(c)));
    }
    if ((rule == Rule::hull || rule == Rule::meet) && a == b) return a;
    if ((rule == Rule::wrap || rule == Rule::meet) && b == 0) return a;
    const bool spreads = rule == Rule::add || rule == Rule::sub || rule == Rule::hull;
    if (spreads && (a == 0 || b == 0)) return 0;
    if (rule == Rule::is_index && known(a) != nullptr && !known(a)->within({0, INT64_MAX})) {
        return constant(truth(false));
    }
    return intern({rule, a, b, c});
}

void IntervalProgram::keep_only(std::span<Step> wanted) {
    std::vector<bool> needed(steps_.size());
    needed[0] = true;
    for (const Step step : wanted) needed[step] = true;
    for (size_t i = steps_.size(); i-- > 0;) {
        if (needed[i]) needed[steps_[i].a] = needed[steps_[i].b] = needed[steps_[i].c] = true;
    }
    std::vector<Step> renumbered(steps_.size());
    std::vector<Entry> kept;
    for (size_t i = 0; i < steps_.size(); ++i) {
        if (!needed[i]) continue;
        const Entry& old = steps_[i];
        renumbered[i] = static_cast<Step>(kept.size());
        kept.push_back(
            {old.rule, renumbered[old.a], renumbered[old.b], renumbered[old.c], old.value});
    }
    for (Step& step : wanted) step = renumbered[step];
    steps_ = std::move(kept);
    known_steps_.clear();
}

void IntervalProgram::run(std::span<const int64_t> inputs, std::span<Interval> values) const {
    for (size_t i = 0; i < steps_.size(); ++i) {
        const Entry& step = steps_[i];
        if (step.rule == Rule::constant)
            values[i] = step.value;
        else if (step.rule == Rule::input)
            values[i] = Interval::point(inputs[step.value.low]);
        else
            values[i] = evaluate(step.rule, values[step.a], values[step.b], values[step.c]);
    }
}

} // namespace heddle::opt
