#include "cli/recording.hpp"

#include <CLI/CLI.hpp>

#include <memory>

#include "core/support/error.hpp"

namespace graphlens::cli {

void add_recording_options(CLI::App& command, profiler::RecordOptions& options) {
    command.add_option("-o,--output", options.output,
                       "The trace to write. %r is the rank, %h the host, %p the process id");
    using profiler::Mode;
    CLI::Option* light = command.add_flag_callback(
        "--light", [&options] { options.mode = Mode::light; },
        "Check captures and addresses without CUPTI, at next to no cost. SIGPROF asks for 100 timed "
        "launches");
    command
        .add_flag_callback(
            "--every-node", [&options] { options.mode = Mode::every_node; },
            "Time every node of every launch, not a sample")
        ->excludes(light);
    command
        .add_option_function<std::pair<uint64_t, uint64_t>>(
            "--time-launches",
            [&options](const auto& range) {
                if (range.first > range.second)
                    throw InputError("--time-launches: {} comes after {}", range.first, range.second);
                options.timed_launches = {range.first, range.second};
            },
            "With --light, time the nodes of these launches of each process, counted from 1")
        ->delimiter('-')
        ->check(CLI::PositiveNumber.description(""))
        ->type_name("FIRST-LAST")
        ->needs(light);
    command
        .add_option("--max-size", options.most_bytes,
                    "Write the trace in parts, and delete the oldest to stay under this size, as in 500MB")
        ->transform(CLI::AsSizeValue(true).description(""))
        ->type_name("SIZE");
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
