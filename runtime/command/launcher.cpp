#include "runtime/command/launcher.hpp"

#include <unistd.h>

#include "core/support/error.hpp"
#include "core/support/files.hpp"
#include "core/support/gpu.hpp"
#include "core/support/text.hpp"
#include "runtime/command/request.hpp"

namespace graphlens::runtime {
namespace {

std::optional<std::string> why_it_cannot_run(const std::filesystem::path& runner) {
    if (const auto reason = why_no_gpu()) return "running a model needs a GPU, and " + *reason;
    if (!std::filesystem::exists(runner))
        return fmt::format("{} is missing: building it needs the CUDA 13 Toolkit and cuDNN 9",
                           printable(runner.string()));
    return std::nullopt;
}

}  // namespace

std::vector<std::string> runner_command(const std::vector<std::string>& words) {
    const Request request = parse_request(words);
    std::vector<std::string> command{install_prefix() / "bin/graphlens-run"};
    if (const auto reason = why_it_cannot_run(command[0])) {
        load_job(request);
        throw MachineError("{}", *reason);
    }
    command.insert(command.end(), words.begin(), words.end());
    return command;
}

void execute(std::vector<std::string> command) {
    std::vector<char*> arguments(command.size() + 1);
    for (size_t i = 0; i < command.size(); ++i) arguments[i] = command[i].data();
    execv(arguments[0], arguments.data());
    throw MachineError("{} did not start: {}", printable(command[0]), last_system_error());
}

}  // namespace graphlens::runtime
