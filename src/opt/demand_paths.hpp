#pragma once

#include "ir/module.hpp"

#include <algorithm>
#include <map>
#include <optional>

/// The parts of opt::apply_demand.
namespace heddle::opt::demand {

/// An instruction's number in program order, from 1. A construct comes before its contents.
using Point = uint32_t;

/// A conjunction of conditions, as a node of Paths.
using Path = uint32_t;

/// What a path adds to its parent. With neither a value nor a loop, it cannot be computed ahead.
struct Condition {
    ir::Value value{};
    bool expected = true;
    const ir::Instruction* loop = nullptr; ///< A `for` that makes at least one round.
};

/// The conditions under which code is reached or a value is needed, as a tree in which a child
/// implies its parent. Path 0 always holds.
class Paths {
public:
    /// `ready` is the point after which the condition can be computed.
    Path add(Path parent, Condition condition, Point ready);
    /// Records that exactly one of `a` and `b` holds whenever `whole` does.
    void pair(Path a, Path b, Path whole) { wholes_[std::minmax(a, b)] = whole; }

    [[nodiscard]] Path parent(Path path) const { return nodes_[path].parent; }
    [[nodiscard]] const Condition& condition(Path path) const { return nodes_[path].condition; }
    /// The point after which all of its conditions can be computed.
    [[nodiscard]] Point ready(Path path) const { return nodes_[path].ready; }
    [[nodiscard]] size_t size() const { return nodes_.size(); }

    [[nodiscard]] bool implies(Path path, Path ancestor) const;
    [[nodiscard]] Path common_ancestor(Path a, Path b) const;
    [[nodiscard]] std::optional<Path> whole_of(Path a, Path b) const;

private:
    struct Node {
        Path parent = 0;
        Path leap = 0; ///< A skew-binary jump, which finds any ancestor in logarithmic time.
        uint32_t depth = 0;
        Point ready = 0;
        Condition condition{};
    };

    [[nodiscard]] Path ancestor_at(Path path, uint32_t depth) const;

    std::vector<Node> nodes_{Node{}};
    std::map<std::pair<Path, Path>, Path> wholes_;
};

/// When a value is needed: on any of a few paths, none of which implies another.
struct Need {
    std::vector<Path> paths{};
    /// There were too many to keep. The one path that is left only bounds them.
    bool vague = false;

    [[nodiscard]] bool never() const { return paths.empty(); }
    [[nodiscard]] bool is_exactly(Path path) const {
        return !vague && paths.size() == 1 && paths.front() == path;
    }

    void add(const Paths& tree, Path path);
    void add(const Paths& tree, const Need& other);
};

} // namespace heddle::opt::demand
