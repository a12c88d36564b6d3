#pragma once

#include "backend/check/backend.hpp"

#include <gmock/gmock.h>

#include <vector>

namespace heddle::test {

/// Makes a kernel of IR text in which line N of `body`, not counting a leading newline, is at
/// "k:N". It sees the i32 buffers %a (argument 0) and %b (argument 1), the i64 values %i (index 0),
/// %0, %1 and %2, the i32 values %zero, %one and %me (the index), and the addresses %ai and %bi of
/// the item's own elements. `functions` follow the kernel.
ir::Module kernel_of(const std::string& body, const std::string& functions = "");

/// A `check` device with two buffers of 8 i32 values: %a holds 0 to 7, and %b is unwritten.
class Check : public testing::Test {
protected:
    Check();

    /// Returns the message of the fault, or "ok".
    std::string run(const ir::Module& module);
    std::string run(const std::string& body) { return run(kernel_of(body)); }

    static std::vector<int32_t> contents(const runtime::Memory& memory);

    std::shared_ptr<runtime::Backend> device = check::open();
    std::unique_ptr<runtime::Memory> a = device->allocate(32, runtime::Contents::unwritten);
    std::unique_ptr<runtime::Memory> b = device->allocate(32, runtime::Contents::unwritten);
    std::vector<runtime::Argument> arguments{{.memory = a.get(), .count = 8},
                                             {.memory = b.get(), .count = 8}};
    runtime::Launch launch{.extent = {8, 1, 1}, .arguments = arguments};
};

template <class... Parts>
auto says(const Parts&... parts) {
    return testing::AllOf(testing::HasSubstr(parts)...);
}

} // namespace heddle::test
