#pragma once

#include "backend/cpu/frame.hpp"

#include <memory>

namespace heddle::cpu {

/// An object from `compile`, loaded into this process until the destructor runs.
class LinkedCode {
public:
    /// Throws CompileError.
    explicit LinkedCode(std::string_view object);
    ~LinkedCode();
    LinkedCode(const LinkedCode&) = delete;
    LinkedCode& operator=(const LinkedCode&) = delete;

    [[nodiscard]] Entry entry() const { return entry_; }
    [[nodiscard]] int64_t scratch_bytes() const { return scratch_bytes_; }

private:
    class Session;

    std::unique_ptr<Session> session_;
    Entry entry_ = nullptr;
    int64_t scratch_bytes_ = 0;
};

} // namespace heddle::cpu
