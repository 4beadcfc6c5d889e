// Usage: runtime_benchmark MODE [MODEL [FLAG VALUE]...], with the flags of `graphlens run` ("" for a switch).
//   latency MODEL    times loading and running it, and prints JSON
//   load MODEL       times only the loading and the first run, which fill the caches
//   steps MODEL      times --iterations runs, reading the first output back after each
//   floor MODEL      prints the work that its plan cannot avoid, as JSON
//   segments         times a chain of 1,000 kernels, cut into more and more graphs
//   node             prints the microseconds that one more kernel adds to such a chain
//   host             times the call of run() against a bare graph launch

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include <algorithm>
#include <chrono>
#include <iostream>

#include "benchmarks/runtime/floor.hpp"
#include "core/support/error.hpp"
#include "core/support/files.hpp"
#include "runtime/command/request.hpp"
#include "runtime/gpu/device_buffers.hpp"
#include "runtime/onnx/import.hpp"
#include "runtime/tensor/npy.hpp"

namespace graphlens::runtime {
namespace {

using Action = std::function<void()>;

double microseconds(const Action& action) {
    const auto start = std::chrono::steady_clock::now();
    action();
    return std::chrono::duration<double, std::micro>(std::chrono::steady_clock::now() - start).count();
}

/// The median of what `sample` gives in 0.15 s, after 0.05 s that bring the clocks up.
double median(const std::function<double()>& sample) {
    std::vector<double> times;
    for (double spent = 0; spent < 200'000 || times.size() < 9;) {
        spent += microseconds([&] { times.push_back(sample()); });
        if (spent < 50'000) times.clear();
    }
    std::ranges::sort(times);
    return times[times.size() / 2];
}

double median_time(const Action& action) {
    return median([&] { return microseconds(action); });
}

/// Of `submit` alone, on an idle stream.
double median_host_time(const Action& submit) {
    return median([&] {
        const double time = microseconds(submit);
        check(cudaDeviceSynchronize(), "waiting");
        return time;
    });
}

void time_model(const std::string& mode, const Request& request) {
    Job job;
    std::optional<Model> model;
    std::vector<Tensor> outputs;
    const double load = microseconds([&] {
        job = load_job(request);
        model.emplace(std::move(job.definition), request.options);
        outputs = model->run(views_of(job.inputs));
    });
    if (mode == "load") {
        std::cout << nlohmann::json{{"load_seconds", load / 1e6}} << '\n';
        return;
    }

    DeviceBuffers buffers(job.inputs, outputs);
    const double time = median_time([&] {
        if (mode == "latency") buffers.run(*model);
        for (int64_t step = 0; mode == "steps" && step < request.iterations; ++step) {
            buffers.submit(*model);
            copy_now(outputs[0].data(), buffers.outputs()[0].data, outputs[0].bytes().size(),
                     buffers.stream());
        }
    });
    outputs = buffers.read_outputs();
    for (size_t i = 0; !request.output_folder.empty() && i < outputs.size(); ++i)
        write_file(request.output_folder / fmt::format("output_{}.npy", i), format_npy(outputs[i]));
    std::cout << nlohmann::json{{"microseconds", time},
                                {"load_seconds", load / 1e6},
                                {"held_bytes", held_device_bytes()},
                                {"peak_bytes", peak_device_bytes()}}
              << '\n';
}

void print_floor(const Request& request) {
    Job job = load_job(request);
    std::vector<TensorType> types(job.inputs.size());
    std::ranges::transform(job.inputs, types.begin(), &Tensor::type);
    const Planner planner(std::move(job.definition), request.options);
    const Floor floor = floor_of(planner.first_stage(types));
    std::cout << nlohmann::json{{"bytes", floor.bytes},
                                {"operations", floor.operations},
                                {"steps", floor.steps},
                                {"critical_path", floor.critical_path}}
              << '\n';
}

ModelDefinition chain_of(int kernels) {
    Graph graph{.inputs = {{"0"}}, .outputs = {std::to_string(kernels)}};
    for (int i = 0; i < kernels; ++i)
        graph.nodes.push_back({"Sin", {std::to_string(i)}, {std::to_string(i + 1)}});
    return {graph};
}

void time_segments() {
    constexpr int kSteps = 1000;
    const std::vector<Tensor> values{seeded_tensor({DataType::f32, {1024}}, 0)};
    DeviceBuffers buffers(values, values);
    std::cout << "| segments | run, µs | without overlap, µs | first run, ms |\n|---|---|---|---|\n";
    for (const size_t graphs : {1, 2, 5, 10, 20, 50, 100, 200, 500, 1000, 0}) {
        // The copies of the input and the output are steps too.
        Options options{
            .eager = graphs == 0, .fuse = false, .max_graph_steps = kSteps / std::max<size_t>(graphs, 1)};
        const Model model(chain_of(kSteps - 2), options);
        options.overlap_kernels = false;
        const Model serial(chain_of(kSteps - 2), options);
        buffers.run(serial);
        const double first = microseconds([&] { buffers.run(model); });
        const double overlapped = median_time([&] { buffers.run(model); });
        std::cout << fmt::format("| {} | {:.0f} | {:.0f} | {:.0f} |\n",
                                 graphs == 0 ? "eager" : std::to_string(model.statistics().captures),
                                 overlapped, median_time([&] { buffers.run(serial); }), first / 1000);
    }
}

void time_node() {
    constexpr int kKernels = 1000;
    const std::vector<Tensor> values{seeded_tensor({DataType::f32, {1}}, 0)};
    DeviceBuffers buffers(values, values);
    const Model model(chain_of(kKernels), {.fuse = false});
    std::cout << median_time([&] { buffers.run(model); }) / kKernels << '\n';
}

void time_host() {
    const std::vector<Tensor> values{seeded_tensor({DataType::f32, {1024}}, 0)};
    const Model model(chain_of(50), {.fuse = false});
    DeviceBuffers first(values, values);
    const DeviceBuffers second(values, values);

    Capture capture(first.stream());
    first.submit(model);
    const OwnedExecutable bare = instantiate(capture.finish().get());
    const double launch =
        median_host_time([&] { check(cudaGraphLaunch(bare.get(), first.stream()), "launching"); });
    const double same = median_host_time([&] { first.submit(model); });
    bool is_odd = false;
    const double changing = median_host_time([&] {
        const DeviceBuffers& buffers = (is_odd = !is_odd) ? first : second;
        model.run(buffers.inputs(), buffers.outputs(), first.stream());
    });
    std::cout << fmt::format(
        "host time: a bare launch {:.1f} µs, run() {:.1f} µs, run() with other buffers {:.1f} µs\n", launch,
        same, changing);
}

void run(const std::vector<std::string>& words) {
    const std::string mode = words.empty() ? "" : words[0];
    const auto request = [&] { return parse_request(std::span(words).subspan(1)); };
    if (mode != "floor") check(cudaFree(nullptr), "starting CUDA");
    if (mode == "segments") {
        time_segments();
    } else if (mode == "node") {
        time_node();
    } else if (mode == "host") {
        time_host();
    } else if (mode == "floor") {
        print_floor(request());
    } else if (mode == "latency" || mode == "load" || mode == "steps") {
        time_model(mode, request());
    } else {
        throw InputError("the mode is one of latency, load, steps, floor, segments, node and host");
    }
}

}  // namespace
}  // namespace graphlens::runtime

int main(int count, char** arguments) try {
    graphlens::runtime::run({arguments + 1, arguments + count});
    return 0;
} catch (const std::exception& error) {
    std::cerr << "runtime_benchmark: " << error.what() << '\n';
    return 1;
}
