#include "cli/recording.hpp"

#include <CLI/CLI.hpp>

#include <memory>

#include "core/support/error.hpp"

namespace graphlens::cli {

void add_recording_options(CLI::App& command, profiler::RecordOptions& options) {
    command.add_option("-o,--output", options.output,
                       "The trace to write. %r is the rank, %h the host, %p the process id");
}

void add_record_command(CLI::App& app, int& status, const std::vector<std::string>& words) {
    const auto options =
        std::make_shared<profiler::RecordOptions>(profiler::RecordOptions{words, "trace.glens"});
    CLI::App& command =
        *app.add_subcommand("record", "Run `-- COMMAND...` and record its CUDA calls, graphs and timings");
    add_recording_options(command, *options);
    command.allow_extras();
    command.callback([options, &command, &status] {
        if (options->command.empty() || !command.remaining().empty())
            throw InputError("usage: graphlens record [OPTIONS] -- COMMAND...");
        options->output = profiler::expand_output_name(options->output);
        status = profiler::record(*options);
    });
}

}  // namespace graphlens::cli
