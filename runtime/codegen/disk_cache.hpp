#pragma once

#include <filesystem>
#include <optional>
#include <string>

namespace graphlens::runtime {

/// Results that are slow to make, in files that processes share. It is only ever an aid: an entry that is
/// damaged is a miss, and one that cannot be written is dropped.
class DiskCache {
public:
    /// Unset: $GRAPHLENS_CACHE_DIR, else graphlens in $XDG_CACHE_HOME or ~/.cache. Empty: no cache.
    explicit DiskCache(const std::optional<std::filesystem::path>& folder);

    std::optional<std::string> find(std::string_view key) const;
    void store(std::string_view key, const std::string& contents) const;

private:
    std::filesystem::path folder_;
};

}  // namespace graphlens::runtime
