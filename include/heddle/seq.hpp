#pragma once

#include <heddle/buffer.hpp>
#include <heddle/detail/chain.hpp>
#include <heddle/val.hpp>

namespace heddle {

template <class... T>
class Seq;

namespace detail {

template <class... T, class F, size_t... K>
auto call_with(F& function, const Id* ids, std::index_sequence<K...> /*positions*/) {
    constexpr auto starts = [] {
        std::array<size_t, sizeof...(T) + 1> sums{0, leaf_count<T>...};
        for (size_t k = 1; k < sums.size(); ++k) sums[k] += sums[k - 1];
        return sums;
    }();
    return function(Val<T>(Origin{ids + starts[K]})...);
}

/// `function` takes a Val of each T, and gives a staged or a host R.
template <class R, class... T, class F>
Lambda lambda_of(F& function) {
    const auto call = [](void* context, const Id* parameters, Id* result) {
        const auto value = detail::call_with<T...>(*static_cast<F*>(context), parameters,
                                                   std::index_sequence_for<T...>{});
        detail::flatten_into<R>(detail::as_staged(value, latest_site), result);
    };
    return {call, &function, leaf_count<R>};
}

} // namespace detail

/// A result that is computed each time that it is asked for.
template <class T>
class Lazy {
public:
    /// An empty handle.
    Lazy() = default;
    explicit operator bool() const { return reduction_ != nullptr; }

    /// Waits for queued work that writes the buffers, and computes the result from what they hold.
    [[nodiscard]] T get() const {
        T result{};
        detail::evaluate(reduction_.get(), &result);
        return result;
    }

private:
    template <class...>
    friend class Seq;

    explicit Lazy(std::shared_ptr<const detail::Reduction> reduction)
        : reduction_(std::move(reduction)) {}

    std::shared_ptr<const detail::Reduction> reduction_;
};

/// A lazy sequence on a device. A Seq of several types is a `zip`.
template <class... T>
class Seq {
public:
    /// An empty handle.
    Seq() = default;
    explicit Seq(detail::ChainHandle chain) : chain_(std::move(chain)) {}
    explicit operator bool() const { return chain_ != nullptr; }

    /// The sequence of `function(element)`. The function runs once, now, to record itself. An error
    /// in that is kept, and thrown by `get`.
    template <class F>
    [[nodiscard]] auto map(F function, detail::Site site = detail::Site()) const {
        static_assert(std::is_invocable_v<F&, Val<T>...>,
                      "map takes a lambda with one Val<T> for each sequence, as in "
                      "zip(s, t).map([](Val<float> a, Val<float> b) { return a * b; })");
        using Result = std::invoke_result_t<F&, Val<T>...>;
        static_assert(!std::is_void_v<Result>, "the lambda of a map returns the new element");
        using R = detail::PlainType<Result>;
        return Seq<R>(detail::chain_map(chain_, detail::lambda_of<R, T...>(function), site));
    }

    /// The sum of numbers or Vecs, or 0 if there are none. It has the type of `a + b`, so bools and
    /// 8- and 16-bit integers give an int.
    [[nodiscard]] auto sum(detail::Site site = detail::Site()) const {
        static_assert(sizeof...(T) == 1, "a zip has no sum; map it to one value first");
        static_assert((detail::ArithmeticType<T> && ...),
                      "sum adds numbers or Vecs; map a struct to one of them first");
        return sum_of<T...>(site);
    }

    /// The same sequence. Every result that is computed from it has these options, from its buffers
    /// to its last step.
    [[nodiscard]] Seq with(KernelOptions options) const {
        return Seq(detail::chain_with(chain_, options));
    }

    [[nodiscard]] const detail::ChainHandle& heddle_chain() const { return chain_; }

private:
    template <class Element, class R = detail::Promoted<Element>>
    [[nodiscard]] Lazy<R> sum_of(detail::Site site) const {
        const Seq<R> terms = map([](const Val<Element>& term) { return Val<R>(term); }, site);
        auto add = [](const Val<R>& a, const Val<R>& b) { return a + b; };
        const R zero{};
        return Lazy<R>(detail::chain_reduce(terms.heddle_chain(), "sum", &zero, sizeof(R),
                                            detail::leaves_of<R>, detail::lambda_of<R, R, R>(add),
                                            site));
    }

    detail::ChainHandle chain_;
};

/// The elements of a buffer, as they are each time that a result is computed.
template <class T>
[[nodiscard]] Seq<T> seq(const Buffer<T>& buffer, detail::Site site = detail::Site()) {
    return Seq<T>(detail::chain_of(detail::view_of(buffer), sizeof(T), detail::leaves_of<T>, site));
}

namespace detail {

template <class T>
Seq<T> as_seq(const Buffer<T>& buffer) {
    return heddle::seq(buffer, latest_site);
}

template <class... T>
Seq<T...> as_seq(const Seq<T...>& sequence) {
    return sequence;
}

template <class... S>
struct Joined;
template <class... T>
struct Joined<Seq<T...>> : std::type_identity<Seq<T...>> {};
template <class... T, class... U, class... Rest>
struct Joined<Seq<T...>, Seq<U...>, Rest...> : Joined<Seq<T..., U...>, Rest...> {};

template <class S>
concept Zippable = requires(const S& sequence) { detail::as_seq(sequence); };

} // namespace detail

/// Sequences or buffers of one device and one length, side by side.
template <detail::Zippable First, detail::Zippable... Rest>
[[nodiscard]] auto zip(const First& first, const Rest&... rest) {
    using Zipped = typename detail::Joined<decltype(detail::as_seq(first)),
                                           decltype(detail::as_seq(rest))...>::type;
    return Zipped(detail::chain_zip(
        {detail::as_seq(first).heddle_chain(), detail::as_seq(rest).heddle_chain()...}));
}

} // namespace heddle
