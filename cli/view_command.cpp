#include <CLI/CLI.hpp>

#include <map>
#include <memory>

#include "cli/commands.hpp"
#include "core/support/error.hpp"
#include "core/support/files.hpp"
#include "core/support/text.hpp"
#include "runtime/command/launcher.hpp"

namespace graphlens::cli {

// The viewer is a program of its own, so that this one loads no Qt.
void add_view_command(CLI::App& app) {
    const auto values = std::make_shared<std::map<std::string, std::string>>();
    CLI::App& command = *app.add_subcommand("view", "Open a source in the desktop viewer");
    const auto add = [&](const std::string& flag, const std::string& name, const std::string& help) {
        return command.add_option_function<std::string>(
            flag, [values, name](const std::string& value) { (*values)[name] = value; }, help);
    };
    CLI::Option* source =
        add("SOURCE", "source", "A trace, a DOT dump of the CUDA driver's, or an ONNX model");
    add("--screenshot", "screenshot", "Write a picture of the window and exit; needs no display")
        ->type_name("OUT.png");
    add("--show", "show", "The tab to start on")
        ->check(CLI::IsMember({"summary", "graph", "nodes", "addresses", "compare"}))
        ->needs(source);
    add("--finding", "finding", "Go to this finding, counted from 1")
        ->type_name("N")
        ->check(CLI::Range(1, 1'000'000).description(""))
        ->needs(source);
    add("--baseline", "baseline", "Compare the source with this one")->type_name("SOURCE")->needs(source);
    add("--theme", "theme", "The colours to use")->check(CLI::IsMember({"light", "dark"}));
    command.callback([values] {
        std::vector<std::string> words{install_prefix() / "bin/graphlens-view"};
        for (const auto& [name, value] : *values) {
            words.push_back(fmt::format("{}={}", name, value));
            if (name != "source" && name != "baseline") continue;
            open_file(value);
            if (values->contains("screenshot")) refuse_overwriting(value, values->at("screenshot"));
        }
        if (!std::filesystem::exists(words[0]))
            throw MachineError("{} is missing: building the viewer needs Qt 6 and GRAPHLENS_VIEWER=ON",
                               printable(words[0]));
        runtime::execute(words);
    });
}

}  // namespace graphlens::cli
