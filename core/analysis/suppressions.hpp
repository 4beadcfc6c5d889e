#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "core/checks/finding.hpp"

namespace graphlens::core {

/// One line of a suppressions file. docs/ci.md describes the file.
struct Suppression {
    std::string id;       ///< A finding's, or "*".
    std::string pattern;  ///< For the file, line, function or NVTX range of the call at fault. May be empty.
    std::string where;    ///< "graphlens.supp:12".

    bool matches(const Trace& trace, const Finding& finding) const;
};

/// Throws InputError, naming the line and the cause.
std::vector<Suppression> read_suppressions(const std::filesystem::path& path);

}  // namespace graphlens::core
