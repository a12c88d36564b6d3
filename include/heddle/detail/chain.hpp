#pragma once

#include <heddle/detail/record.hpp>

#include <span>

/// The untyped calls behind Seq. Compiled programs hold these layouts.
namespace heddle::detail {

struct Chain;     ///< A sequence, and those that it is computed from.
struct Reduction; ///< A result of a chain, ready to be evaluated.

/// Null for an empty handle, which each of the calls below refuses.
using ChainHandle = std::shared_ptr<const Chain>;

/// A user's lambda, from the scalars of its parameters to the `result_count` of its result.
struct Lambda {
    void (*call)(void* context, const Id* parameters, Id* result);
    void* context;
    size_t result_count;
};

HEDDLE_API ChainHandle chain_of(const View& buffer, size_t element_size,
                                std::span<const Leaf> leaves, Site site);
HEDDLE_API ChainHandle chain_zip(std::initializer_list<ChainHandle> chains);
HEDDLE_API ChainHandle chain_with(const ChainHandle& chain, KernelOptions options);
HEDDLE_API ChainHandle chain_map(const ChainHandle& chain, Lambda lambda, Site site);

/// The elements, `identity` and the result are objects of `size` bytes with these leaves.
HEDDLE_API std::shared_ptr<const Reduction>
chain_reduce(const ChainHandle& chain, std::string_view name, const void* identity, size_t size,
             std::span<const Leaf> leaves, Lambda combine, Site site);
HEDDLE_API void evaluate(const Reduction* reduction, void* result);

} // namespace heddle::detail
