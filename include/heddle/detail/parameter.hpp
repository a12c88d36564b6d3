#pragma once

#include <heddle/array.hpp>
#include <heddle/buffer.hpp>

/// For each kind of parameter: its shape, the object that the lambda gets, and how a launch's
/// argument is checked and packed.
namespace heddle::detail {

/// Names an argument of a launch in an error.
struct ArgumentSite {
    const Program* program;
    size_t position;
};

template <class T, class X>
uint64_t integer_argument(X value, ArgumentSite site) {
    const auto bits = static_cast<uint64_t>(+value);
    if constexpr (!std::is_same_v<T, X>) {
        check_argument_fits(site.program, site.position, code_of<T>(), bits,
                            detail::is_negative(value));
    }
    return bits & (UINT64_MAX >> (64 - 8 * sizeof(T)));
}

template <class P>
struct Parameter {
    static_assert(never<P>, "after Item, a kernel's parameters are Val<T>, In<T>, Out<T>, InOut<T> "
                            "or Shared<T>; write Val<float> for float");
};

template <class T>
struct Parameter<Val<T>> {
    static constexpr size_t width = leaf_count<T>;
    static constexpr ParameterShape shape{ParameterShape::Kind::value, 0, leaves_of<T>.data(),
                                          width};

    static Val<T> stage(const Id* ids, size_t /*position*/) { return Val<T>(Origin{ids}); }

    template <class X>
    static void pack(const X& value, Argument* out, [[maybe_unused]] ArgumentSite site) {
        if constexpr (std::is_same_v<T, X>) {
            for (const Leaf leaf : leaves_of<T>) (out++)->bits = bits_at(&value, leaf);
        } else if constexpr (!ScalarType<T> || !ScalarType<X>) {
            static_assert(never<X>, "wrong argument type: a Val<T> parameter takes a host T");
        } else if constexpr (std::is_integral_v<T> && IntegerType<X>) {
            out->bits = detail::integer_argument<T>(value, site);
        } else {
            static_assert(std::is_floating_point_v<T> &&
                              (IntegerType<X> || std::is_same_v<X, float>),
                          "wrong argument type: a Val<T> parameter takes a host T; write 2.0f for "
                          "a Val<float>, or convert with static_cast<T>(value)");
            if constexpr (IntegerType<X>) {
                const TypeCode from = detail::is_negative(value) ? TypeCode::i64 : TypeCode::u64;
                out->bits = real_argument(code_of<T>(), from, static_cast<uint64_t>(+value));
            } else {
                out->bits =
                    real_argument(code_of<T>(), TypeCode::f32, bits_at(&value, {TypeCode::f32}));
            }
        }
    }
};

template <class P, class T, ParameterShape::Kind Kind>
struct ArrayParameter {
    static constexpr size_t width = 1;
    static constexpr ParameterShape shape{Kind, sizeof(T), nullptr, 0};

    static P stage(const Id* ids, size_t position) {
        return P(ArrayHandle{*ids, static_cast<ArrayName>(position)});
    }

    template <class X>
    static void pack(const X& value, Argument* out, [[maybe_unused]] ArgumentSite site) {
        if constexpr (Kind == ParameterShape::Kind::shared) {
            static_assert(std::is_integral_v<X>, "wrong argument type: a Shared<T> parameter takes "
                                                 "its number of elements");
            if constexpr (std::is_integral_v<X>) {
                out->bits = detail::integer_argument<int64_t>(value, site);
            }
        } else if constexpr (std::is_same_v<X, Buffer<T>> || std::is_same_v<X, Pinned<T>>) {
            out->buffer = &detail::view_of<T>(value);
        } else {
            static_assert(never<X>, "wrong argument type: an In<T>, Out<T> or InOut<T> parameter "
                                    "takes a Buffer<T> of the same T, as made by dev.upload(data)");
        }
    }
};

template <class T>
struct Parameter<In<T>> : ArrayParameter<In<T>, T, ParameterShape::Kind::in> {};
template <class T>
struct Parameter<Out<T>> : ArrayParameter<Out<T>, T, ParameterShape::Kind::out> {};
template <class T>
struct Parameter<InOut<T>> : ArrayParameter<InOut<T>, T, ParameterShape::Kind::in_out> {};
template <class T>
struct Parameter<Shared<T>> : ArrayParameter<Shared<T>, T, ParameterShape::Kind::shared> {};

/// Where each parameter starts among the flattened ones; the last entry is their number.
template <class... P>
inline constexpr auto parameter_starts = [] {
    std::array<size_t, sizeof...(P) + 1> starts{0, Parameter<P>::width...};
    for (size_t k = 1; k < starts.size(); ++k) starts[k] += starts[k - 1];
    return starts;
}();

} // namespace heddle::detail
