#pragma once

#include <heddle/error.hpp>
#include <heddle/struct.hpp>

#include <string>

namespace heddle {

namespace detail {

template <class V>
constexpr auto& component_of(V& vec, size_t k, size_t count) {
    if (k >= count) {
        throw UsageError("index " + std::to_string(k) + " is outside a Vec of " +
                         std::to_string(count) + " elements");
    }
    if constexpr (requires { vec.w; }) {
        if (k == 3) return vec.w;
    }
    if constexpr (requires { vec.z; }) {
        if (k == 2) return vec.z;
    }
    return k == 1 ? vec.y : vec.x;
}

/// The products of the elements, added from first to last.
template <class V>
constexpr auto host_dot(const V& a, const V& b, size_t count) {
    const V products = a * b;
    auto sum = products.x;
    for (size_t k = 1; k < count; ++k) sum = static_cast<decltype(sum)>(sum + products[k]);
    return sum;
}

} // namespace detail

/// A vector of 2 to 4 numbers, laid out as in OpenCL: 3 take the room of 4, and a vector is aligned
/// to its size. Arithmetic works element by element, on the host and in kernels.
template <class T, int N>
struct Vec {
    static_assert(detail::never<T>, "a Vec has 2, 3 or 4 elements; use std::array for more");
};

template <class T>
struct alignas(2 * sizeof(T)) Vec<T, 2> {
    T x, y;

    constexpr T& operator[](size_t k) { return detail::component_of(*this, k, 2); }
    constexpr const T& operator[](size_t k) const { return detail::component_of(*this, k, 2); }
    bool operator==(const Vec&) const = default;
    friend constexpr T dot(const Vec& a, const Vec& b) { return detail::host_dot(a, b, 2); }
};

template <class T>
struct alignas(4 * sizeof(T)) Vec<T, 3> {
    T x, y, z;

    constexpr T& operator[](size_t k) { return detail::component_of(*this, k, 3); }
    constexpr const T& operator[](size_t k) const { return detail::component_of(*this, k, 3); }
    bool operator==(const Vec&) const = default;
    friend constexpr T dot(const Vec& a, const Vec& b) { return detail::host_dot(a, b, 3); }
};

template <class T>
struct alignas(4 * sizeof(T)) Vec<T, 4> {
    T x, y, z, w;

    constexpr T& operator[](size_t k) { return detail::component_of(*this, k, 4); }
    constexpr const T& operator[](size_t k) const { return detail::component_of(*this, k, 4); }
    bool operator==(const Vec&) const = default;
    friend constexpr T dot(const Vec& a, const Vec& b) { return detail::host_dot(a, b, 4); }
};

// NOLINTBEGIN(bugprone-macro-parentheses)
#define HEDDLE_DETAIL_VEC_OPERATOR(op, assign)                                                     \
    template <class T, int N>                                                                      \
    constexpr Vec<T, N> operator op(Vec<T, N> a, const Vec<T, N>& b) {                             \
        for (size_t k = 0; k < size_t{N}; ++k) a[k] = static_cast<T>(a[k] op b[k]);                \
        return a;                                                                                  \
    }                                                                                              \
    template <class T, int N>                                                                      \
    constexpr Vec<T, N> operator op(Vec<T, N> a, std::type_identity_t<T> b) {                      \
        for (size_t k = 0; k < size_t{N}; ++k) a[k] = static_cast<T>(a[k] op b);                   \
        return a;                                                                                  \
    }                                                                                              \
    template <class T, int N>                                                                      \
    constexpr Vec<T, N> operator op(std::type_identity_t<T> a, Vec<T, N> b) {                      \
        for (size_t k = 0; k < size_t{N}; ++k) b[k] = static_cast<T>(a op b[k]);                   \
        return b;                                                                                  \
    }                                                                                              \
    template <class T, int N, class B>                                                             \
    constexpr Vec<T, N>& operator assign(Vec<T, N>& a, const B& b) {                               \
        return a = a op b;                                                                         \
    }
// NOLINTEND(bugprone-macro-parentheses)

HEDDLE_DETAIL_VEC_OPERATOR(+, +=)
HEDDLE_DETAIL_VEC_OPERATOR(-, -=)
HEDDLE_DETAIL_VEC_OPERATOR(*, *=)
HEDDLE_DETAIL_VEC_OPERATOR(/, /=)
#undef HEDDLE_DETAIL_VEC_OPERATOR

template <class T, int N>
constexpr Vec<T, N> operator-(Vec<T, N> a) {
    for (size_t k = 0; k < size_t{N}; ++k) a[k] = static_cast<T>(-a[k]);
    return a;
}

namespace detail {

template <class T, int N>
struct Indexing<Vec<T, N>> {
    using Element = T;
    static constexpr size_t count = N;
};

template <class T>
struct Layout<Vec<T, 2>> {
    using HeddleSelf = Vec<T, 2>;
    HEDDLE_DETAIL_LAYOUT(x, y)
};

template <class T>
struct Layout<Vec<T, 3>> {
    using HeddleSelf = Vec<T, 3>;
    HEDDLE_DETAIL_LAYOUT(x, y, z)
};

template <class T>
struct Layout<Vec<T, 4>> {
    using HeddleSelf = Vec<T, 4>;
    HEDDLE_DETAIL_LAYOUT(x, y, z, w)
};

} // namespace detail
} // namespace heddle
