#pragma once

#include "backend/check/backend.hpp"
#include "ir/verify.hpp"

#include <vector>

namespace heddle::test {

/// Buffers on the `check` back end, and launches of modules that take them.
class OnCheck {
public:
    runtime::Argument allocate(int64_t count, int64_t element_size) {
        memories_.push_back(backend_->allocate(count * element_size, runtime::Contents::unwritten));
        return {.memory = memories_.back().get(), .count = count};
    }

    template <class T>
    runtime::Argument upload(const std::vector<T>& values) {
        const runtime::Argument buffer = allocate(std::ssize(values), sizeof(T));
        if (!values.empty()) buffer.memory->write(0, values.data(), {buffer.memory->size()});
        return buffer;
    }

    template <class T>
    static std::vector<T> download(const runtime::Argument& buffer) {
        std::vector<T> values(static_cast<size_t>(buffer.count));
        if (!values.empty()) buffer.memory->read(0, values.data(), {buffer.memory->size()});
        return values;
    }

    void run(const ir::Module& module, const std::vector<runtime::Argument>& arguments,
             int64_t rows = 1, int64_t columns = 1) {
        ir::verify(module);
        backend_->prepare(module)->run(
            {.rank = 2, .extent = {rows, columns, 1}, .arguments = arguments});
    }

private:
    std::shared_ptr<runtime::Backend> backend_ = check::open();
    std::vector<std::unique_ptr<runtime::Memory>> memories_;
};

} // namespace heddle::test
