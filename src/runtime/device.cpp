#include "runtime/device.hpp"

#include "runtime/validate_launch.hpp"

#include <algorithm>

namespace heddle::runtime {

Device make_device(std::shared_ptr<Backend> backend, const void* memory_space) {
    return detail::DeviceState::handle(
        std::make_shared<detail::DeviceState>(std::move(backend), memory_space));
}

const DeviceInfo& info_of(const Device& device) {
    return detail::DeviceState::of(device)->info;
}

bool same_device(const Device& first, const Device& second) {
    return detail::DeviceState::of(first)->memory_space ==
           detail::DeviceState::of(second)->memory_space;
}

} // namespace heddle::runtime

namespace heddle::detail {

DeviceState::DeviceState(std::shared_ptr<runtime::Backend> opened, const void* space)
    : backend(std::move(opened)), info(backend->info()),
      memory_space(space != nullptr ? space : this) {}

DeviceState::~DeviceState() {
    Program::forget(*this);
}

const std::shared_ptr<DeviceState>& DeviceState::of(const Device& device) {
    if (!device.state_) {
        throw UsageError("this Device is an empty handle; assign it Device::open(name) or "
                         "Device::best()");
    }
    return device.state_;
}

Device DeviceState::handle(std::shared_ptr<DeviceState> state) {
    Device device;
    device.state_ = std::move(state);
    return device;
}

void run(const Device& device, const std::shared_ptr<Program>& program, const Range& range,
         std::span<const Argument> arguments) {
    DeviceState& state = *DeviceState::of(device);
    // A launch of up to 128 values allocates nothing.
    alignas(runtime::Argument) std::array<std::byte, 128 * sizeof(runtime::Argument)> stack;
    std::pmr::monotonic_buffer_resource arena(stack.data(), stack.size());
    std::pmr::vector<runtime::Argument> resolved(&arena);
    const auto launch = runtime::validate_launch(state, program.get(), range, arguments, resolved);
    if (!launch) return;

    runtime::Executable& executable = program->executable(state);
    const bool quiet = std::all_of(arguments.begin(), arguments.end(), [](const Argument& given) {
        return given.buffer == nullptr || runtime::is_quiet(*given.buffer->storage);
    });
    if (!quiet) runtime::wait_for_conflicts(runtime::uses_of(program->module(), arguments));
    executable.run(*launch);
}

std::string explain(const Device& device, const std::shared_ptr<Program>& program,
                    const Range* range, std::span<const Argument> arguments) {
    DeviceState& state = *DeviceState::of(device);
    runtime::module_of(program.get());
    if (range == nullptr) return program->executable(state).explain(nullptr);

    std::pmr::vector<runtime::Argument> resolved;
    const auto launch = runtime::validate_launch(state, program.get(), *range, arguments, resolved);
    if (!launch) return "kernel \"" + program->name() + "\": the range is empty, so nothing runs\n";
    return program->executable(state).explain(&*launch);
}

} // namespace heddle::detail

namespace heddle {

const std::string& Device::name() const {
    return runtime::info_of(*this).name;
}

const std::string& Device::description() const {
    return runtime::info_of(*this).description;
}

Buffer<bool> Device::upload(const std::vector<bool>& elements) const {
    const std::vector<uint8_t> bytes(elements.begin(), elements.end());
    return detail::handle_of<Buffer<bool>>(detail::view_of(upload(bytes)));
}

} // namespace heddle
