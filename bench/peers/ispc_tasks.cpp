// The three calls that ISPC's `launch` needs from its host, on oneTBB like Heddle's own threads.
#include <cstdint>
#include <cstdlib>
#include <memory>
#include <tbb/parallel_for.h>
#include <tbb/task_arena.h>
#include <vector>

namespace {

using Task = void(void* data, int thread, int threads, int task, int tasks, int x, int y, int z,
                  int x_count, int y_count, int z_count);

/// The argument blocks of one ISPC function's launches.
using Blocks = std::vector<std::unique_ptr<void, void (*)(void*)>>;

} // namespace

extern "C" void* ISPCAlloc(void** handle, std::int64_t bytes, std::int32_t alignment) {
    if (*handle == nullptr) *handle = new Blocks;
    const std::int64_t rounded = (bytes + alignment - 1) / alignment * alignment;
    auto& blocks = *static_cast<Blocks*>(*handle);
    return blocks.emplace_back(std::aligned_alloc(alignment, rounded), std::free).get();
}

extern "C" void ISPCLaunch(void** /*handle*/, Task* task, void* data, int x_count, int y_count,
                           int z_count) {
    const int tasks = x_count * y_count * z_count;
    const int threads = tbb::this_task_arena::max_concurrency();
    tbb::parallel_for(0, tasks, [=](int index) {
        task(data, tbb::this_task_arena::current_thread_index(), threads, index, tasks,
             index % x_count, index / x_count % y_count, index / x_count / y_count, x_count,
             y_count, z_count);
    });
}

extern "C" void ISPCSync(void* handle) {
    delete static_cast<Blocks*>(handle);
}
