#pragma once

#include "ir/module.hpp"
#include "runtime/launch.hpp"

#include <memory>
#include <string>

namespace heddle::runtime {

struct DeviceInfo {
    std::string name{};        ///< As Device::open takes it.
    std::string description{}; ///< One line for people: the hardware, lanes and threads.
    int64_t max_group_items = 1024;
    int64_t max_shared_bytes = ir::limits::max_shared_bytes;
    /// How many neighbouring items the device runs at once. Pattern lowering lays out work by it.
    int64_t lanes = 1;
};

/// A rectangle of bytes in each of two places: `rows` runs of `row_bytes`, a pitch apart.
struct CopyShape {
    int64_t row_bytes = 0;
    int64_t rows = 1;
    int64_t source_pitch = 0;
    int64_t target_pitch = 0;
};

/// One allocation, freed by its destructor. The runtime has checked every range that it passes.
class Memory {
public:
    virtual ~Memory() = default;

    [[nodiscard]] virtual int64_t size() const = 0;
    /// The value that a pointer to its first byte has in a kernel.
    [[nodiscard]] virtual ir::Bits address() const = 0;

    virtual void write(int64_t offset, const void* source, const CopyShape& shape) = 0;
    virtual void read(int64_t offset, void* target, const CopyShape& shape) const = 0;
    /// From memory of the same device, which may be this and may overlap.
    virtual void copy(int64_t offset, const Memory& source, int64_t source_offset,
                      const CopyShape& shape) = 0;
};

/// A kernel made ready for one device. Many threads may use it at once, and it keeps alive what it
/// needs of its back end.
class Executable {
public:
    virtual ~Executable() = default;

    /// Runs to the end on the calling thread and the device's own. Throws Fault or CompileError.
    virtual void run(const Launch& launch) = 0;
    /// The generated code, its gathers and its remaining checks: for `launch` or, given null, for
    /// a launch that proves all that a launch can.
    virtual std::string explain(const Launch* launch) = 0;
};

enum class Contents : uint8_t { unwritten, zeros };

/// One open device. Many threads may use it at once.
class Backend {
public:
    virtual ~Backend() = default;

    [[nodiscard]] virtual const DeviceInfo& info() const = 0;
    /// `bytes` may be 0. Throws DeviceError.
    virtual std::unique_ptr<Memory> allocate(int64_t bytes, Contents contents) = 0;
    /// Memory that the caller owns. Throws UsageError if this device cannot use it in place.
    virtual std::unique_ptr<Memory> wrap(void* address, int64_t bytes) = 0;
    /// `module` has been through opt::accept, and has no patterns left. Throws CompileError.
    virtual std::shared_ptr<Executable> prepare(const ir::Module& module) = 0;
};

} // namespace heddle::runtime
