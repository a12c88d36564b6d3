#pragma once

#include <heddle/val.hpp>

namespace heddle {

/// One item of a launch. Dimensions count from 0, and the last one varies fastest.
class Item {
    using Site = detail::Site;
    using Coordinate = detail::Coordinate;

public:
    // NOLINTBEGIN(readability-convert-member-functions-to-static)

    /// Where the item is in the range.
    [[nodiscard]] Val<int64_t> index(int dimension = 0, Site site = Site()) const {
        return get(Coordinate::index, dimension, site);
    }

    /// How many items the range has along the dimension.
    [[nodiscard]] Val<int64_t> extent(int dimension = 0, Site site = Site()) const {
        return get(Coordinate::extent, dimension, site);
    }

    /// Where the item is in its group. This and the calls below need a range with groups.
    [[nodiscard]] Val<int64_t> local(int dimension = 0, Site site = Site()) const {
        return get(Coordinate::local, dimension, site);
    }

    /// Which group the item is in.
    [[nodiscard]] Val<int64_t> group(int dimension = 0, Site site = Site()) const {
        return get(Coordinate::group, dimension, site);
    }

    [[nodiscard]] Val<int64_t> group_size(int dimension = 0, Site site = Site()) const {
        return get(Coordinate::group_size, dimension, site);
    }

    /// Waits for the whole group, and orders its accesses to shared and global memory.
    void barrier(Site site = Site()) const { detail::record_barrier(site); }

    // NOLINTEND(readability-convert-member-functions-to-static)

private:
    static Val<int64_t> get(Coordinate coordinate, int dimension, Site site) {
        return detail::val_of<int64_t>(detail::record_coordinate(coordinate, dimension, site));
    }
};

} // namespace heddle
