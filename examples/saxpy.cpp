// The smallest kernel: y = a * x + y, one item an element.
#include <cstdio>
#include <heddle/heddle.hpp>
#include <numeric>
#include <vector>

using namespace heddle;

const Kernel saxpy{"saxpy", [](Item it, Val<float> a, In<float> x, InOut<float> y) {
    Val<int64_t> i = it.index();
    y[i] = a * x[i] + y[i];
}};

int main() {
    const int n = 1'000'000;
    std::vector<float> host_x(n), host_y(n, 1.0f);
    std::iota(host_x.begin(), host_x.end(), 0.0f);

    Device dev = Device::best();
    Buffer<float> x = dev.upload(host_x);
    Buffer<float> y = dev.upload(host_y);
    dev.run(saxpy, Range{n}, 2.0f, x, y);

    for (int i = 0; i < n; ++i) host_y[i] = 2.0f * host_x[i] + host_y[i];
    const bool same = y.download() == host_y;
    std::printf("saxpy on %s %s a plain loop\n", dev.name().c_str(),
                same ? "matches" : "DIFFERS from");
    return same ? 0 : 1;
}
