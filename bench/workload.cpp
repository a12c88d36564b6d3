#include "workload.hpp"

#include <algorithm>
#include <cmath>
#include <random>

namespace bench {
namespace {

template <class Distribution>
auto draw(std::size_t count, Distribution distribution, unsigned seed) {
    std::mt19937 generator(seed);
    std::vector<typename Distribution::result_type> values(count);
    for (auto& value : values) value = distribution(generator);
    return values;
}

} // namespace

int scaled(int extent, double scale, int rank) {
    // Even the smallest stencil has an interior.
    return std::max(3, static_cast<int>(std::lround(extent * std::pow(scale, 1.0 / rank))));
}

std::vector<float> random_floats(std::size_t count, float low, float high, unsigned seed) {
    return draw(count, std::uniform_real_distribution(low, high), seed);
}

std::vector<int> random_integers(std::size_t count, int low, int high, unsigned seed) {
    return draw(count, std::uniform_int_distribution(low, high - 1), seed);
}

} // namespace bench
