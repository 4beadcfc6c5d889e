#include "tests/runtime/support/backend.hpp"

#include <fmt/core.h>

namespace graphlens::runtime {

void expect_runs_match(const Case& tested, const Options& options, double limit, size_t most_runs) {
    constexpr std::array kPrecisions{"model", "tf32", "fp16", "bf16"};
    const std::string title = fmt::format("{} ({} precision, {}{})", tested.name(),
                                          kPrecisions.at(static_cast<size_t>(options.precision)),
                                          options.eager ? "eager" : "replayed",
                                          !options.fuse         ? ", unfused"
                                          : options.own_kernels ? ""
                                                                : ", libraries only");
    SCOPED_TRACE(title);
    try {
        const backend::Runner run = backend::load(import_model(tested.model()), options);
        const std::vector<Case::Run> runs = tested.runs();
        ASSERT_FALSE(runs.empty());
        double largest = 0;
        for (size_t i = 0; i < std::min(runs.size(), most_runs); ++i) {
            SCOPED_TRACE(fmt::format("run {}", i));
            largest = std::max(largest, expect_close(run(runs[i].inputs), runs[i].outputs, limit));
        }
        fmt::print("relative error {:.1e}: {}\n", largest, title);
    } catch (const std::exception& error) {
        ADD_FAILURE() << error.what();
    }
}

}  // namespace graphlens::runtime
