#pragma once

#include "ir/module.hpp"

#include <array>
#include <span>
#include <unordered_map>

namespace heddle::opt {

/// The bytes that a load, store or atomic operation touches.
struct Location {
    ir::Value pointer;
    int64_t offset = 0;
    ir::Type type = ir::Type::i8;

    bool operator==(const Location&) const = default;
};

Location location_of(const ir::Function& function, const ir::Instruction& access);

/// Counts instructions in the order of ir::walk, from 0.
using Time = uint32_t;

/// The times from `first` up to, but not including, `end`.
struct Period {
    Time first = 0;
    Time end = 0;
};

/// Says whether the instructions of a period may touch a location, in logarithmic time. It holds
/// no pointers to instructions, so a pass may move them while it asks about the order they had.
class MemoryAccesses {
public:
    /// With `distinct`, no buffer that the kernel writes overlaps another.
    MemoryAccesses(const ir::Function& function, bool distinct);

    /// The construct with this label, and its contents.
    [[nodiscard]] Period period_of(ir::Label label) const { return constructs_[label]; }

    /// `location.pointer` must keep its value throughout the period. A barrier counts as whatever
    /// the kernel does anywhere, since other items may do that meanwhile.
    [[nodiscard]] bool may_write(Location location, Period period) const;
    /// As `may_write`, for reads too, and leaving out plain loads and stores of just `location`.
    [[nodiscard]] bool may_touch_otherwise(Location location, Period period) const;

    /// Notes that the access at `time` now goes through an equal pointer.
    void rename_pointer(Time time, ir::Value pointer) { locations_[time].pointer = pointer; }

private:
    struct Times {
        std::vector<Time> writes;
        std::vector<Time> reads;
    };

    struct Space {
        Times all;
        Times unknown; ///< Through pointers of no known origin.
    };

    void record(const ir::Region& region);
    void record(const ir::Instruction& access, Time time);
    /// The lists of the accesses that may reach the memory of `pointer`.
    [[nodiscard]] std::array<const Times*, 2> rivals(ir::Value pointer) const;
    [[nodiscard]] ir::Value origin_of(ir::Value pointer) const;
    [[nodiscard]] bool has_barrier(ir::Value pointer, Period period) const;
    [[nodiscard]] bool overlaps(std::span<const Time> times, Location location,
                                bool except_same) const;

    const ir::Function* function_;
    bool distinct_;
    std::vector<ir::Value> origins_;
    std::vector<Location> locations_; ///< By time.
    std::vector<bool> is_atomic_;     ///< By time.
    std::vector<Period> constructs_;  ///< By label.
    std::vector<Time> barriers_;
    std::array<Space, 3> spaces_;
    std::unordered_map<uint32_t, Times> by_origin_;
};

} // namespace heddle::opt
