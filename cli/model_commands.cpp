#include <CLI/CLI.hpp>

#include <iostream>

#include "cli/commands.hpp"
#include "core/support/files.hpp"
#include "profiler/collector/record.hpp"
#include "runtime/command/launcher.hpp"
#include "runtime/command/plan_report.hpp"

namespace graphlens::cli {
namespace {

/// As runtime::parse_request takes them.
using Words = std::vector<std::string>;

std::shared_ptr<Words> add_model_options(CLI::App& command, bool runs) {
    auto words = std::make_shared<Words>(1);
    command
        .add_option_function<std::string>(
            "MODEL", [words](const std::string& path) { words->front() = path; }, "An ONNX file")
        ->required();
    for (const runtime::Flag& flag : runtime::model_flags()) {
        if (!runs && !flag.bears_on_plan) continue;
        const auto add = [words, name = flag.name](const std::string& value) {
            words->insert(words->end(), {name, value});
        };
        if (*flag.value == '\0') {
            command.add_flag_callback(flag.name, [add] { add(""); }, flag.help);
        } else {
            command.add_option_function<std::string>(flag.name, add, flag.help)
                ->type_name(flag.value)
                ->trigger_on_parse();
        }
    }
    return words;
}

void add_plan(CLI::App& app) {
    CLI::App& command =
        *app.add_subcommand("plan", "Show how an ONNX model splits into graphs; needs no GPU");
    const auto words = add_model_options(command, false);
    const auto format = std::make_shared<std::string>("text");
    command.add_option("--format", *format, "text or json")->check(CLI::IsMember({"text", "json"}));
    command.callback([words, format] {
        runtime::write_plan(runtime::parse_request(*words),
                            *format == "json" ? runtime::PlanFormat::json : runtime::PlanFormat::text,
                            std::cout);
    });
}

void add_run(CLI::App& app, int& status) {
    CLI::App& command = *app.add_subcommand("run", "Run an ONNX model on the GPU, as CUDA graphs");
    const auto words = add_model_options(command, true);
    const auto trace = std::make_shared<std::string>();
    command.add_option("-o,--output", *trace, "Record the run into this trace")->type_name("OUT.glens");
    command.callback([words, trace, &status] {
        const runtime::Request request = runtime::parse_request(*words);
        refuse_overwriting(request.model, *trace);
        for (const auto& [name, file] : request.input_files) refuse_overwriting(file, *trace);
        const Words runner = runtime::runner_command(*words);
        if (trace->empty()) runtime::execute(runner);
        // Bad input must not replace an earlier trace with an empty one.
        runtime::load_job(request);
        status = profiler::record({runner, *trace});
    });
}

}  // namespace

void add_model_commands(CLI::App& app, int& status) {
    add_run(app, status);
    add_plan(app);
}

}  // namespace graphlens::cli
