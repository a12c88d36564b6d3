#pragma once

#include <cstdint>
#include <map>
#include <span>
#include <vector>

namespace heddle::opt {

/// The signed integers from `low` to `high`. An empty one belongs to a value that no item computes.
struct Interval {
    int64_t low = INT64_MIN;
    int64_t high = INT64_MAX;

    static constexpr Interval point(int64_t value) { return {value, value}; }
    /// Every signed value of that width.
    static constexpr Interval of_width(int bits) {
        return {INT64_MIN >> (64 - bits), INT64_MAX >> (64 - bits)};
    }

    [[nodiscard]] bool empty() const { return low > high; }
    [[nodiscard]] bool within(Interval other) const {
        return empty() || (low >= other.low && high <= other.high);
    }
    auto operator<=>(const Interval&) const = default;
};

/// A straight-line program over intervals. It is built when a kernel is compiled and run at each
/// launch, when the extents, lengths and scalars that it reads are known.
class IntervalProgram {
public:
    enum class Rule : uint8_t {
        constant,
        input,
        // Arithmetic on i64. Where it may overflow, the result is every value.
        add,
        sub,
        mul,
        div,
        rem,
        abs,
        min,
        max,
        shift_left,
        shift_right,
        bit_and,
        bit_or,
        wrap,       ///< a if it lies within b, else b.
        if_natural, ///< a if b has no negative value, else c.
        hull,       ///< What is in a or b.
        meet,       ///< What is in a and b.
        at_most,    ///< What of a is at most some value of b.
        at_least,   ///< What of a is at least some value of b.
        except,     ///< a without b, if b is one value at an end of a.
        counter,    ///< The counter of a `for` from a to b by c.
        // Tests, which give [1, 1] or [0, 0].
        is_within, ///< All of a lies within b.
        is_index,  ///< All of a is an index below all of b.
        is_nonzero,
    };
    using Step = uint32_t;

    Step constant(Interval value);
    /// Input number `index` of `run`.
    Step input(uint32_t index);
    /// Equal steps are shared, and a step on constants is a constant.
    Step apply(Rule rule, Step a, Step b = 0, Step c = 0);

    [[nodiscard]] size_t size() const { return steps_.size(); }
    /// The value of a constant step, or null.
    [[nodiscard]] const Interval* known(Step step) const;

    /// Drops the steps that `wanted` do not need, and renumbers `wanted`. Ends the building.
    void keep_only(std::span<Step> wanted);

    /// Fills `values`, which has size() entries.
    void run(std::span<const int64_t> inputs, std::span<Interval> values) const;

private:
    struct Entry {
        Rule rule;
        Step a = 0;
        Step b = 0;
        Step c = 0;
        Interval value{}; ///< Of a constant; or, in `low`, the number of an input.

        auto operator<=>(const Entry&) const = default;
    };

    Step intern(const Entry& entry);

    /// Step 0 is every value, and stands for the operands that a rule does not have.
    std::vector<Entry> steps_{Entry{Rule::constant}};
    std::map<Entry, Step> known_steps_{{Entry{Rule::constant}, 0}};
};

} // namespace heddle::opt
