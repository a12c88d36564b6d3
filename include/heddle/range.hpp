#pragma once

#include <heddle/detail/integer.hpp>

#include <array>

namespace heddle {

class Range;

namespace detail {

/// A Range as it was written. The launch checks it, so that the error can name the kernel.
struct Shape {
    int rank = 1;
    std::array<Integer, 3> extent{};
    int group_rank = 0; ///< 0 without groups.
    std::array<Integer, 3> group{};
};

constexpr const Shape& shape_of(const Range& range);

} // namespace detail

/// The items of a launch, in one to three dimensions, of which the last varies fastest. Extents
/// may have any mix of integer types.
class Range {
public:
    /// No items.
    constexpr Range() = default;
    constexpr Range(detail::Integer count) : shape_{1, {count}} {}
    constexpr Range(detail::Integer rows, detail::Integer columns) : shape_{2, {rows, columns}} {}
    constexpr Range(detail::Integer planes, detail::Integer rows, detail::Integer columns)
        : shape_{3, {planes, rows, columns}} {}

    /// The same items in groups. Give one size for each dimension; each must divide its extent.
    [[nodiscard]] constexpr Range groups(detail::Integer count) const {
        return grouped(Range{count});
    }
    [[nodiscard]] constexpr Range groups(detail::Integer rows, detail::Integer columns) const {
        return grouped({rows, columns});
    }
    [[nodiscard]] constexpr Range groups(detail::Integer planes, detail::Integer rows,
                                         detail::Integer columns) const {
        return grouped({planes, rows, columns});
    }

private:
    friend constexpr const detail::Shape& detail::shape_of(const Range& range);

    [[nodiscard]] constexpr Range grouped(const Range& group) const {
        Range result = *this;
        result.shape_.group_rank = group.shape_.rank;
        result.shape_.group = group.shape_.extent;
        return result;
    }

    detail::Shape shape_;
};

constexpr const detail::Shape& detail::shape_of(const Range& range) {
    return range.shape_;
}

} // namespace heddle
