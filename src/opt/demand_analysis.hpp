#pragma once

#include "opt/demand_paths.hpp"

namespace heddle::opt::demand {

/// What is known of one instruction.
struct Site {
    const ir::Instruction* instruction = nullptr;
    /// It runs where it is written, and needs its operands. Every other instruction has one result.
    bool root = false;
    /// It is a check or a load that must not run unless needed, or is computed from one.
    bool lazy = false;
    Path before = 0;          ///< The conditions under which its place is reached.
    Need need{};              ///< Of its result; unused for a root.
    Point last = 0;           ///< The last point inside it, or its own.
    std::vector<Point> due{}; ///< What has to be evaluated just before it, latest first.
};

struct Analysis {
    Paths paths{};
    std::vector<Site> sites{};    ///< By Point.
    std::vector<Point> defined{}; ///< By Value::id; 0 for a region's parameter.
};

/// Finds when each value is needed, and how far its evaluation can wait: until its first use, but
/// never into a loop, and for a load never past a write that may change what it reads.
Analysis analyse(const ir::Function& function);

} // namespace heddle::opt::demand
