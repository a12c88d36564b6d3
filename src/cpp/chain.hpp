#pragma once

#include "ir/builder.hpp"

#include <heddle/detail/chain.hpp>
#include <heddle/device.hpp>

#include <exception>
#include <optional>

namespace heddle::detail {

/// One step of a lazy sequence. It never changes, so sequences share their earlier steps.
struct Chain {
    Device device{};
    int64_t count = 0;
    KernelOptions options{};
    std::exception_ptr error{};    ///< Of the recording of this step or an earlier one.
    std::vector<TypeCode> types{}; ///< The scalars of one element.
    int depth = 1;                 ///< More than that of each input.

    std::vector<ChainHandle> inputs{};
    /// What a step without inputs reads.
    View buffer{};
    uint32_t element_size = 0;
    /// Its kernel yields an element. It takes the scalars of the inputs, or else the buffer and the
    /// element's number. Without one, the step passes its inputs on.
    std::optional<ir::Module> code{};
};

} // namespace heddle::detail

namespace heddle::cpp {

/// The most steps that may follow each other in one sequence.
constexpr int max_chain_depth = 10'000;

/// Throws a UsageError for an empty handle.
const detail::Chain& chain_behind(const detail::ChainHandle& handle);

/// Records a lambda with parameters of these types, as code for a Chain. Gives the types of the
/// result in `result_types`. Throws a CompileError.
ir::Module record_step(const std::string& subject,
                       const std::vector<detail::TypeCode>& parameter_types, detail::Lambda lambda,
                       detail::Site site, std::vector<detail::TypeCode>& result_types);

} // namespace heddle::cpp
