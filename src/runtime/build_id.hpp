#pragma once

#include <string_view>

namespace heddle::runtime {

/// The GNU build id of the library or program that holds this code, as bytes. Empty if it was
/// linked without one.
std::string_view build_id();

} // namespace heddle::runtime
