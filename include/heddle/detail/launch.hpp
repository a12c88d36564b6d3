#pragma once

#include <cstdint>
#include <memory>

/// Where the typed C++ API meets the untyped runtime.
namespace heddle::detail {

class Program; ///< A recorded kernel, or the error that its recording ended with.
class Storage; ///< An allocation on a device.

/// A run of elements in an allocation. An empty handle has no storage.
struct View {
    std::shared_ptr<Storage> storage;
    int64_t byte_offset = 0;
    int64_t count = 0;
};

/// The value of one parameter of a kernel. A struct is passed as its scalar fields.
struct Argument {
    const View* buffer = nullptr; ///< For a buffer.
    uint64_t bits = 0; ///< A scalar's bits, zero-extended, or the element count of a shared array.
};

} // namespace heddle::detail
