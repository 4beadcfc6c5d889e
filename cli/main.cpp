#include <CLI/CLI.hpp>

#include <algorithm>
#include <iostream>
#include <new>

#include "cli/commands.hpp"
#include "cli/doctor.hpp"
#include "core/support/error.hpp"
#include "core/support/text.hpp"

namespace {

int refuse(std::string_view message, int status) {
    std::cout.flush();
    std::cerr << "graphlens: " << message << '\n';
    return status;
}

void add_doctor_command(CLI::App& app, int& status) {
    using namespace graphlens::cli;
    CLI::App& command = *app.add_subcommand(
        "doctor", "Say what this machine lacks for recording and running, and what to do");
    const CLI::Option* probe = command.add_flag("--probe")->group("");
    command.callback([probe, &status] {
        status = (*probe ? probe_gpu() == 0 : examine_machine(std::cout)) ? kFine : kMachineCannot;
    });
}

int run(int count, char** arguments) {
    using namespace graphlens::cli;
    CLI::App app("Debugs and profiles CUDA Graph capture.", "graphlens");
    app.set_version_flag("--version", "graphlens " GRAPHLENS_VERSION);
    app.require_subcommand(0, 1);
    int status = kFine;
    // The watched command's words are never parsed, whatever they look like.
    const std::vector<std::string> words(arguments, arguments + count);
    const bool watches = count > 1 && (words[1] == "record" || words[1] == "check");
    const auto dashes = watches ? std::ranges::find(words, "--") : words.end();
    add_trace_commands(app, status, {dashes != words.end() ? dashes + 1 : dashes, words.end()});
    add_model_commands(app, status);
    add_view_command(app);
    add_doctor_command(app, status);
    try {
        app.parse(static_cast<int>(dashes - words.begin()), arguments);
    } catch (const CLI::Success& request) {
        return app.exit(request);
    } catch (const CLI::ParseError& error) {
        return refuse(graphlens::printable(error.what()) + " (see --help)", kBadInput);
    }
    if (app.get_subcommands().empty()) {
        std::cerr << app.help();
        return kBadInput;
    }
    return std::cout.flush() ? status : refuse("cannot write to standard output", kMachineCannot);
}

}  // namespace

int main(int count, char** arguments) {
    using namespace graphlens::cli;
    try {
        return run(count, arguments);
    } catch (const graphlens::InputError& error) {
        return refuse(error.what(), kBadInput);
    } catch (const std::bad_alloc&) {
        return refuse("out of memory", kMachineCannot);
    } catch (const std::exception& error) {
        return refuse(error.what(), kMachineCannot);
    }
}
