#pragma once

#include <heddle/buffer.hpp>

#include <span>

namespace heddle::detail {

/// One side of a copy: a buffer, a pinned array, or else `count` elements at `host`.
struct Place {
    const View* view = nullptr;
    void* host = nullptr;
    int64_t count = 0;
};

/// A copy as it was written.
struct Transfer {
    Place source;
    Place target;
    size_t element_size = 1;
    const Strided* shape = nullptr; ///< Null for all elements.
};

template <class Elements>
concept HostRange = requires(Elements& elements) { std::span(elements); };

/// With its const, if the range has one.
template <HostRange Elements>
using HostElement = typename decltype(std::span(std::declval<Elements&>()))::element_type;

template <class T>
struct TypedPlace : Place {
    using Element = T;
};

template <class Elements>
auto place_of(Elements& elements) {
    if constexpr (requires { detail::view_of(elements); }) {
        return TypedPlace<typename Elements::value_type>{{&detail::view_of(elements)}};
    } else {
        static_assert(HostRange<Elements>, "each side of a copy must be a Buffer, a Pinned or a "
                                           "contiguous range, such as a std::vector or std::span");
        const std::span span(elements);
        return TypedPlace<HostElement<Elements>>{
            {nullptr, const_cast<std::remove_const_t<HostElement<Elements>>*>(span.data()),
             static_cast<int64_t>(span.size())}};
    }
}

template <class Source, class Target>
Transfer transfer_of(Source& source, Target& target, const Strided* shape) {
    const auto from = detail::place_of(source);
    const auto to = detail::place_of(target);
    using Element = typename decltype(to)::Element;
    static_assert(!std::is_const_v<Element>,
                  "the target of a copy is const; the order is copy(source, target)");
    static_assert(std::is_same_v<const typename decltype(from)::Element, const Element>,
                  "both sides of a copy must have one element type; convert in a kernel");
    return {from, to, sizeof(Element), shape};
}

} // namespace heddle::detail
