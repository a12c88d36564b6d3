#include "runtime/copy.hpp"

#include "runtime/host_memory.hpp"

#include <fmt/format.h>

namespace heddle::runtime {
namespace {

using detail::Storage;

[[noreturn]] void refuse(const std::string& cause) {
    throw UsageError("copy: " + cause);
}

bool is_buffer(const Copy::Side& side) {
    return side.view.storage && side.view.storage->kind != Storage::Kind::pinned;
}

int64_t count_of(const detail::Place& place) {
    return place.view != nullptr ? place.view->count : place.count;
}

Copy::Side take_side(const detail::DeviceState& device, const detail::Place& place,
                     std::string_view role) {
    if (place.view == nullptr) return {{}, place.host};
    const Storage* storage = place.view->storage.get();
    if (storage == nullptr) {
        refuse(fmt::format("the {} is an empty handle; assign it one that a Device made", role));
    }
    if (storage->kind == Storage::Kind::pinned) {
        return {*place.view, detail::host_address(*place.view)};
    }
    if (storage->device->memory_space != device.memory_space) {
        refuse(fmt::format("the {} {}", role, describe_foreign(*storage, device)));
    }
    return {*place.view};
}

/// The elements from the start of the first row to the end of the last.
int64_t reach_of(const Strided& shape, detail::Integer pitch, const detail::Place& place,
                 std::string_view role) {
    if (shape.rows.value < 0 || shape.width.value < 0 || pitch.value < shape.width.value) {
        refuse(fmt::format("{} rows of {} elements, {} apart in the {}, are impossible; no size "
                           "may be negative, nor a pitch less than the width",
                           to_string(shape.rows), to_string(shape.width), to_string(pitch), role));
    }
    if (shape.rows.value == 0 || shape.width.value == 0) return 0;
    int64_t last_row = 0;
    if (__builtin_mul_overflow(shape.rows.value - 1, pitch.value, &last_row) ||
        last_row > count_of(place) - shape.width.value) {
        refuse(fmt::format("{} rows of {} elements, {} apart, do not fit in the {}, which has {}",
                           shape.rows.value, shape.width.value, pitch.value, role,
                           count_of(place)));
    }
    return last_row + shape.width.value;
}

Use use_of(const Copy::Side& side, bool writes) {
    if (side.view.storage) return runtime::use_of(side.view, side.bytes, writes);
    const auto begin = reinterpret_cast<uintptr_t>(side.host);
    return {nullptr, true, begin, begin + side.bytes, writes};
}

bool is_quiet(const Copy::Side& side) {
    return side.view.storage ? runtime::is_quiet(*side.view.storage) : no_work_by_address();
}

void copy_now(const detail::DeviceState& device, const detail::Transfer& transfer) {
    const Copy copy = validate_copy(device, transfer);
    if (!is_quiet(copy.source) || !is_quiet(copy.target)) wait_for_conflicts(uses_of(copy));
    perform(copy);
}

} // namespace

Copy validate_copy(const detail::DeviceState& device, const detail::Transfer& transfer) {
    Copy copy{take_side(device, transfer.source, "source"),
              take_side(device, transfer.target, "target"),
              {}};
    if (!is_buffer(copy.source) && !is_buffer(copy.target)) {
        refuse("neither side is a Buffer; use std::copy between host arrays");
    }
    const int64_t count = count_of(transfer.source);
    if (transfer.shape == nullptr && count != count_of(transfer.target)) {
        refuse(fmt::format("the source has {} elements and the target has {}; slice the longer one",
                           count, count_of(transfer.target)));
    }
    const Strided shape =
        transfer.shape != nullptr ? *transfer.shape : Strided{1, count, count, count};
    const auto size = static_cast<int64_t>(transfer.element_size);
    copy.source.bytes = size * reach_of(shape, shape.source_pitch, transfer.source, "source");
    copy.target.bytes = size * reach_of(shape, shape.target_pitch, transfer.target, "target");
    if (copy.source.bytes == 0) return copy;

    const int64_t all_bytes = size * shape.width.value * shape.rows.value;
    if (copy.source.bytes == all_bytes && copy.target.bytes == all_bytes) {
        copy.shape = {all_bytes, 1, all_bytes, all_bytes};
    } else {
        copy.shape = {size * shape.width.value, shape.rows.value, size * shape.source_pitch.value,
                      size * shape.target_pitch.value};
    }
    return copy;
}

void stage_source(Copy& copy) {
    if (copy.source.view.storage || copy.source.bytes == 0) return;
    // An earlier queued copy may still be filling it.
    if (!is_quiet(copy.source)) wait_for_conflicts(std::array{use_of(copy.source, false)});
    CopyShape& shape = copy.shape;
    copy.staged = allocate_host_memory(shape.rows * shape.row_bytes, Contents::unwritten);
    copy.staged->write(0, copy.source.host,
                       {shape.row_bytes, shape.rows, shape.source_pitch, shape.row_bytes});
    shape.source_pitch = shape.row_bytes;
    // NOLINTNEXTLINE(performance-no-int-to-ptr): a host allocation's address is its pointer.
    copy.source.host = reinterpret_cast<void*>(copy.staged->address());
}

std::vector<Use> uses_of(const Copy& copy) {
    std::vector<Use> uses{use_of(copy.target, true)};
    if (!copy.staged) uses.push_back(use_of(copy.source, false));
    return uses;
}

void perform(const Copy& copy) {
    if (copy.source.bytes == 0) return;
    const detail::View& source = copy.source.view;
    const detail::View& target = copy.target.view;
    if (!is_buffer(copy.source)) {
        target.storage->memory->write(target.byte_offset, copy.source.host, copy.shape);
    } else if (!is_buffer(copy.target)) {
        source.storage->memory->read(source.byte_offset, copy.target.host, copy.shape);
    } else {
        target.storage->memory->copy(target.byte_offset, *source.storage->memory,
                                     source.byte_offset, copy.shape);
    }
}

} // namespace heddle::runtime

namespace heddle::detail {

void copy(const Device& device, const Transfer& transfer) {
    runtime::copy_now(*DeviceState::of(device), transfer);
}

void download(const View& view, void* target, size_t element_size) {
    runtime::copy_now(*runtime::storage_of(view).device,
                      {{&view}, {nullptr, target, view.count}, element_size});
}

} // namespace heddle::detail
