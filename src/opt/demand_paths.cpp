#include "opt/demand_paths.hpp"

#include <algorithm>

namespace heddle::opt::demand {
namespace {

/// Bounds the work for each operand, and the size of a guard.
constexpr size_t max_paths = 4;

void blur(Need& need, const Paths& tree, Path bound) {
    for (const Path path : need.paths) bound = tree.common_ancestor(bound, path);
    need = {{bound}, true};
}

bool covers(const Need& need, const Paths& tree, Path path) {
    return !need.vague &&
           std::ranges::any_of(need.paths, [&](Path known) { return tree.implies(path, known); });
}

} // namespace

Path Paths::add(Path parent, Condition condition, Point ready) {
    const Node& above = nodes_[parent];
    const Node& far = nodes_[above.leap];
    const bool doubles = above.depth - far.depth == far.depth - nodes_[far.leap].depth;
    const Node node{parent, doubles ? far.leap : parent, above.depth + 1,
                    std::max(ready, above.ready), condition};
    nodes_.push_back(node);
    return static_cast<Path>(nodes_.size() - 1);
}

Path Paths::ancestor_at(Path path, uint32_t depth) const {
    while (nodes_[path].depth > depth) {
        const Node& node = nodes_[path];
        path = nodes_[node.leap].depth >= depth ? node.leap : node.parent;
    }
    return path;
}

bool Paths::implies(Path path, Path ancestor) const {
    return ancestor_at(path, nodes_[ancestor].depth) == ancestor;
}

Path Paths::common_ancestor(Path a, Path b) const {
    a = ancestor_at(a, nodes_[b].depth);
    b = ancestor_at(b, nodes_[a].depth);
    while (a != b) {
        const bool leap = nodes_[a].leap != nodes_[b].leap;
        a = leap ? nodes_[a].leap : nodes_[a].parent;
        b = leap ? nodes_[b].leap : nodes_[b].parent;
    }
    return a;
}

std::optional<Path> Paths::whole_of(Path a, Path b) const {
    const auto found = wholes_.find(std::minmax(a, b));
    if (found == wholes_.end()) return std::nullopt;
    return found->second;
}

void Need::add(const Paths& tree, Path path) {
    if (covers(*this, tree, path)) return;
    std::erase_if(paths, [&](Path known) { return tree.implies(known, path); });
    vague = vague && !paths.empty();
    if (vague) return blur(*this, tree, path);
    for (const Path known : paths) {
        if (const auto whole = tree.whole_of(known, path)) return add(tree, *whole);
    }
    if (paths.size() == max_paths) return blur(*this, tree, path);
    paths.push_back(path);
}

void Need::add(const Paths& tree, const Need& other) {
    for (const Path path : other.paths) {
        if (!other.vague) {
            add(tree, path);
        } else if (!covers(*this, tree, path)) {
            blur(*this, tree, path);
        }
    }
}

} // namespace heddle::opt::demand
