// Kernels and launches too large for the random ones to reach.

#include <heddle/heddle.hpp>

#include <gmock/gmock.h>
#include <sys/wait.h>
#include <unistd.h>

#include <atomic>
#include <cstdlib>
#include <deque>
#include <thread>

namespace {

using namespace heddle;

using Plain = Kernel<void(Out<int>)>;

std::vector<int> run_on(const char* name, const Plain& kernel, Range range) {
    const Device device = Device::open(name);
    const Buffer<int> out = device.zeros<int>(64);
    device.run(kernel, range, out);
    return out.download();
}

TEST(Extremes, ALargeLoopCarriesManyVariablesThatTradePlaces) {
    for (const bool barrier : {false, true}) {
        const Plain kernel{"rotate", [=](Item it, Out<int> out) {
            std::deque<Var<int>> all;
            for (int k = 0; k < 200; ++k) all.emplace_back(cast<int>(it.index()) * k);
            for (auto round : range(it.extent() / 16)) {
                Val<int> first = all[0];
                for (size_t k = 1; k < all.size(); ++k) all[k - 1] = Val<int>(all[k]);
                all.back() = first + cast<int>(round);
                if (barrier)
                    it.barrier();
                else
                    when((first & 7) == 3, [] { break_loop(); });
            }
            Var<int> digest = 0;
            for (const Var<int>& each : all) digest = digest * 31 + each;
            out[it.index()] = digest;
        }};
        const Range range = Range{64}.groups(32);
        EXPECT_EQ(run_on("cpu", kernel, range), run_on("check", kernel, range));
    }
}

TEST(Extremes, OneFaultStopsEveryThreadOfAnEndlessLaunch) {
    setenv("HEDDLE_THREADS", "3", 1);
    const Plain kernel{"endless",
                       [](Item it, Out<int>) { require(it.index() != 100'000'000, "far enough"); }};
    EXPECT_THROW(run_on("cpu", kernel, Range{int64_t{1} << 60}), Fault);
    unsetenv("HEDDLE_THREADS");
}

TEST(Extremes, AChildForkedDuringACompileCanRunThatKernel) {
    const Plain kernel{"long", [](Item it, Out<int> out) {
        Var<int> v = cast<int>(it.index());
        for (int k = 0; k < 500; ++k) v = v * v + k;
        out[it.index()] = v;
    }};
    setenv("HEDDLE_CACHE_SIZE", "0", 1);
    const Device device = Device::open("cpu");
    unsetenv("HEDDLE_CACHE_SIZE");
    const Buffer<int> parents = device.zeros<int>(1);
    const Buffer<int> childs = device.zeros<int>(1);
    std::atomic<bool> compiled = false;
    const std::jthread compiler([&] {
        device.run(kernel, Range{1}, parents);
        compiled = true;
    });
    do {
        usleep(10'000);
        const pid_t child = fork();
        if (child == 0) {
            alarm(60);
            device.run(kernel, Range{1}, childs);
            _exit(0);
        }
        int status = -1;
        waitpid(child, &status, 0);
        ASSERT_EQ(status, 0);
    } while (!compiled);
}

} // namespace
