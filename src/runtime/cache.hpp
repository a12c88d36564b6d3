#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <string_view>

namespace heddle::runtime {

/// Compiled code on disk, under a size cap. No call fails: a folder that is missing, corrupt, full,
/// read-only or shared with other processes only causes misses. Safe from many threads.
class Cache {
public:
    /// In HEDDLE_CACHE_DIR, else in the XDG cache folder.
    static Cache from_environment();

    /// `recipe` is everything that shaped the code. The identity of this build is added to it.
    [[nodiscard]] std::optional<std::string> load(std::string_view recipe) const;
    void store(std::string_view recipe, std::string_view code) const;

private:
    std::filesystem::path folder_;
};

} // namespace heddle::runtime
