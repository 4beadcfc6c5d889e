// Every finding has its page, its faulty program and its look-alikes.
#include <algorithm>
#include <array>
#include <sstream>

#include "core/support/files.hpp"
#include "core/support/text.hpp"
#include "tests/gallery/expectations.hpp"
#include "tests/support/environment.hpp"

namespace graphlens::testing {
namespace {

struct FindingKind {
    const char* id;
    int traps;  ///< How many kinds of correct program look like it.

    std::string folder() const {
        std::string name = id;
        std::ranges::replace(name, '-', '_');
        return name;
    }
};

constexpr auto kKinds = std::to_array<FindingKind>({
    {"illegal-call", 0},
    {"cross-thread-call", 2},
    {"missing-warmup", 1},
    {"unjoined-stream", 1},
    {"outside-dependency", 1},
    {"lost-call", 0},
    {"escaped-work", 3},
    {"empty-graph", 1},
    {"freed-address", 5},
    {"moved-address", 3},
    {"dead-host-buffer", 2},
    {"frozen-argument", 2},
    {"replay-race", 2},
    {"update-failed", 1},
    {"recapture-churn", 2},
    {"repeated-upload", 2},
    {"small-graphs", 1},
    {"graph-memory", 1},
});

bool expects_fault(const Program& program, const std::string& id) {
    return std::ranges::any_of(expected_findings(program.file, program.text()), [&](const auto& finding) {
        return finding.id == id && finding.severity != "note";
    });
}

class GalleryCoverage : public ::testing::TestWithParam<FindingKind> {
protected:
    static std::vector<Program> programs() {
        auto all = gallery_programs();
        std::erase_if(all, [](const Program& program) { return program.folder != GetParam().folder(); });
        return all;
    }
};

TEST_P(GalleryCoverage, HasAPageThatFitsATerminal) {
    const std::string id = GetParam().id;
    const std::string page = read_file(source_file("docs/findings/" + id + ".md"));
    EXPECT_TRUE(page.starts_with("# " + id + "\n\n"));
    EXPECT_EQ(page.rfind("\n## "), page.find("\n## What it cannot see\n"));
    std::istringstream lines(page);
    for (std::string line; std::getline(lines, line);) EXPECT_LE(character_count(line), 100) << line;
}

TEST_P(GalleryCoverage, HasAFaultyCudaProgram) {
    EXPECT_TRUE(std::ranges::any_of(
        programs(), [](const Program& program) { return !program.is_python() && !program.is_look_alike(); }));
}

TEST_P(GalleryCoverage, HasALookAlikeForEachTrap) {
    EXPECT_GE(std::ranges::count_if(programs(), &Program::is_look_alike), GetParam().traps);
}

TEST_P(GalleryCoverage, IsExpectedOfTheFaultyProgramsOnly) {
    for (const Program& program : programs()) {
        EXPECT_EQ(expects_fault(program, GetParam().id), !program.is_look_alike()) << program;
    }
}

INSTANTIATE_TEST_SUITE_P(, GalleryCoverage, ::testing::ValuesIn(kKinds),
                         [](const auto& test) { return test.param.folder(); });

}  // namespace
}  // namespace graphlens::testing
