#include "backend/check/turns.hpp"

namespace heddle::check {
namespace {

using runtime::Extents;

Extents row_major(int64_t number, const Extents& extents) {
    Extents place{};
    for (size_t d = extents.size() - 1; d > 0; --d) {
        if (extents[d] == 1) continue;
        place[d] = number % extents[d];
        number /= extents[d];
    }
    place[0] = number;
    return place;
}

} // namespace

Turns::Turns(const runtime::Launch& launch) : group_size_(launch.group) {
    for (size_t d = 0; d < groups_.size(); ++d) {
        groups_[d] = launch.extent[d] / launch.group[d];
        group_count_ *= groups_[d];
        group_items_ *= launch.group[d];
    }
}

Extents Turns::group(int64_t number) const {
    return row_major(number, groups_);
}

Extents Turns::local(int64_t number) const {
    return row_major(number, group_size_);
}

Extents Turns::index(const Extents& group, const Extents& local) const {
    Extents index{};
    for (size_t d = 0; d < index.size(); ++d) index[d] = group[d] * group_size_[d] + local[d];
    return index;
}

Extents Turns::item_of(uint64_t turn) const {
    const auto after = std::partition_point(marks_.begin(), marks_.end(),
                                            [&](const Mark& mark) { return mark.turn <= turn; });
    const Mark& mark = *(after - 1);
    const int64_t last_group = after == marks_.end() ? present_group_ : after->group - 1;
    const auto since = static_cast<int64_t>(turn - mark.turn);
    const int64_t number = std::min(mark.group + since / group_items_, last_group);
    return index(group(number), local(since % group_items_));
}

void Turns::start_group(int64_t number) {
    if (next_phase_ != clock_.group_start + group_items_) marks_.push_back({next_phase_, number});
    clock_.group_start = next_phase_;
    present_group_ = number;
}

void Turns::start_phase() {
    clock_.phase_start = next_phase_;
    next_phase_ += group_items_;
}

} // namespace heddle::check
