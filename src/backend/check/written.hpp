#pragma once

#include <algorithm>
#include <atomic>
#include <cstdint>

namespace heddle::check {

/// Which bytes of some memory hold a value, at one bit a byte. A bit is set where its byte is no
/// longer as it started, so the map starts as zeros and only the pages that change become real.
/// Launches on neighbouring views share words of it, hence the atomics.
class WrittenMap {
public:
    static constexpr int64_t words_for(int64_t bytes) { return bytes / 64 + 1; }

    WrittenMap() = default;
    WrittenMap(uint64_t* zeroed_words, bool starts_written)
        : words_(zeroed_words), start_(starts_written ? ~uint64_t{0} : 0) {}

    [[nodiscard]] bool all(int64_t offset, int64_t bytes) const {
        return every_word(offset, bytes,
                          [&](Word word, uint64_t mask) { return (written(word) & mask) == mask; });
    }

    [[nodiscard]] bool none(int64_t offset, int64_t bytes) const {
        return every_word(offset, bytes,
                          [&](Word word, uint64_t mask) { return (written(word) & mask) == 0; });
    }

    void mark(int64_t offset, int64_t bytes, bool now_written) const {
        every_word(offset, bytes, [&](Word word, uint64_t mask) {
            if ((written(word) & mask) == (now_written ? mask : 0)) return true;
            if (now_written == (start_ == 0)) {
                word.fetch_or(mask, std::memory_order_relaxed);
            } else {
                word.fetch_and(~mask, std::memory_order_relaxed);
            }
            return true;
        });
    }

private:
    using Word = std::atomic_ref<uint64_t>;

    [[nodiscard]] uint64_t written(Word word) const {
        return word.load(std::memory_order_relaxed) ^ start_;
    }

    template <class Test>
    bool every_word(int64_t offset, int64_t bytes, const Test& test) const {
        while (bytes > 0) {
            const int64_t first = offset & 63;
            const int64_t count = std::min(bytes, 64 - first);
            if (!test(Word(words_[offset >> 6]), ~uint64_t{0} >> (64 - count) << first))
                return false;
            offset += count;
            bytes -= count;
        }
        return true;
    }

    uint64_t* words_ = nullptr;
    uint64_t start_ = 0;
};

} // namespace heddle::check
