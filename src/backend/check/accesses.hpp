#pragma once

#include "backend/check/areas.hpp"
#include "backend/check/item.hpp"
#include "backend/check/turns.hpp"

namespace heddle::check {

/// Runs the steps that touch memory. Each call throws a Stop for a fault.
class Accesses {
public:
    Accesses(const Program& program, const Areas& areas, const Turns& turns, int rank)
        : program_(program), areas_(areas), turns_(turns), rank_(rank) {}

    Cell load(Item& item, const Step& step) const;
    void store(Item& item, const Step& step) const;
    Cell atomic(Item& item, const Step& step) const;

    /// The bits of a value that `step` depends on, which must not come from unwritten memory.
    [[nodiscard]] ir::Bits use(const Item& item, const Step& step, Register from) const {
        const Cell& cell = item.registers[from];
        if (cell.taint != 0) fail_unwritten(item, step, cell);
        return cell.bits;
    }

private:
    struct Place {
        const Area& area;
        uint32_t number;
        int64_t offset; ///< In the area.
        int bytes;

        [[nodiscard]] int64_t in_allocation() const { return area.start + offset; }
    };

    [[nodiscard]] Place locate(const Item& item, const Step& step) const;
    [[nodiscard]] int64_t element_size(const Place& place, const Step& step) const;
    [[nodiscard]] Cell unwritten(const Item& item, const Step& step, const Place& place) const;
    [[nodiscard]] Cell load_private(const Item& item, const Step& step, const Place& place) const;
    [[nodiscard]] std::string describe(const Place& place, const Step& step) const;

    [[noreturn]] void fail(const Item& item, const Step& step, const Place& place,
                           std::string_view why) const;
    [[noreturn]] void fail_outside(const Item& item, const Step& step, ir::Bits address) const;
    [[noreturn]] void fail_unwritten(const Item& item, const Step& step, const Cell& cell) const;
    [[noreturn]] void fail_race(const Item& item, const Step& step, const Place& place,
                                Record other) const;

    const Program& program_;
    const Areas& areas_;
    const Turns& turns_;
    int rank_;
};

} // namespace heddle::check
