// graphlens-run: the GPU half of `graphlens run`, kept apart so that the command itself needs no CUDA
// library.

#include <algorithm>
#include <chrono>
#include <future>
#include <iostream>

#include "core/support/error.hpp"
#include "core/support/files.hpp"
#include "core/support/text.hpp"
#include "runtime/command/request.hpp"
#include "runtime/gpu/device_buffers.hpp"
#include "runtime/tensor/npy.hpp"

namespace graphlens::runtime {
namespace {

using Clock = std::chrono::steady_clock;

double nanoseconds_since(Clock::time_point start) {
    return std::chrono::duration<double, std::nano>(Clock::now() - start).count();
}

struct Outcome {
    std::vector<Tensor> outputs;
    double first_result = 0;
    std::vector<double> times;  ///< Of the runs after the first.
};

/// The first run finds the outputs' sizes. The later ones keep their buffers on the device.
Outcome run_repeatedly(const Model& model, const Job& job, int64_t iterations,
                       Clock::time_point loading_began) {
    constexpr size_t kMostTimes = 100'000;
    Outcome outcome{model.run(views_of(job.inputs))};
    outcome.first_result = nanoseconds_since(loading_began);
    if (iterations == 1) return outcome;
    DeviceBuffers buffers(job.inputs, outcome.outputs);
    for (int64_t i = 1; i < iterations; ++i) {
        const Clock::time_point start = Clock::now();
        buffers.run(model);
        if (outcome.times.size() < kMostTimes) outcome.times.push_back(nanoseconds_since(start));
    }
    outcome.outputs = buffers.read_outputs();
    return outcome;
}

void summarize(const Model& model, const Request& request, Outcome outcome) {
    for (size_t i = 0; i < outcome.outputs.size(); ++i)
        std::cout << fmt::format("output {} '{}': {}\n", i, printable(model.output_names()[i]),
                                 outcome.outputs[i].type().text());
    const Statistics statistics = model.statistics();
    for (const std::string& reason : statistics.isolations)
        std::cerr << "graphlens: note: " << reason << '\n';
    std::cout << fmt::format(
        "{}: {} captured, {}; first result after {}\n", count_of(request.iterations * request.threads, "run"),
        count_of(statistics.captures, "graph"), count_of(statistics.graph_launches, "launch"),
        format_duration(outcome.first_result));
    std::ranges::sort(outcome.times);
    if (!outcome.times.empty())
        std::cout << fmt::format("median of the later runs: {}\n",
                                 format_duration(outcome.times[outcome.times.size() / 2]));
    if (request.options.verify) std::cout << "verified: each replay matched its eager run\n";
}

void run(const Request& request) {
    const Clock::time_point began = Clock::now();
    Job job = load_job(request);
    for (const std::string& note : job.notes) std::cerr << "graphlens: note: " << note << '\n';
    const Model model(std::move(job.definition), request.options);
    std::error_code error;
    if (!request.output_folder.empty() &&
        !std::filesystem::create_directories(request.output_folder, error) && error)
        throw InputError("cannot make the folder {}: {}", printable(request.output_folder.string()),
                         error.message());

    const auto work = [&] { return run_repeatedly(model, job, request.iterations, began); };
    std::vector<std::future<Outcome>> others(request.threads - 1);
    for (std::future<Outcome>& other : others) other = std::async(std::launch::async, work);
    Outcome outcome = work();
    for (std::future<Outcome>& other : others)
        std::ranges::copy(other.get().times, std::back_inserter(outcome.times));

    for (size_t i = 0; !request.output_folder.empty() && i < outcome.outputs.size(); ++i)
        write_file(request.output_folder / fmt::format("output_{}.npy", i), format_npy(outcome.outputs[i]));
    summarize(model, request, std::move(outcome));
}

int refuse(const std::exception& error, int status) {
    std::cerr << "graphlens: " << error.what() << '\n';
    return status;
}

}  // namespace
}  // namespace graphlens::runtime

int main(int count, char** arguments) {
    namespace runtime = graphlens::runtime;
    try {
        runtime::run(runtime::parse_request(std::vector<std::string>(arguments + 1, arguments + count)));
        return 0;
    } catch (const runtime::VerifyError& error) {
        return runtime::refuse(error, 1);
    } catch (const graphlens::InputError& error) {
        return runtime::refuse(error, 2);
    } catch (const std::exception& error) {
        return runtime::refuse(error, 3);
    }
}
