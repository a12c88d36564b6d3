#pragma once

#include <cstdint>
#include <initializer_list>
#include <iterator>
#include <string_view>

namespace heddle::fuzz {

/// Names one part of a case, whatever else is cut from it.
using Key = uint64_t;

/// SplitMix64's finaliser, over two words.
constexpr Key mix(Key a, uint64_t b) {
    uint64_t x = a + ((b + 1) * 0x9e37'79b9'7f4a'7c15);
    x = (x ^ (x >> 30)) * 0xbf58'476d'1ce4'e5b9;
    x = (x ^ (x >> 27)) * 0x94d0'49bb'1331'11eb;
    return x ^ (x >> 31);
}

constexpr Key named(std::string_view name, uint64_t number = 0) {
    for (const char letter : name) number = mix(number, static_cast<unsigned char>(letter));
    return number;
}

/// Random choices that are the same with every compiler and library. Each part of a case has dice
/// of its own, so cutting one part leaves the others as they were. Never throw them in two
/// arguments of one call, whose order is open; a braced list is safe.
class Dice {
public:
    explicit Dice(Key key) : key_(key) {}

    [[nodiscard]] Key key() const { return key_; }
    uint64_t next() { return mix(key_, throws_++); }
    Dice fork() { return Dice(next()); }

    int64_t below(int64_t count) { return static_cast<int64_t>(next() % count); }
    int64_t between(int64_t low, int64_t high) { return low + below(high - low + 1); }
    bool percent(int chance) { return below(100) < chance; }

    template <class T>
    T one_of(std::initializer_list<T> choices) {
        return choices.begin()[below(std::ssize(choices))];
    }

    template <class List>
    auto& among(List& choices) {
        return choices[below(std::ssize(choices))];
    }

private:
    Key key_;
    uint64_t throws_ = 0;
};

} // namespace heddle::fuzz
