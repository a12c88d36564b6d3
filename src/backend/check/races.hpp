#pragma once

#include "backend/check/memory.hpp"

namespace heddle::check {

/// Groups run one after another, and within a group each item in order runs to the next barrier.
/// Each such stretch is a turn. Turns count from 1, and a phase is one turn for each item of a
/// group, so the number of an earlier turn tells whether anything orders it before the present one.
struct Clock {
    uint64_t group_start = 1;
    uint64_t phase_start = 1;
    uint64_t now = 1;
};

/// One access: its turn and its Site. All zeros is none.
struct Record {
    static constexpr int site_bits = 18;
    static_assert(ir::limits::max_instructions < (1 << site_bits));

    uint64_t packed;

    [[nodiscard]] uint64_t turn() const { return packed >> site_bits; }
    [[nodiscard]] uint32_t site() const { return packed & ((1U << site_bits) - 1); }
    explicit operator bool() const { return packed != 0; }
};

/// Finds the data races of one launch on one allocation. Two accesses that nothing orders are a
/// race unless both are atomic, or both are plain and their order cannot change what is read or
/// left behind. Each call notes an access, and returns an earlier one that it races with, if any.
class RaceDetector {
public:
    /// With `per_group`, each group has this memory to itself.
    RaceDetector(int64_t bytes, bool per_group, const Clock& clock, Arena& arena);

    Record read(int64_t offset, int bytes, uint32_t site);
    /// `changes` has the bits that the write changes, lowest byte first.
    Record write(int64_t offset, int bytes, uint32_t site, uint64_t changes);
    Record atomic(int64_t offset, int bytes, uint32_t site);

private:
    /// Because of the order of turns, one record can stand for all the accesses of its kind.
    enum Kind : uint8_t {
        current,   ///< Read or wrote the value that is there now.
        outdated,  ///< Read or wrote a value that was replaced since.
        changed,   ///< Wrote a new value.
        repeated,  ///< Wrote the new value of another item again, and so may read it.
        atomic_op, ///< Any atomic operation.
        kinds,
    };

    static constexpr int64_t page_bytes = 1024;
    static constexpr int64_t pages_in_table = 2048;

    /// Has a record for every 4 bytes, until a smaller or unaligned access asks for one a byte.
    struct Page {
        std::array<Record*, kinds> records;
        bool by_byte;
    };

    struct Table {
        Page* pages;
    };

    /// The records of one word or byte.
    struct Unit {
        Page& page;
        int64_t index;
    };

    template <class Visit>
    Record each_unit(int64_t offset, int bytes, const Visit& visit);
    Page& page_at(int64_t offset);
    void split(Page& page);

    [[nodiscard]] Record present(uint32_t site) const;
    [[nodiscard]] Record find(Unit unit, Kind kind) const;
    [[nodiscard]] Record unordered(Unit unit, Kind kind) const;
    Record& slot(Unit unit, Kind kind);
    void note(Unit unit, Kind kind, Record record);

    const Clock& clock_;
    Arena& arena_;
    int64_t pages_;
    Table* tables_;
    bool per_group_;
};

} // namespace heddle::check
