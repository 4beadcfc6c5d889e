#include <CLI/CLI.hpp>
#include <unistd.h>

#include <iostream>
#include <memory>
#include <optional>

#include "cli/commands.hpp"
#include "cli/explain.hpp"
#include "cli/recording.hpp"
#include "cli/source.hpp"
#include "core/analysis/outcome.hpp"
#include "core/support/error.hpp"
#include "core/support/files.hpp"
#include "core/support/gpu.hpp"
#include "exporters/dot.hpp"
#include "exporters/json_report.hpp"
#include "exporters/svg.hpp"
#include "exporters/text_report.hpp"

namespace graphlens::cli {
namespace {

struct Options {
    std::string source;
    profiler::RecordOptions recording;
    std::string output;
    std::string report;
    std::string format = "text";
    std::string fail_on = "warning";
    bool all_rows = false;
};

void add_text_or_json(CLI::App& command, Options& options) {
    command.add_option("--format", options.format, "What to print")
        ->check(CLI::IsMember({"text", "json"}))
        ->capture_default_str();
}

CLI::Option* add_source(CLI::App& command, Options& options) {
    return command.add_option("SOURCE", options.source,
                              "A trace, a DOT dump of the CUDA driver's, or an ONNX model");
}

void refuse_overwriting(const std::string& source, const std::string& output) {
    std::error_code ignored;
    if (std::filesystem::equivalent(source, output, ignored))
        throw InputError("{} is the source, and would be overwritten", output);
}

core::Trace record_and_open(const Options& options) {
    const TemporaryFolder scratch;
    profiler::RecordOptions recording = options.recording;
    recording.output =
        recording.output.empty() ? scratch / "trace.glens" : profiler::expand_output_name(recording.output);
    profiler::record(recording);
    core::Trace recorded = open_source(recording.output);
    if (recorded.streams.empty()) {
        if (const auto reason = why_no_gpu())
            throw MachineError("nothing could be checked, because there is no GPU: {}", *reason);
    }
    return recorded;
}

int check(const Options& options) {
    const bool records = !options.recording.command.empty();
    if (options.source.empty() != records)
        throw InputError("check takes either a SOURCE, or -- and a command");
    if (!records && !options.recording.output.empty())
        throw InputError("-o keeps the trace of a command: to write the report, use --report");
    refuse_overwriting(options.source, options.report);
    std::optional<OutputFile> file;
    if (!options.report.empty()) file.emplace(options.report);
    const core::Trace trace = records ? record_and_open(options) : open_source(options.source);
    const auto findings = core::run_checks(trace);
    std::ostream& out = file ? file->stream() : std::cout;
    if (options.format == "json") {
        exporters::write_json_report(trace, findings, out);
    } else {
        exporters::write_text_findings(
            trace, findings, out, file ? exporters::TextStyle{} : exporters::text_style_for(STDOUT_FILENO));
    }
    if (file) file->commit();
    return core::passes(trace, findings,
                        options.fail_on == "error" ? core::Severity::error : core::Severity::warning)
               ? kFine
               : kFindings;
}

void add_check(CLI::App& app, int& status, const std::vector<std::string>& after_dashes) {
    const auto options = std::make_shared<Options>(Options{.recording = {after_dashes}});
    CLI::App& command = *app.add_subcommand(
        "check", "Print the findings of a source, or of `-- COMMAND...`, and fail on them");
    add_source(command, *options);
    add_text_or_json(command, *options);
    command.add_option("--report", options->report,
                       "Write the findings here, apart from the program's output");
    command.add_option("--fail-on", options->fail_on, "The least severity that gives status 1")
        ->check(CLI::IsMember({"error", "warning"}))
        ->capture_default_str();
    add_recording_options(command, options->recording);
    command.callback([options, &status] { status = check(*options); });
}

void add_report(CLI::App& app) {
    const auto options = std::make_shared<Options>();
    CLI::App& command = *app.add_subcommand("report", "Print findings, segments and times");
    add_source(command, *options)->required();
    add_text_or_json(command, *options);
    command.add_flag("--all", options->all_rows, "Print every row of long tables");
    command.callback([options] {
        const core::Trace trace = open_source(options->source);
        exporters::TextStyle style = exporters::text_style_for(STDOUT_FILENO);
        style.all_rows = options->all_rows;
        options->format == "json"
            ? exporters::write_json_report(trace, core::run_checks(trace), std::cout)
            : exporters::write_text_report(trace, core::run_checks(trace), std::cout, style);
    });
}

void add_export(CLI::App& app) {
    const auto options = std::make_shared<Options>();
    CLI::App& command = *app.add_subcommand("export", "Write a source in another format");
    add_source(command, *options)->required();
    command.add_option("--format", options->format, "What to write")
        ->check(CLI::IsMember({"dot", "svg"}))
        ->required();
    command.add_option("-o,--output", options->output, "The file to write")->required();
    command.callback([options] {
        refuse_overwriting(options->source, options->output);
        const core::Trace trace = open_source(options->source);
        OutputFile file(options->output);
        options->format == "dot" ? exporters::write_dot(trace, core::run_checks(trace), file.stream())
                                 : exporters::write_svg(trace, core::run_checks(trace), file.stream());
        file.commit();
    });
}

void add_explain(CLI::App& app) {
    const auto id = std::make_shared<std::string>();
    CLI::App& command =
        *app.add_subcommand("explain", "Say what a finding means and how to fix it, or list the findings");
    command.add_option("FINDING-ID", *id, "As in a report: freed-address");
    command.callback([id] { std::cout << explanation(*id); });
}

}  // namespace

void add_trace_commands(CLI::App& app, int& status, const std::vector<std::string>& command) {
    add_record_command(app, status, command);
    add_check(app, status, command);
    add_report(app);
    add_export(app);
    add_explain(app);
}

}  // namespace graphlens::cli
