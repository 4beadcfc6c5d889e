// Launches a graph whose input was freed, and then ends in the way that its argument names.
#include <cupti_callbacks.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <string>

#include "common.hpp"

__global__ void store(float* target) { *target = 1; }

void launch_after_free() {
    const cudaStream_t stream = create_stream();
    float* bias = device_floats(kCount, 1);
    float* output = device_floats(kCount, 0);
    CHECK(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
    accumulate<<<kBlocks, kThreads, 0, stream>>>(output, bias, kCount);
    const cudaGraphExec_t exec = finish_capture(stream);
    CHECK(cudaFree(bias));
    CHECK(cudaGraphLaunch(exec, stream));
    print_digest(output);
}

void fork_and_wait(bool child_uses_cuda) {
    const pid_t child = fork();
    if (child == 0) {
        void* memory = nullptr;
        if (child_uses_cuda) _exit(cudaMalloc(&memory, 1));
        std::exit(5);
    }
    int status = 0;
    waitpid(child, &status, 0);
    std::printf("child %d\n", status);
}

int main(int /*count*/, char** arguments) {
    std::setvbuf(stdout, nullptr, _IONBF, 0);
    const std::string ending = arguments[1];
    launch_after_free();
    if (ending == "kill") raise(SIGKILL);
    if (ending == "segfault") *static_cast<volatile int*>(nullptr) = 1;
    if (ending == "abort") std::abort();
    if (ending == "_exit") _exit(7);
    if (ending == "interrupt") raise(SIGINT);
    if (ending == "fork" || ending == "fork_uses_cuda") fork_and_wait(ending != "fork");
    if (ending == "exec") execl(arguments[0], arguments[0], "return", nullptr);
    if (ending == "sticky_error") {
        store<<<1, 1>>>(nullptr);
        std::printf("status %d\n", cudaDeviceSynchronize());
        std::printf("status %d\n", cudaStreamBeginCapture(cudaStreamPerThread, cudaStreamCaptureModeGlobal));
    }
    if (ending == "reset") {
        CHECK(cudaDeviceReset());
        launch_after_free();
    }
    if (ending == "subscribe") {
        CUpti_SubscriberHandle subscriber = nullptr;
        const auto ignore = [](void*, CUpti_CallbackDomain, CUpti_CallbackId, const void*) {};
        std::puts(cuptiSubscribe(&subscriber, ignore, nullptr) == CUPTI_SUCCESS ? "subscribed" : "refused");
    }
}
