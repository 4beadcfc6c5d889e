#include <CLI/CLI.hpp>

#include <iostream>
#include <memory>

#include "cli/analysis/requests.hpp"
#include "cli/commands.hpp"
#include "cli/explain.hpp"
#include "cli/recording.hpp"
#include "exporters/export.hpp"

namespace graphlens::cli {
namespace {

struct Command {
    CLI::App& app;
    Request& request;

    Command(CLI::App& parent, const char* name, const char* purpose, int (*run)(const Request&), int& status,
            const std::shared_ptr<Request>& kept = std::make_shared<Request>())
        : app(*parent.add_subcommand(name, purpose)), request(*kept) {
        app.callback([kept, run, &status] { status = run(*kept); });
    }

    CLI::Option* add_sources(
        const char* help =
            "A trace, a DOT dump of the CUDA driver's, or an ONNX model. Or the traces of several ranks") {
        return app.add_option("SOURCE", request.sources, help)->type_name("FILE");
    }

    CLI::Option* add_format(const std::vector<std::string>& formats) {
        return app.add_option("--format", request.format, "What to write")->check(CLI::IsMember(formats));
    }

    void add_all_rows() { app.add_flag("--all", request.all_rows, "Print every row of long tables"); }

    void add_focus() {
        app.add_option("--from", request.from,
                       "Leave out what ran earlier: 1.5s or 200ms into the run, or a time in UTC")
            ->type_name("TIME");
        app.add_option("--to", request.to, "Leave out what ran later")->type_name("TIME");
        app.add_option("--process", request.process,
                       "Times of only this process, by its number in the report")
            ->type_name("N");
    }

    void add_suppressions() {
        app.add_option("--suppressions", request.suppressions,
                       "A file of findings to ignore: an id and a place on each line")
            ->type_name("FILE")
            ->allow_extra_args(false);
    }

    void add_rules() {
        app.add_option("--fail-on", request.fail_on, "The least severity that fails")
            ->check(CLI::IsMember({"error", "warning"}))
            ->capture_default_str();
        add_suppressions();
        app.add_option("--max-segments", request.max_segments, "Fail if a process has more segments")
            ->type_name("N");
        app.add_option("--min-graph-coverage", request.min_graph_coverage,
                       "Fail if less of its GPU work runs in graphs")
            ->type_name("PERCENT");
        app.add_option("--max-recaptures", request.max_recaptures,
                       "Fail if it builds a launched graph again more often")
            ->type_name("N");
    }
};

void add_check(CLI::App& app, int& status, const std::vector<std::string>& after_dashes) {
    Command command(app, "check", "Print the findings of a source, or of `-- COMMAND...`, and fail on them",
                    run_check, status);
    command.request.recording.command = after_dashes;
    command.add_sources();
    command.add_format({"text", "json", "sarif", "junit"})->capture_default_str();
    command.app
        .add_option("--report", command.request.output,
                    "Write the findings here, apart from the program's output")
        ->type_name("FILE");
    command.add_rules();
    add_recording_options(command.app, command.request.recording);
}

void add_report(CLI::App& app, int& status) {
    Command command(app, "report", "Print findings, and where the time goes", run_report, status);
    command.add_sources()->required();
    command.add_format({"text", "json"})->capture_default_str();
    command.add_all_rows();
    command.add_focus();
    command.add_suppressions();
}

void add_export(CLI::App& app, int& status) {
    Command command(app, "export", "Write a source in another format", run_export, status);
    command.add_sources()->required();
    std::vector<std::string> formats;
    for (const exporters::ExportFormat& format : exporters::export_formats())
        formats.emplace_back(format.name);
    command.add_format(formats)->required();
    command.app
        .add_option("-o,--output", command.request.output, "The file to write, or - for standard output")
        ->type_name("FILE")
        ->required();
    command.add_focus();
    command.app.add_option("--graph", command.request.graphs, "Draw only the graph of this number")
        ->type_name("N")
        ->expected(1)
        ->allow_extra_args(false);
    command.app.add_option("--table", command.request.table, "What a CSV file holds")
        ->check(CLI::IsMember(exporters::csv_tables()));
    command.add_suppressions();
}

void add_diff(CLI::App& app, int& status) {
    Command command(app, "diff", "Compare the graphs and times of two sources", run_diff, status);
    Request& request = command.request;
    command.add_sources("Before, then after: traces, DOT dumps of the CUDA driver's, or ONNX models")
        ->required()
        ->expected(1, 2);
    command.add_format({"text", "json"})->capture_default_str();
    command.add_all_rows();
    command.app
        .add_option("--graphs", request.graphs, "Compare only these two graphs, which may be of one source")
        ->type_name("A,B")
        ->delimiter(',')
        ->expected(2)
        ->allow_extra_args(false);
    command.app
        .add_option("--max-slowdown", request.max_slowdown, "Fail if a round or a graph is slower by more")
        ->type_name("PERCENT");
    command.app.add_flag("--fail-on-change", request.fail_on_change,
                         "Fail if a graph differs in anything but time");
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
    add_report(app, status);
    add_export(app, status);
    add_diff(app, status);
    add_explain(app);
}

}  // namespace graphlens::cli
