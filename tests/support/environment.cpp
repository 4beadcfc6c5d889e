#include "tests/support/environment.hpp"

#include <fcntl.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cstdlib>
#include <system_error>

#include "core/support/files.hpp"

namespace graphlens::testing {

std::filesystem::path source_file(const std::filesystem::path& relative) {
    const char* root = std::getenv("GRAPHLENS_SOURCE_DIR");
    return (root != nullptr ? root : install_prefix().parent_path()) / relative;
}

CommandResult run_command(const std::vector<std::string>& command) {
    const TemporaryFolder folder;
    const auto out = folder / "out";
    const auto err = folder / "err";
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_addopen(&actions, STDOUT_FILENO, out.c_str(), O_WRONLY | O_CREAT, 0600);
    posix_spawn_file_actions_addopen(&actions, STDERR_FILENO, err.c_str(), O_WRONLY | O_CREAT, 0600);
    std::vector<std::string> words = command;
    std::vector<char*> argv(words.size() + 1);
    for (size_t i = 0; i < words.size(); ++i) argv[i] = words[i].data();
    pid_t child = 0;
    const int error = posix_spawnp(&child, command.at(0).c_str(), &actions, nullptr, argv.data(), environ);
    posix_spawn_file_actions_destroy(&actions);
    if (error != 0) throw std::system_error(error, std::generic_category(), command[0]);
    int status = 0;
    waitpid(child, &status, 0);
    return {WIFSIGNALED(status) ? 128 + WTERMSIG(status) : WEXITSTATUS(status), read_file(out),
            read_file(err)};
}

CommandResult run_graphlens(std::vector<std::string> arguments) {
    arguments.insert(arguments.begin(), (install_prefix() / "bin/graphlens").string());
    return run_command(arguments);
}

}  // namespace graphlens::testing
