#include <heddle/heddle.hpp>

using namespace heddle;

// Succeeds if a kernel runs, and if the library's exceptions can be caught by type out here.
int main() {
    const Kernel square{
        "square", [](Item it, Out<int64_t> out) { out[it.index()] = it.index() * it.index(); }};
    const Device dev = Device::best();
    const Buffer<int64_t> out = dev.zeros<int64_t>(4);
    dev.run(square, Range{4}, out);
    if (out.download() != std::vector<int64_t>{0, 1, 4, 9}) return 1;
    try {
        dev.run(square, Range{5}, out);
    } catch (const Fault&) {
        return 0;
    }
    return 2;
}
