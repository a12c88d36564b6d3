// Groups, shared memory and barriers: each group computes one tile of c = a * b, and its items
// fetch the tiles of a and b together.
#include <cstdio>
#include <heddle/heddle.hpp>
#include <random>
#include <vector>

using namespace heddle;

constexpr int tile = 16;

void multiply(Item it, In<float> a, In<float> b, Out<float> c) {
    Shared<float, tile * tile> a_tile, b_tile;
    Val<int64_t> n = it.extent(0), row = it.index(0), col = it.index(1);
    Val<int64_t> y = it.local(0), x = it.local(1);

    Var<float> sum = 0.0f;
    for (auto start : range(0, n, tile)) {
        a_tile[y * tile + x] = a[row * n + start + x];
        b_tile[y * tile + x] = b[(start + y) * n + col];
        it.barrier();
        // A plain C++ loop runs while the kernel is recorded, so this one is unrolled.
        for (int k = 0; k < tile; ++k) sum += a_tile[y * tile + k] * b_tile[k * tile + x];
        it.barrier();
    }
    c[row * n + col] = sum;
}

int main() {
    const int n = 16 * tile;
    std::mt19937 random(1);
    std::uniform_real_distribution<float> draw(-1, 1);
    std::vector<float> a(n * n), b(n * n);
    for (float& value : a) value = draw(random);
    for (float& value : b) value = draw(random);

    Device dev = Device::best();
    Buffer<float> c = dev.allocate<float>(n * n);
    dev.run(Kernel{"matmul", multiply}, Range{n, n}.groups(tile, tile), dev.upload(a),
            dev.upload(b), c);

    // Heddle neither fuses nor reorders, so even the last bits agree.
    std::vector<float> expected(n * n);
    for (int row = 0; row < n; ++row)
        for (int col = 0; col < n; ++col)
            for (int k = 0; k < n; ++k) expected[row * n + col] += a[row * n + k] * b[k * n + col];
    const bool same = c.download() == expected;
    std::printf("matmul on %s %s a plain loop\n", dev.name().c_str(),
                same ? "matches" : "DIFFERS from");
    return same ? 0 : 1;
}
