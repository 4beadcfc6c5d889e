#pragma once

#include <gtest/gtest.h>

#include <filesystem>
#include <string>
#include <vector>

#include "tests/gallery/program.hpp"

namespace graphlens::testing {

/// A finding and the statement that it shows first. It has no line number, so that a recording stays good
/// when lines move.
struct PlacedFinding {
    std::string severity;
    std::string id;
    std::string file;       ///< Without its folder.
    std::string statement;  ///< Trimmed.

    bool operator==(const PlacedFinding&) const = default;
};

/// What the comments `// expect: error[ID]` or `# expect: ...` ask for, each on the line below it.
/// Throws on one that is malformed, so that a slip cannot turn into a weaker test.
std::vector<PlacedFinding> expected_findings(const std::string& file, const std::string& text);

/// The findings in the output of `graphlens check --format json`.
std::vector<PlacedFinding> reported_findings(const std::string& json);

/// One line for each expected finding that is missing, and for each error or warning that is not expected.
std::vector<std::string> differences(const std::vector<PlacedFinding>& expected,
                                     std::vector<PlacedFinding> reported);

/// Whether `graphlens check` gives the findings and the status that the program's source asks for.
::testing::AssertionResult meets_expectations(const Program& program, const std::filesystem::path& recording);

}  // namespace graphlens::testing
