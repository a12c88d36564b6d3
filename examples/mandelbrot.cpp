// A loop whose length differs from item to item. Renders a part of the Mandelbrot set to a PNG.
#include <chrono>
#include <cmath>
#include <cstdio>
#include <heddle/heddle.hpp>
#include <png.h>
#include <vector>

using namespace heddle;

constexpr int width = 1280, height = 720;
constexpr int cols = 2 * width, rows = 2 * height; // Four samples a pixel.
constexpr int limit = 600;
constexpr float step = 0.012f / cols;
constexpr float left = -0.7468f - step * width, top = 0.1102f + step * height;

// How many iterations a point takes to escape, with a fraction that smooths the colours, or 0.
void escape(Item it, Out<float> times) {
    Val<int64_t> row = it.index(0), col = it.index(1);
    Val<float> cx = left + step * cast<float>(col), cy = top - step * cast<float>(row);
    Var<float> x = 0.0f, y = 0.0f;
    Var<int> count = 0;
    loop_while([&] { return count < limit && x * x + y * y < 256.0f; }, [&] {
        Val<float> next_x = x * x - y * y + cx;
        y = 2.0f * x * y + cy;
        x = next_x;
        count += 1;
    });
    Val<float> time = cast<float>(count) - log2(log2(x * x + y * y));
    times[row * cols + col] = select(count < limit, time, 0.0f);
}

float plain_escape(int row, int col) {
    const float cx = left + step * col, cy = top - step * row;
    float x = 0, y = 0;
    int count = 0;
    for (; count < limit && x * x + y * y < 256; ++count) {
        const float next_x = x * x - y * y + cx;
        y = 2 * x * y + cy;
        x = next_x;
    }
    return count < limit ? count - std::log2(std::log2(x * x + y * y)) : 0;
}

void shade(Item it, In<float> times, Out<uint8_t> pixels) {
    Val<int64_t> row = it.index(0), col = it.index(1);
    // These plain C++ loops run while the kernel is recorded, so they are unrolled.
    for (int channel = 0; channel < 3; ++channel) {
        Var<float> sum = 0.0f;
        for (int sample = 0; sample < 4; ++sample) {
            Val<float> time = times[(2 * row + sample / 2) * cols + 2 * col + sample % 2];
            Val<float> wave = cos(3.0f * log(time) + 2.6f + 0.6f * channel);
            sum += select(time > 0.0f, 0.5f + 0.5f * wave, 0.0f);
        }
        pixels[(row * width + col) * 3 + channel] = cast<uint8_t>(sum * (255.0f / 4));
    }
}

template <class Work>
double milliseconds(Work work) {
    const auto start = std::chrono::steady_clock::now();
    work();
    return std::chrono::duration<double, std::milli>(std::chrono::steady_clock::now() - start)
        .count();
}

int main(int argc, char** argv) {
    const char* path = argc > 1 ? argv[1] : "mandelbrot.png";
    Device dev = Device::best();
    Buffer<float> times = dev.allocate<float>(rows * cols);
    Buffer<uint8_t> pixels = dev.allocate<uint8_t>(height * width * 3);

    const Kernel kernel{"escape", escape};
    const double first = milliseconds([&] { dev.run(kernel, Range{rows, cols}, times); });
    const double again = milliseconds([&] { dev.run(kernel, Range{rows, cols}, times); });
    dev.run(Kernel{"shade", shade}, Range{height, width}, times, pixels);

    std::vector<float> expected(rows * cols);
    const double plain = milliseconds([&] {
        for (int row = 0; row < rows; ++row)
            for (int col = 0; col < cols; ++col)
                expected[row * cols + col] = plain_escape(row, col);
    });
    const std::vector<float> actual = times.download();
    for (int i = 0; i < rows * cols; ++i) {
        if (std::abs(actual[i] - expected[i]) < 1e-3f) continue;
        std::fprintf(stderr, "sample %d is %g, not %g\n", i, actual[i], expected[i]);
        return 1;
    }

    png_image image{};
    image.version = PNG_IMAGE_VERSION;
    image.width = width;
    image.height = height;
    image.format = PNG_FORMAT_RGB;
    if (!png_image_write_to_file(&image, path, 0, pixels.download().data(), 0, nullptr)) {
        std::fprintf(stderr, "cannot write %s: %s\n", path, image.message);
        return 1;
    }

    std::printf("Device:     %s (%s)\n", dev.name().c_str(), dev.description().c_str());
    std::printf("Kernel:     %.1f ms (%.1f ms the first time)\n", again, first);
    std::printf("Plain loop: %.1f ms\n", plain);
    std::printf("Speed-up:   %.1fx\n", plain / again);
    std::printf("Picture:    %s\n", path);
}
