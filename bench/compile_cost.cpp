#include "compile_cost.hpp"

#include "allocations.hpp"
#include "race.hpp"

#include <algorithm>
#include <cstdlib>
#include <filesystem>
#include <fmt/core.h>
#include <limits>
#include <unistd.h>

using namespace heddle;

namespace bench {
namespace {

constexpr int items = 64;

/// A chain of multiplies and adds. Each has its own constant, so that no pass can shorten it.
Run arithmetic(const Device& device, int operations) {
    return [=, data = device.zeros<float>(items)] {
        const Kernel kernel{"arithmetic", [=](Item it, InOut<float> values) {
            Var<float> x = values[it.index()];
            for (int step = 0; step < operations / 2; ++step) {
                const auto k = static_cast<float>(step + 2);
                x = x * (1 / k) + k;
            }
            values[it.index()] = x;
        }};
        device.run(kernel, Range{items}, data);
    };
}

/// Divergent branches, each around a load whose check no launch can prove away.
Run branches(const Device& device, int operations) {
    // Compare, branch, add, check, load, multiply, add.
    const int steps = operations / 7;
    const auto body = [=](Item it, In<int> starts, In<float> table, InOut<float> values) {
        Val<int> start = starts[it.index()];
        Var<float> x = values[it.index()];
        for (int step = 0; step < steps; ++step) {
            when(x < static_cast<float>(step), [&] { x = x * 0.75f + table[start + step]; });
        }
        values[it.index()] = x;
    };
    return [=, starts = device.zeros<int>(items), table = device.zeros<float>(steps),
            values = device.zeros<float>(items)] {
        device.run(Kernel{"branches", body}, Range{items}, starts, table, values);
    };
}

Run options(const Device& device, int /*operations*/) {
    return
        [contender = Contender{"heddle", device, nullptr},
         workload = black_scholes(device, 1.0 * items / (1 << 22))] { workload.bind(contender)(); };
}

struct Subject {
    const char* name;
    /// Makes the data. What it returns records the kernel and launches it.
    Run (*prepare)(const Device& device, int operations);
    int operations;
};

constexpr std::array subjects{
    Subject{"black_scholes", options, 0},           Subject{"arithmetic_1000", arithmetic, 1000},
    Subject{"arithmetic_10000", arithmetic, 10000}, Subject{"branches_1000", branches, 1000},
    Subject{"branches_10000", branches, 10000},
};

/// An empty folder that child processes take as their cache.
class ScratchCache {
public:
    ScratchCache() : path_(std::filesystem::temp_directory_path() / "heddle-bench-XXXXXX") {
        if (mkdtemp(path_.data()) == nullptr) throw std::runtime_error("cannot create " + path_);
        setenv("HEDDLE_CACHE_DIR", path_.c_str(), 1);
    }
    ScratchCache(const ScratchCache&) = delete;
    ScratchCache& operator=(const ScratchCache&) = delete;
    ~ScratchCache() { remove(); }

    void remove() const {
        std::error_code ignored;
        std::filesystem::remove_all(path_, ignored);
    }

private:
    std::string path_;
};

template <class T>
void use_and_drop(const Device& device, int constant) {
    const Kernel kernel{"churn",
                        [=](Item it, Out<T> out) { out[it.index()] = static_cast<T>(constant); }};
    const Buffer<T> out = device.zeros<T>(items);
    device.run(kernel, Range{items}, out);
    if (out.download().back() != static_cast<T>(constant))
        throw std::runtime_error("stale code ran");
}

struct StartTime {
    double open = std::numeric_limits<double>::infinity();
    double first_result = std::numeric_limits<double>::infinity();
};

void keep_best_of_fresh_process(const char* kernel, StartTime& best) {
    const std::string command = fmt::format("/proc/{}/exe --first-result {}", getpid(), kernel);
    // NOLINTNEXTLINE(bugprone-command-processor): the command holds no text from outside.
    const std::unique_ptr<FILE, int (*)(FILE*)> child(popen(command.c_str(), "r"), pclose);
    std::array<char, 128> line{};
    if (!child || std::fgets(line.data(), line.size(), child.get()) == nullptr)
        throw std::runtime_error(command + " failed");
    char* rest = nullptr;
    best.open = std::min(best.open, std::strtod(line.data(), &rest));
    best.first_result = std::min(best.first_result, std::strtod(rest, nullptr));
}

void print_heading() {
    fmt::print("\n{:<32}{:>11}{:>11}{:>14}\n", "Recording to first result, ms", "cold", "cached",
               "Device::open");
}

/// Prints a row, and gives its best milliseconds: cold, and from the cache.
std::pair<double, double> measure_subject(const Subject& subject, int rounds) {
    wait_until_idle();
    StartTime cold;
    StartTime cached;
    for (int round = 0; round < rounds; ++round) {
        const ScratchCache cache;
        keep_best_of_fresh_process(subject.name, cold);
        keep_best_of_fresh_process(subject.name, cached);
    }
    fmt::print("{:<32}{:>11.2f}{:>11.2f}{:>14.2f}\n", subject.name, cold.first_result * 1e3,
               cached.first_result * 1e3, cached.open * 1e3);
    return {cold.first_result * 1e3, cached.first_result * 1e3};
}

} // namespace

std::vector<Target> measure_compile(int rounds) {
    print_heading();
    const auto [cold, cached] = measure_subject(subjects.front(), rounds);
    return {
        {"Black-Scholes, cold", "under 30 ms", fmt::format("{:.2f} ms", cold), cold < 30},
        {"Black-Scholes, from the cache", "under 2 ms", fmt::format("{:.2f} ms", cached),
         cached < 2},
    };
}

void measure_large_compiles() {
    print_heading();
    for (const Subject& subject : subjects) {
        if (subject.operations > 0) measure_subject(subject, 1);
    }
}

std::vector<Target> measure_churn() {
    constexpr std::array uses{use_and_drop<int8_t>, use_and_drop<int>, use_and_drop<float>,
                              use_and_drop<double>};
    const ScratchCache cache;
    const Device device = Device::open("cpu");
    const auto churn = [&](int kernels) {
        for (int i = 0; i < kernels; ++i) {
            if (i % 1000 == 0) cache.remove();
            uses[i % uses.size()](device, i % 25);
        }
    };
    churn(1000);
    const long before = resident_kibibytes();
    churn(10'000);
    const long growth = resident_kibibytes() - before;
    // A leak of a hundred bytes a kernel would be a thousand.
    return {{"Memory over 10,000 dropped kernels", "flat", fmt::format("{:+} KiB", growth),
             growth < 512}};
}

void print_first_result_time(const std::string& kernel) {
    const auto* subject = std::find_if(subjects.begin(), subjects.end(),
                                       [&](const Subject& each) { return kernel == each.name; });
    if (subject == subjects.end()) throw std::runtime_error("there is no kernel " + kernel);
    Device device;
    const double open = seconds_of([&] { device = Device::open("cpu"); });
    fmt::print("{} {}\n", open, seconds_of(subject->prepare(device, subject->operations)));
}

} // namespace bench
