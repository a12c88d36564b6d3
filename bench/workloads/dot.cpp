#include "workload.hpp"

using namespace heddle;

bench::Workload bench::dot(const Device& device, double scale) {
    const int n = scaled(1 << 25, scale);
    // Small whole numbers sum exactly in any order, so all contenders must give the same bits.
    const auto small_numbers = [n](unsigned seed) {
        const std::vector<int> values = random_integers(n, -3, 4, seed);
        return std::vector<float>(values.begin(), values.end());
    };
    const Array<float> x(device, small_numbers(1));
    const Array<float> y(device, small_numbers(2));
    const Array<float> total(device, 1);

    const auto bind = [=](const Contender& contender) -> Run {
        if (contender.peer) return contender.bind_peer("dot_product", std::array{n}, x, y, total);
        if (contender.explain) std::puts("dot is a Seq, which Device::explain does not take.");
        const Lazy<float> sum = zip(seq(x.buffer()), seq(y.buffer()))
                                    .with(contender.options)
                                    .map([](Val<float> a, Val<float> b) {
            return a * b;
        }).sum();
        return [=] { *total.data() = sum.get(); };
    };
    return {
        .size = std::to_string(n),
        .bind = bind,
        .outputs = {output<float>(total)},
        .reset = [=] { *total.data() = 0; },
    };
}
