// The only file that knows the back ends by name.

#include "backend/check/backend.hpp"
#include "runtime/device.hpp"
#include "runtime/process_lock.hpp"

#if HEDDLE_WITH_CPU
#include "backend/cpu/backend.hpp"
#endif

#include <cstdlib>
#include <fmt/ranges.h>

namespace heddle {
namespace {

#if HEDDLE_WITH_CPU
/// Each handle has the settings of its own opening, and all of them work in the host's memory.
Device open_cpu() {
    static const char host_memory = 0;
    return runtime::make_device(cpu::open(), &host_memory);
}
#endif

/// A device with its own memory is opened once for as long as it is in use, so that every handle
/// reaches the same buffers.
Device open_check() {
    struct Opened {
        std::weak_ptr<detail::DeviceState> state;
        uint64_t generation = 0;
    };
    static constinit Opened* opened = nullptr; // Never destroyed: static destructors may call this.

    const std::lock_guard lock(runtime::process_mutex(runtime::Guarded::open_devices));
    if (opened == nullptr) opened = new Opened;
    if (opened->generation == runtime::fork_generation()) {
        if (auto state = opened->state.lock()) return detail::DeviceState::handle(std::move(state));
    }
    Device device = runtime::make_device(check::open());
    *opened = {detail::DeviceState::of(device), runtime::fork_generation()};
    return device;
}

struct Kind {
    std::string_view name;
    bool numbered;    ///< It is also written name:N.
    Device (*open)(); ///< Null if this build lacks the back end.
};

constexpr Kind kinds[] = {
#if HEDDLE_WITH_CPU
    {"cpu", false, open_cpu},
#else
    {"cpu", false, nullptr},
#endif
    {"check", false, open_check},
    {"cuda", true, nullptr},
    {"opencl", true, nullptr},
};

bool is_called(const Kind& kind, std::string_view name) {
    if (!name.starts_with(kind.name)) return false;
    name.remove_prefix(kind.name.size());
    return name.empty() || (kind.numbered && name.size() > 1 && name.front() == ':' &&
                            name.find_first_not_of("0123456789", 1) == std::string_view::npos);
}

std::string present_devices() {
    std::vector<std::string_view> names;
    for (const Kind& kind : kinds) {
        if (kind.open != nullptr) names.push_back(kind.name);
    }
    return fmt::format("the devices present are: {}", fmt::join(names, ", "));
}

/// `origin` starts each message.
Device open_named(std::string_view name, std::string_view origin) {
    for (const Kind& kind : kinds) {
        if (!is_called(kind, name)) continue;
        if (kind.open != nullptr) return kind.open();
        throw DeviceError(fmt::format("{}device {:?} is missing, as this build of Heddle has no {} "
                                      "back end; {}",
                                      origin, name, kind.name, present_devices()));
    }
    throw UsageError(
        fmt::format("{}{:?} is not the name of a device; {}", origin, name, present_devices()));
}

} // namespace

Device Device::open(std::string_view name) {
    return open_named(name, "");
}

Device Device::best() {
    const char* chosen = std::getenv("HEDDLE_DEVICE");
    if (chosen != nullptr && *chosen != '\0') return open_named(chosen, "HEDDLE_DEVICE: ");
    return open("cpu");
}

std::vector<DeviceListing> Device::list() {
    std::vector<DeviceListing> listings;
    for (const Kind& kind : kinds) {
        if (kind.open == nullptr) continue;
        try {
            const Device device = kind.open();
            listings.push_back({device.name(), device.description(), true});
        } catch (const Error& error) {
            listings.push_back({std::string(kind.name), error.what(), false});
        }
    }
    return listings;
}

} // namespace heddle
