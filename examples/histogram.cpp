// Atomics: many items add to the same few counters.
#include <cstdio>
#include <heddle/heddle.hpp>
#include <random>
#include <vector>

using namespace heddle;

const Kernel histogram{"histogram", [](Item it, In<uint8_t> bytes, InOut<int> counts) {
    atomic_add(counts[bytes[it.index()]], 1);
}};

int main() {
    std::mt19937 random(1);
    std::vector<uint8_t> bytes(1'000'000);
    for (uint8_t& byte : bytes) byte = random() % 128 + random() % 128;

    Device dev = Device::best();
    Buffer<int> counts = dev.zeros<int>(256);
    dev.run(histogram, Range{bytes.size()}, dev.upload(bytes), counts);

    std::vector<int> expected(256);
    for (uint8_t byte : bytes) ++expected[byte];
    const bool same = counts.download() == expected;
    std::printf("histogram on %s %s a plain loop\n", dev.name().c_str(),
                same ? "matches" : "DIFFERS from");
    return same ? 0 : 1;
}
