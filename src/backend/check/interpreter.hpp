#pragma once

#include "backend/check/accesses.hpp"

namespace heddle::check {

/// Runs items, one turn at a time.
class Interpreter {
public:
    Interpreter(const Program& program, const runtime::Launch& launch, const Areas& areas,
                const Turns& turns)
        : program_(program), launch_(launch), areas_(areas),
          accesses_(program, areas, turns, launch.rank) {}

    /// An item with its registers and private memory, and the launch's arguments in place.
    [[nodiscard]] Item new_item(Arena& arena) const;

    /// Runs `item` to a barrier or to its end, and returns that step. Throws a Stop for a fault.
    const Step& run(Item& item) const;

    /// Later `print` steps write nothing.
    void mute() { muted_ = true; }

private:
    [[nodiscard]] ir::Bits place(const Item& item, const Step& step) const;
    [[nodiscard]] Cell array(Item& item, const Step& step) const;
    [[nodiscard]] Cell check(const Item& item, const Step& step) const;
    void print(const Item& item, const Step& step) const;
    [[noreturn]] void fail(const Item& item, const Step& step) const;

    const Program& program_;
    const runtime::Launch& launch_;
    const Areas& areas_;
    Accesses accesses_;
    bool muted_ = false;
};

} // namespace heddle::check
