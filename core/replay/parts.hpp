#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <span>
#include <vector>

namespace graphlens::core::replay {

/// The files of one recording: a whole trace, or parts in a row.
struct Parts {
    std::vector<std::filesystem::path> paths;
    std::optional<int64_t> unix_start;  ///< Nanoseconds since 1970. None if the file is damaged at its start.
};

/// In the order in which each recording is first named. Throws InputError if a part between two is missing.
std::vector<Parts> group_parts(std::span<const std::filesystem::path> paths);

}  // namespace graphlens::core::replay
