// Does what the recorder can see with no GPU, as its arguments say, one after another.
#include <dlfcn.h>
#include <nvtx3/nvToolsExt.h>
#include <nvtx3/nvToolsExtMem.h>
#include <nvtx3/nvToolsExtPayload.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <cstdlib>
#include <iostream>
#include <span>
#include <string>
#include <thread>
#include <vector>

namespace {

[[gnu::noinline]] void announce_block(bool released = true) {
    static std::array<char, 256> block;
    const nvtxMemVirtualRangeDesc_t range{block.size(), block.data()};
    const nvtxMemRegionsRegisterBatch_t made{.extCompatID = NVTX_EXT_COMPATID_MEM,
                                             .structSize = sizeof(made),
                                             .regionType = NVTX_MEM_TYPE_VIRTUAL_ADDRESS,
                                             .regionCount = 1,
                                             .regionDescElementSize = sizeof(range),
                                             .regionDescElements = &range};
    nvtxMemRegionsRegister(nullptr, &made);
    if (!released) return;
    const nvtxMemRegionRef_t reference{block.data()};
    const nvtxMemRegionsUnregisterBatch_t gone{.extCompatID = NVTX_EXT_COMPATID_MEM,
                                               .structSize = sizeof(gone),
                                               .refType = NVTX_MEM_REGION_REF_TYPE_POINTER,
                                               .refCount = 1,
                                               .refElementSize = sizeof(reference),
                                               .refElements = &reference};
    nvtxMemRegionsUnregister(nullptr, &gone);
}

void push_ranges(int count) {
    for (int i = 0; i < count; ++i) {
        nvtxRangePushA("step");
        nvtxRangePop();
    }
}

void run_threads() {
    std::vector<std::jthread> threads(8);
    for (std::jthread& thread : threads)
        thread = std::jthread([] {
            push_ranges(2000);
            announce_block();
        });
}

/// Each line is 1 if the lookup gives what it does with no wrappers.
void look_up_symbols() {
    std::cout << (dlsym(RTLD_NEXT, "dlsym") == dlsym(RTLD_DEFAULT, "dlsym")) << '\n';
    void* driver = dlopen("libcuda.so.1", RTLD_LAZY | RTLD_NOLOAD);
    std::cout << (driver != nullptr || (dlsym(RTLD_DEFAULT, "cuInit") == nullptr && dlerror() != nullptr))
              << '\n';
}

/// By a third process, as a service manager would.
void have_parent_stopped() {
    const pid_t parent = getppid();
    if (fork() == 0) _exit(kill(parent, SIGTERM));
}

void leave_a_worker(const char* program) {
    if (fork() == 0) execl(program, program, "nap", "nap", "block", nullptr);
    sleep(1);
}

}  // namespace

int main(int count, char** arguments) {
    std::cout << std::unitbuf;
    nvtxRangePushA("whole \"run\"");
    for (const std::string step : std::span(arguments + 1, count - 1)) {
        if (step.ends_with("block")) announce_block(step != "held-block");
        if (step == "payload") nvtxRangePopPayload(nullptr, nullptr, 0);

        if (step == "threads") run_threads();
        if (step == "flood") push_ranges(400'000);
        if (step == "symbols") look_up_symbols();
        if (step == "worker") leave_a_worker(arguments[0]);
        if (step == "nap") sleep(1);
        if (step == "pause") pause();
        if (step == "stop_parent") have_parent_stopped();
        if (step == "kill_parent") kill(getppid(), SIGKILL);
        if (step == "kill") kill(getpid(), SIGKILL);
        if (step == "abort") std::abort();
        if (step == "fail") _exit(7);
        if (step == "print") std::cout << "done\n";
    }
    return 0;
}
