#include "runtime/command/request.hpp"

#include <algorithm>
#include <array>
#include <charconv>

#include "core/support/text.hpp"
#include "runtime/onnx/import.hpp"
#include "runtime/planning/ports.hpp"
#include "runtime/planning/stage.hpp"

namespace graphlens::runtime {
namespace {

using Text = const std::string&;

int64_t parse_number(Text text, int64_t least, int64_t most) {
    int64_t number = 0;
    const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
    require(error == std::errc() && *end == '\0' && number >= least && number <= most,
            "'{}' is not a whole number from {} to {}", printable(text), least, most);
    return number;
}

template <class Item, class Parse>
void add_named(std::map<std::string, Item>& items, Text text, const Parse& parse) {
    const size_t equals = text.find('=');
    require(equals != std::string::npos, "'{}' lacks the name and '=' in front", printable(text));
    require(items.emplace(text.substr(0, equals), parse(text.substr(equals + 1))).second,
            "'{}' is given twice", printable(text.substr(0, equals)));
}

size_t position_among(Text text, std::initializer_list<std::string_view> choices) {
    const auto* found = std::ranges::find(choices, text);
    require(found != choices.end(), "'{}' is not one of the choices (see --help)", printable(text));
    return found - choices.begin();
}

void set_precision(Request& request, Text text) {
    request.options.precision =
        static_cast<Precision>(position_among(text, {"model", "tf32", "fp16", "bf16"}));
}

void allow_engines(Request& request, Text text) {
    EnginePolicy& policy = request.options.engines;
    const std::array switches{&policy.allow_nondeterministic, &policy.allow_reduced_precision_reduction,
                              &policy.allow_down_converted_inputs};
    *switches.at(position_among(text, {"nondeterministic", "reduced-precision", "down-converting"})) = true;
}

constexpr int64_t kBillion = 1'000'000'000;

constexpr auto kFlags = std::to_array<Flag>({
    {"--input", "NAME=FILE", "An input, as .npy or ONNX .pb. The others get seeded values", false,
     [](Request& r, Text text) { add_named(r.input_files, text, std::identity()); }},
    {"--shape", "NAME=1x128", "The shape of an input that has open dimensions", true,
     [](Request& r, Text text) { add_named(r.shapes, text, parse_shape); }},
    {"--output-dir", "DIR", "Write output_0.npy, output_1.npy, ... there", false,
     [](Request& r, Text text) { r.output_folder = text; }},
    {"--precision", "model|tf32|fp16|bf16", "What float32 convolutions and matrix products compute in", true,
     set_precision},
    {"--iterations", "N", "Runs on each thread (default 1)", false,
     [](Request& r, Text text) { r.iterations = parse_number(text, 1, kBillion); }},
    {"--threads", "N", "Threads that run the model at once (default 1)", false,
     [](Request& r, Text text) { r.threads = parse_number(text, 1, 1024); }},
    {"--eager", "", "Run the same plan without graphs", false,
     [](Request& r, Text) { r.options.eager = true; }},
    {"--verify", "", "Compare each replay with an eager run, and name the first operator that differs", false,
     [](Request& r, Text) { r.options.verify = true; }},
    {"--no-fusion", "", "Give each operator kernels of its own", true,
     [](Request& r, Text) { r.options.fuse = false; }},
    {"--libraries-only", "", "Give every convolution to cuDNN, and every matrix product to cuBLASLt", true,
     [](Request& r, Text) { r.options.own_kernels = false; }},
    {"--no-overlap", "", "Start each kernel only when the one before it has ended", false,
     [](Request& r, Text) { r.options.overlap_kernels = false; }},
    {"--expected-runs", "N", "Build a graph only if this many launches repay it (default 1000)", true,
     [](Request& r, Text text) { r.options.expected_runs = parse_number(text, 1, kBillion); }},
    {"--max-graph-steps", "N", "Cut graphs after this many steps", true,
     [](Request& r, Text text) { r.options.max_graph_steps = parse_number(text, 1, kBillion); }},
    {"--cached-stages", "N", "Plans and graphs that are kept for other shapes (default 64)", false,
     [](Request& r, Text text) { r.options.cached_stages = parse_number(text, 1, kBillion); }},
    {"--cache-dir", "DIR", "For compiled kernels and engine choices. Empty: no cache", false,
     [](Request& r, Text text) { r.options.cache_folder = text; }},
    {"--autotune", "", "Time the libraries' engines, and take the quickest", false,
     [](Request& r, Text) { r.options.engines.autotune = true; }},
    {"--allow-engines", "nondeterministic|reduced-precision|down-converting", "Admit such cuDNN engines",
     false, allow_engines},
    {"--no-tensor-cores", "", "Admit no cuDNN engine that uses them", false,
     [](Request& r, Text) { r.options.engines.allow_tensor_cores = false; }},
    {"--workspace-limit", "BYTES", "The most scratch memory for a cuDNN engine (default 256 MiB)", false,
     [](Request& r, Text text) { r.options.engines.workspace_limit = parse_number(text, 0, INT64_MAX); }},
    {"--pin-engine", "NODE=ENGINE", "Use this cuDNN engine for a node, or for all with *", false,
     [](Request& r, Text text) { add_named(r.options.engines.pinned, text, std::identity()); }},
    {"--errata", "FILE", "Engines to avoid, in the JSON format of cuDNN's frontend", false,
     [](Request& r, Text text) { r.options.engines.errata = text; }},
});

}  // namespace

std::span<const Flag> model_flags() { return kFlags; }

Request parse_request(std::span<const std::string> words) {
    require(words.size() % 2 == 1, "this program is started by 'graphlens run'");
    Request request{words[0]};
    for (size_t i = 1; i < words.size(); i += 2) {
        const auto* flag = std::ranges::find(kFlags, words[i], &Flag::name);
        require(flag != kFlags.end(), "there is no option {}", printable(words[i]));
        try {
            flag->apply(request, words[i + 1]);
        } catch (const InputError& error) {
            throw InputError("{} {}: {}", flag->name, flag->value, error.what());
        }
    }
    require(!request.options.eager || !request.options.verify,
            "--verify compares with a replay, so it cannot go with --eager");
    return request;
}

Job load_job(const Request& request) {
    Job job{import_model(request.model)};
    check_model(job.definition, request.options);
    const std::vector<Port>& ports = job.definition.graph.inputs;
    std::map<std::string, Shape> shapes = request.shapes;
    job.inputs.resize(ports.size());
    for (const auto& [name, file] : request.input_files) {
        Tensor& input = job.inputs[port_named(ports, name)];
        input = read_tensor(file);
        const Shape& asked = shapes.emplace(name, input.shape()).first->second;
        require(asked == input.shape(), "input '{}' is {} in its file, but --shape says {}", printable(name),
                format_shape(input.shape()), format_shape(asked));
    }
    std::vector<TensorType> types = choose_input_types(ports, shapes, job.notes);
    for (size_t i = 0; i < ports.size(); ++i) {
        if (!request.input_files.contains(ports[i].name)) {
            job.inputs[i] = seeded_tensor(types[i], i);
            job.notes.push_back(fmt::format("input '{}' was not given, so it is filled with seeded values",
                                            printable(ports[i].name)));
        } else if (types[i].element == DataType::bf16 && job.inputs[i].type().element == DataType::f32) {
            // NumPy has no bfloat16.
            job.inputs[i] = job.inputs[i].converted(DataType::bf16);
        }
        types[i] = job.inputs[i].type();
    }
    check_inputs(ports, types);
    return job;
}

}  // namespace graphlens::runtime
