#pragma once

#include <heddle/heddle.hpp>

#include <gmock/gmock.h>
#include <gtest/gtest.h>

/// Runs each test of a suite on every device that needs no driver.
class OnDevice : public testing::TestWithParam<const char*> {
protected:
    heddle::Device dev = heddle::Device::open(GetParam());

    template <class T>
    heddle::Buffer<T> upload(const std::vector<T>& elements) const {
        return dev.upload(elements);
    }

    /// What a kernel leaves in its last parameter, which starts as `count` zeros.
    template <class T, class Signature, class... Args>
    std::vector<T> output(const heddle::Kernel<Signature>& kernel, const heddle::Range& range,
                          int count, const Args&... arguments) const {
        const heddle::Buffer<T> out = dev.zeros<T>(count);
        dev.run(kernel, range, arguments..., out);
        return out.download();
    }
};

#if HEDDLE_WITH_CPU
#define ON_EVERY_DEVICE(Suite) ON_DEVICES(Suite, "check", "cpu")
#else
#define ON_EVERY_DEVICE(Suite) ON_DEVICES(Suite, "check")
#endif

#define ON_DEVICES(Suite, ...)                                                                     \
    using Suite = OnDevice;                                                                        \
    INSTANTIATE_TEST_SUITE_P(, Suite, testing::Values(__VA_ARGS__),                                \
                             [](const auto& test) { return std::string(test.param); })

/// The message of the E that `action` throws.
template <class E, class Action>
std::string message_of(const Action& action) {
    try {
        action();
    } catch (const E& error) {
        return error.what();
    }
    return "nothing was thrown";
}

/// How an error names this line of the calling file.
inline std::string at_line(int line, const char* file = __builtin_FILE()) {
    return std::string(file) + ":" + std::to_string(line) + ":";
}
