#pragma once

#include <algorithm>
#include <heddle/heddle.hpp>
#include <vector>

namespace bench {

/// Memory from Heddle's allocator that every contender works on, so that none has better pages or
/// a better alignment than another. Copies share it.
template <class T>
class Array {
public:
    /// `count` zeros.
    Array(const heddle::Device& device, std::size_t count)
        : host_(device.pinned<T>(count)), buffer_(device.wrap(host_.data(), count)) {}

    Array(const heddle::Device& device, const std::vector<T>& values)
        : Array(device, values.size()) {
        std::copy(values.begin(), values.end(), data());
    }

    [[nodiscard]] T* data() const { return host_.data(); }
    [[nodiscard]] std::size_t bytes() const { return host_.size() * sizeof(T); }
    [[nodiscard]] const heddle::Buffer<T>& buffer() const { return buffer_; }

private:
    heddle::Pinned<T> host_;
    heddle::Buffer<T> buffer_;
};

} // namespace bench
