// Records each gallery program afresh, in both modes, and checks its findings. When GRAPHLENS_KEEP_RECORDINGS
// names a folder, the recordings and the programs' output stay there, laid out like sample_models/recordings.
#include <cstdlib>
#include <optional>
#include <sstream>

#include "core/support/files.hpp"
#include "tests/gallery/expectations.hpp"
#include "tests/support/environment.hpp"

namespace graphlens::testing {
namespace {

namespace fs = std::filesystem;
using Command = std::vector<std::string>;

/// The status of a program that needs a newer GPU.
constexpr int kSkipped = 77;
constexpr int kTimedOut = 124;

std::optional<std::string> missing_python_module(const Program& program) {
    if (!program.is_python()) return std::nullopt;
    constexpr const char* kFind =
        "import importlib.util, sys; sys.exit(not importlib.util.find_spec(sys.argv[1]))";
    std::istringstream lines(program.text());
    for (std::string line; std::getline(lines, line);) {
        if (!line.starts_with("import ") && !line.starts_with("from ")) continue;
        const size_t start = line.find(' ') + 1;
        std::string name = line.substr(start, line.find_first_of(" .", start) - start);
        if (run_command({"env", "python3", "-c", kFind, name}).status != 0) return name;
    }
    return std::nullopt;
}

/// Runs from the source root, which the paths in scripts' frames and in line tables are relative to.
CommandResult run_program(const Program& program, const Command& wrapper) {
    Command command = {"env", "--chdir", source_file("."), "timeout", "--kill-after=10", "120"};
    command.insert(command.end(), wrapper.begin(), wrapper.end());
    if (program.is_python()) {
        command.insert(command.end(), {"python3", program.source()});
    } else {
        command.push_back(install_prefix() / "bin/gallery" / program.folder / program.source().stem());
    }
    return run_command(command);
}

std::string transcript(const CommandResult& run) {
    return "status " + std::to_string(run.status) + "\n--- stdout:\n" + run.out + "--- stderr:\n" + run.err;
}

using GalleryLive = ::testing::TestWithParam<Program>;

TEST_P(GalleryLive, GivesTheExpectedFindings) {
    SKIP_WITHOUT_GPU();
    const Program& program = GetParam();
    if (const auto name = missing_python_module(program)) GTEST_SKIP() << "python3 cannot import " << *name;

    const TemporaryFolder scratch;
    const char* kept = std::getenv("GRAPHLENS_KEEP_RECORDINGS");
    const fs::path folder = kept != nullptr && *kept != '\0' ? fs::absolute(kept) : scratch.path();
    const fs::path recording = folder / program.recording();
    fs::create_directories(recording.parent_path());
    // A recording of an earlier run must not stand in for one that failed.
    fs::remove(recording);

    const CommandResult recorded =
        run_program(program, {install_prefix() / "bin/graphlens", "record", "-o", recording, "--"});
    write_file(fs::path(recording).replace_extension(".log"), transcript(recorded));
    if (recorded.status == kSkipped) GTEST_SKIP() << recorded.out;
    EXPECT_NE(recorded.status, kTimedOut);
    EXPECT_TRUE(meets_expectations(program, recording)) << transcript(recorded);

    const fs::path light_recording = folder / "light" / program.recording();
    fs::create_directories(light_recording.parent_path());
    const CommandResult light = run_program(
        program, {install_prefix() / "bin/graphlens", "record", "--light", "-o", light_recording, "--"});
    EXPECT_EQ(light.status, recorded.status) << transcript(light);
    if (!program.is_beyond_light_mode()) {
        EXPECT_TRUE(meets_expectations(program, light_recording)) << "in light mode: " << transcript(light);
    }

    if (program.is_correct()) {
        const CommandResult alone = run_program(program, {});
        EXPECT_EQ(alone.status, 0) << "without the recorder: " << transcript(alone);
        EXPECT_NE(alone.out, "");
        EXPECT_EQ(recorded.status, alone.status);
        EXPECT_EQ(recorded.out, alone.out);
        EXPECT_EQ(light.out, alone.out);
    }
}

INSTANTIATE_TEST_SUITE_P(, GalleryLive, ::testing::ValuesIn(gallery_programs()),
                         [](const auto& test) { return test.param.test_name(); });

}  // namespace
}  // namespace graphlens::testing
