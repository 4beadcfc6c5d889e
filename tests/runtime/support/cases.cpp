#include "tests/runtime/support/cases.hpp"

#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

#include <algorithm>
#include <set>

#include "core/support/files.hpp"
#include "runtime/ir/digest.hpp"

namespace graphlens::runtime {
namespace {

namespace fs = std::filesystem;

std::set<fs::path> entries_of(const fs::path& folder) { return {fs::directory_iterator(folder), {}}; }

Tensors read_numbered(const fs::path& folder, const std::string& role) {
    Tensors tensors;
    const auto next = [&] { return folder / (role + std::to_string(tensors.size()) + ".pb"); };
    while (fs::exists(next())) tensors.push_back(read_tensor(next()));
    return tensors;
}

std::string python() {
    const fs::path own = testing::source_file(".venv/bin/python");
    return fs::exists(own) ? own.string() : "python3";
}

Case case_named(const std::string& script, const std::string& name) {
    return {generated_cases(script).at(0).folder.parent_path() / name};
}

}  // namespace

std::vector<Case::Run> Case::runs() const {
    std::vector<Run> all;
    for (const fs::path& run : entries_of(folder))
        if (fs::is_directory(run))
            all.push_back({read_numbered(run, "input_"), read_numbered(run, "output_")});
    return all;
}

bool python_has(const std::string& modules) {
    const char* script =
        "import sys, importlib.util as u; sys.exit(not all(map(u.find_spec, sys.argv[1].split())))";
    return testing::run_command({python(), "-c", script, modules}).status == 0;
}

std::vector<Case> generated_cases(const std::string& script, const std::vector<std::string>& arguments) {
    const fs::path generators = testing::source_file("sample_models/generators");
    Digest version;
    for (const fs::path& file : entries_of(generators))
        if (fs::is_regular_file(file)) version = version.with(Digest::of(read_file(file)));
    std::string name = script;
    for (const std::string& argument : arguments) name += "-" + argument;
    const fs::path folder = install_prefix() / "cases" / name;
    const fs::path stamp = folder.string() + ".version";
    fs::create_directories(folder.parent_path());

    // Tests run in several processes at once.
    const int lock = open((folder.string() + ".lock").c_str(), O_RDONLY | O_CREAT | O_CLOEXEC, 0600);
    flock(lock, LOCK_EX);
    testing::CommandResult result;
    if (!fs::exists(stamp) || read_file(stamp) != version.hex()) {
        fs::remove_all(folder);
        std::vector<std::string> command{python(), generators / (script + ".py"), folder};
        command.insert(command.end(), arguments.begin(), arguments.end());
        result = testing::run_command(command);
        if (result.status == 0) write_file(stamp, version.hex());
    }
    close(lock);
    if (result.status != 0)
        throw std::runtime_error(script +
                                 " failed (scripts/setup --tests installs what it needs): " + result.err);
    std::vector<Case> cases;
    for (const fs::path& entry : entries_of(folder)) cases.push_back({entry});
    return cases;
}

Case sample_case(const std::string& name) { return case_named("sample_cases", name); }
Case operator_case(const std::string& name) { return case_named("operator_cases", name); }

std::vector<Case> shard_of(const std::vector<Case>& cases, size_t shard) {
    std::vector<Case> share;
    for (size_t i = shard; i < cases.size(); i += kShards) share.push_back(cases[i]);
    return share;
}

double expect_close(const Tensors& actual, const Tensors& expected, double limit) {
    EXPECT_EQ(actual.size(), expected.size());
    double largest = 0;
    for (size_t i = 0; i < std::min(actual.size(), expected.size()); ++i) {
        EXPECT_EQ(actual[i].type().text(), expected[i].type().text()) << "output " << i;
        const double error = relative_error(actual[i], expected[i]);
        EXPECT_LE(error, is_real(expected[i].type().element) ? limit : 0) << "output " << i;
        largest = std::max(largest, error);
    }
    return largest;
}

}  // namespace graphlens::runtime
