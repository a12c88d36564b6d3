#pragma once

#include "backend/check/races.hpp"

namespace heddle::check {

/// The order in which the items of a launch run: groups in row-major order, and so within each.
class Turns {
public:
    explicit Turns(const runtime::Launch& launch);

    [[nodiscard]] const Clock& clock() const { return clock_; }
    [[nodiscard]] int64_t group_count() const { return group_count_; }
    [[nodiscard]] int64_t group_items() const { return group_items_; }

    [[nodiscard]] runtime::Extents group(int64_t number) const;
    [[nodiscard]] runtime::Extents local(int64_t number) const;
    [[nodiscard]] runtime::Extents index(const runtime::Extents& group,
                                         const runtime::Extents& local) const;
    /// The item that had `turn`.
    [[nodiscard]] runtime::Extents item_of(uint64_t turn) const;

    /// Groups start in order, from number 0.
    void start_group(int64_t number);
    void start_phase();
    void start_turn(int64_t local_number) { clock_.now = clock_.phase_start + local_number; }

private:
    /// From this turn until the next mark, each group had one phase, but perhaps the last.
    struct Mark {
        uint64_t turn;
        int64_t group;
    };

    runtime::Extents groups_{};
    runtime::Extents group_size_{};
    int64_t group_count_ = 1;
    int64_t group_items_ = 1;
    Clock clock_;
    uint64_t next_phase_ = 1;
    int64_t present_group_ = 0;
    std::vector<Mark> marks_;
};

} // namespace heddle::check
