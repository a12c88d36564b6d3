#include "runtime/free_memory.hpp"

#include <algorithm>
#include <fstream>
#include <optional>
#include <sstream>

namespace heddle::runtime {
namespace {

std::string read_text(const std::string& path) {
    std::ostringstream text;
    text << std::ifstream(path).rdbuf();
    return text.str();
}

/// The number after `key`, on the first line that starts with it.
std::optional<int64_t> field(const std::string& text, const std::string& key = "") {
    const size_t at = ('\n' + text).find('\n' + key);
    if (at == std::string::npos) return std::nullopt;
    const char* start = text.c_str() + at + key.size();
    char* end = nullptr;
    const int64_t value = std::strtoll(start, &end, 10);
    return end == start ? std::nullopt : std::optional(value);
}

struct GroupFiles {
    const char* mount;
    const char* limit;
    const char* usage;
    const char* active_cache;
    const char* inactive_cache;
};

constexpr GroupFiles version_1{"/sys/fs/cgroup/memory", "/memory.limit_in_bytes",
                               "/memory.usage_in_bytes", "total_active_file ",
                               "total_inactive_file "};
constexpr GroupFiles version_2{"/sys/fs/cgroup", "/memory.max", "/memory.current", "active_file ",
                               "inactive_file "};

/// Every ancestor's limit binds too. A container often has its own group mounted as the top one,
/// and then only the last step finds files.
int64_t free_in_group(const std::string& root, const GroupFiles& files, std::string group) {
    int64_t least = INT64_MAX;
    while (true) {
        const std::string folder = (root + files.mount).append(group);
        if (const auto limit = field(read_text(folder + files.limit))) {
            const std::string counts = read_text(folder + "/memory.stat");
            const int64_t used = field(read_text(folder + files.usage)).value_or(0) -
                                 field(counts, files.active_cache).value_or(0) -
                                 field(counts, files.inactive_cache).value_or(0);
            least = std::min(least, *limit - std::max<int64_t>(used, 0));
        }
        const size_t slash = group.rfind('/');
        if (slash == std::string::npos) return std::max<int64_t>(least, 0);
        group.resize(slash);
    }
}

int64_t free_in_groups(const std::string& root) {
    int64_t least = INT64_MAX;
    std::ifstream lines(root + "/proc/self/cgroup");
    std::string number;
    std::string controllers;
    std::string group;
    while (std::getline(lines, number, ':') && std::getline(lines, controllers, ':') &&
           std::getline(lines, group)) {
        if (group == "/") group.clear();
        if (controllers.empty()) {
            least = std::min(least, free_in_group(root, version_2, group));
        } else if (controllers.find("memory") != std::string::npos) {
            least = std::min(least, free_in_group(root, version_1, group));
        }
    }
    return least;
}

} // namespace

FreeMemory measure_free_memory(const std::string& root) {
    constexpr int64_t kilobyte = 1024;
    FreeMemory result;
    const std::string machine = read_text(root + "/proc/meminfo");
    if (const auto available = field(machine, "MemAvailable:")) {
        result.bytes = (*available + field(machine, "SwapFree:").value_or(0)) * kilobyte;
    }
    if (const int64_t in_groups = free_in_groups(root); in_groups < result.bytes) {
        result.bytes = in_groups;
        result.container = true;
    }
    const auto resident = field(read_text(root + "/proc/self/status"), "RssAnon:");
    result.resident_bytes = resident ? *resident * kilobyte : INT64_MAX;
    return result;
}

} // namespace heddle::runtime
