#include "runtime/gpu/shared_state.hpp"

#include "core/support/gpu.hpp"

namespace graphlens::runtime {

SharedState::SharedState(ModelDefinition definition, Options chosen)
    : planner(std::move(definition), std::move(chosen)),
      errata(options().engines.errata),
      disk(options().cache_folder),
      stages(options().cached_stages) {
    if (const auto reason = why_no_gpu()) throw MachineError("running a model needs a GPU, and {}", *reason);
    check(cudaGetDevice(&device), "finding the GPU");
    cudaDeviceProp properties{};
    check(cudaGetDeviceProperties(&properties, device), "querying the GPU");
    architecture = 10 * properties.major + properties.minor;
    device_name = properties.name;
    planner.target(architecture);
}

void SharedState::record(const std::function<void(Statistics&)>& change) {
    const std::scoped_lock lock(statistics_mutex_);
    change(statistics_);
}

std::string SharedState::engine_choice(const std::string& key, const std::function<std::string()>& decide) {
    return *engine_choices_.get(key, [&] {
        std::optional<std::string> text = disk.find(key);
        if (!text) disk.store(key, text.emplace(decide()));
        return std::make_shared<std::string>(*text);
    });
}

Statistics SharedState::statistics() {
    const std::scoped_lock lock(statistics_mutex_);
    statistics_.graph_launches = graph_launches;
    statistics_.host_waits = host_waits;
    return statistics_;
}

}  // namespace graphlens::runtime
