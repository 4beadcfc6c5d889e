#include "runtime/gpu/autotuning.hpp"

#include <algorithm>
#include <array>

namespace graphlens::runtime {

double median_time(const LibraryLaunch& candidate, cudaStream_t stream) {
    constexpr int kChain = 4;
    const DeviceMemory workspace = allocate_on_device(candidate.workspace_bytes);
    candidate.launch(stream, workspace.get());
    Capture capture(stream);
    for (int i = 0; i < kChain; ++i) candidate.launch(stream, workspace.get());
    const OwnedExecutable chain = instantiate(capture.finish().get());

    std::array<OwnedEvent, 7> ends;
    for (OwnedEvent& end : ends) {
        end = make_event(cudaEventDefault);
        check(cudaGraphLaunch(chain.get(), stream), "timing an engine");
        check(cudaEventRecord(end.get(), stream), "timing an engine");
    }
    wait_for(stream);
    std::array<float, 6> milliseconds{};
    for (size_t i = 0; i < milliseconds.size(); ++i)
        check(cudaEventElapsedTime(&milliseconds.at(i), ends.at(i).get(), ends.at(i + 1).get()),
              "timing an engine");
    std::ranges::sort(milliseconds);
    return 1000.0 * milliseconds[milliseconds.size() / 2] / kChain;
}

}  // namespace graphlens::runtime
