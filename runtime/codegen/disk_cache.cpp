#include "runtime/codegen/disk_cache.hpp"

#include <cstdlib>

#include "core/support/files.hpp"
#include "runtime/ir/digest.hpp"

namespace graphlens::runtime {
namespace {

namespace fs = std::filesystem;

fs::path default_folder() {
    if (const char* folder = std::getenv("GRAPHLENS_CACHE_DIR")) return folder;
    if (const char* caches = std::getenv("XDG_CACHE_HOME"); caches != nullptr && *caches != '\0')
        return fs::path(caches) / "graphlens";
    if (const char* home = std::getenv("HOME")) return fs::path(home) / ".cache/graphlens";
    return {};
}

std::string checksum(std::string_view key, std::string_view contents) {
    return Digest::of(key).with(Digest::of(contents)).hex();
}

}  // namespace

DiskCache::DiskCache(const std::optional<fs::path>& folder) : folder_(folder.value_or(default_folder())) {}

std::optional<std::string> DiskCache::find(std::string_view key) const try {
    if (folder_.empty()) return std::nullopt;
    const std::string file = read_file(folder_ / Digest::of(key).hex());
    std::string contents = file.substr(file.find('\n') + 1);
    if (!file.starts_with(checksum(key, contents))) return std::nullopt;
    return contents;
} catch (const std::runtime_error&) {
    return std::nullopt;
}

void DiskCache::store(std::string_view key, const std::string& contents) const try {
    if (folder_.empty()) return;
    fs::create_directories(folder_);
    write_file(folder_ / Digest::of(key).hex(), checksum(key, contents) + '\n' + contents);
} catch (const std::runtime_error&) {
    return;
}

}  // namespace graphlens::runtime
