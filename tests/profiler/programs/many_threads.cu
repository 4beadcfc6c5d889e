// 32 threads capture, instantiate and launch graphs at once, with eager work between.
#include <thread>
#include <vector>

#include "common.hpp"

int main() {
    std::vector<float*> totals;
    std::vector<std::thread> threads;
    for (int i = 0; i < 32; ++i) totals.push_back(device_floats(kCount, 0));
    const float* ones = device_floats(kCount, 1);
    for (float* total : totals) {
        threads.emplace_back([=] {
            const cudaStream_t stream = create_stream();
            for (int round = 0; round < 5; ++round) {
                CHECK(cudaStreamBeginCapture(stream, cudaStreamCaptureModeThreadLocal));
                for (int node = 0; node < 10; ++node)
                    accumulate<<<kBlocks, kThreads, 0, stream>>>(total, ones, kCount);
                const cudaGraphExec_t exec = finish_capture(stream);
                for (int launch = 0; launch < 20; ++launch) {
                    CHECK(cudaGraphLaunch(exec, stream));
                    accumulate<<<kBlocks, kThreads, 0, stream>>>(total, ones, kCount);
                }
                CHECK(cudaStreamSynchronize(stream));
                CHECK(cudaGraphExecDestroy(exec));
            }
        });
    }
    for (std::thread& thread : threads) thread.join();
    for (const float* total : totals) print_digest(total);
}
