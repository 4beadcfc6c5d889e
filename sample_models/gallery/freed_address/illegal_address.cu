// A large cache is freed, which unmaps it. The next replay dies of an illegal address.
#include "common.hpp"

int main() {
    constexpr int kCacheCount = 16 << 20;
    const cudaStream_t stream = create_stream();
    float* cache = device_floats(kCacheCount, 1);

    CHECK(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
    scale<<<kBlocks, kThreads, 0, stream>>>(cache, kCacheCount, 0.5f);
    const cudaGraphExec_t exec = finish_capture(stream);
    CHECK(cudaGraphLaunch(exec, stream));
    print_digest(cache);

    // expect: error[freed-address]
    CHECK(cudaFree(cache));
    CHECK(cudaGraphLaunch(exec, stream));
    if (cudaStreamSynchronize(stream) != cudaSuccess) std::abort();
}
