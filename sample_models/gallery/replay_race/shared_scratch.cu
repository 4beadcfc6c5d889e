// Two graphs use one scratch buffer, and are launched into two streams with nothing to order them.
#include "common.hpp"

cudaGraphExec_t capture(float* data, float* scratch, cudaStream_t stream) {
    CHECK(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
    CHECK(cudaMemcpyAsync(scratch, data, kBytes, cudaMemcpyDeviceToDevice, stream));
    transform<<<kBlocks, kThreads, 0, stream>>>(scratch, scratch, kCount, 10000);
    accumulate<<<kBlocks, kThreads, 0, stream>>>(data, scratch, kCount);
    return finish_capture(stream);
}

int main() {
    const cudaStream_t audio_stream = create_stream();
    const cudaStream_t video_stream = create_stream();
    float* audio = device_floats(kCount, 1);
    float* video = device_floats(kCount, 2);
    float* scratch = device_floats(kCount, 0);
    const cudaGraphExec_t audio_graph = capture(audio, scratch, audio_stream);
    const cudaGraphExec_t video_graph = capture(video, scratch, video_stream);

    for (int frame = 0; frame < 3; ++frame) {
        CHECK(cudaGraphLaunch(audio_graph, audio_stream));
        // expect: warning[replay-race]
        CHECK(cudaGraphLaunch(video_graph, video_stream));
        CHECK(cudaDeviceSynchronize());
    }
    print_digest(audio);
}
