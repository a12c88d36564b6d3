#pragma once

#include "runtime/fault.hpp"

#include <cstddef>
#include <unordered_map>

namespace heddle::check {

/// A value in a register. One that comes from unwritten memory is no fault until something depends
/// on it; until then it holds, in place of a value, the offset and area that it was loaded from.
struct Cell {
    ir::Bits bits;
    uint32_t area;  ///< What a pointer was derived from, or Areas::none.
    uint32_t taint; ///< 0, or one more than the Site of that load, perhaps with `spare_field`.

    /// An unwritten field, as it was loaded, of a struct whose other fields were written.
    static constexpr uint32_t spare_field = 1U << 31;
};

/// The state of one work item.
struct Item {
    runtime::Extents index{};
    runtime::Extents local{};
    runtime::Extents group{};
    uint32_t step = 0; ///< The next to run.
    Cell* registers = nullptr;
    std::byte* private_bytes = nullptr;
    uint8_t* private_shapes = nullptr; ///< For each byte, what kind of store wrote it; or 0.
    std::unordered_map<int64_t, Cell> private_taints{}; ///< Stored values that have a taint.
};

/// Thrown to stop an item at a fault.
struct Stop {
    enum class Kind : uint8_t { other, unwritten, race };

    runtime::FaultReport report{};
    Kind kind = Kind::other;
    /// For an unwritten read or a race on memory that items may write, the bytes in question.
    const std::byte* first = nullptr;
    int bytes = 0;
};

} // namespace heddle::check
