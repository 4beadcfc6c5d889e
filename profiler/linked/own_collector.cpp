#include "profiler/linked/own_collector.hpp"

#include <dlfcn.h>
#include <unistd.h>

#include <csignal>
#include <cstdlib>
#include <mutex>
#include <optional>
#include <thread>

#include "core/support/error.hpp"
#include "profiler/collector/collector.hpp"
#include "profiler/collector/environment.hpp"

namespace graphlens::profiler {
namespace {

namespace fs = std::filesystem;

struct OwnCollector {
    pid_t process = getpid();
    std::string obstacle;
    void (*settle_timing)() = nullptr;
    void (*ignore_thread)(bool) = nullptr;
    std::mutex mutex;
    std::optional<Collector> collector;
    bool part_is_open = false;
};

OwnCollector& own() {
    static auto& state = *new OwnCollector;
    return state;
}

/// A thread that collects must not be recorded, or it could wait for itself to make room.
class Collecting {
public:
    Collecting() { own().ignore_thread(true); }
    Collecting(const Collecting&) = delete;
    Collecting& operator=(const Collecting&) = delete;
    ~Collecting() { own().ignore_thread(false); }

private:
    std::scoped_lock<std::mutex> lock_{own().mutex};
};

fs::path own_folder() {
    Dl_info info{};
    dladdr(reinterpret_cast<void*>(own), &info);
    return fs::canonical(info.dli_fname).parent_path();
}

void load_recorder() {
    const char* injected = std::getenv("NVTX_INJECTION64_PATH");
    const fs::path shipped = own_folder() / "libgraphlens_recorder.so";
    void* recorder =
        dlopen(injected != nullptr && fs::path(injected).filename() == shipped.filename() ? injected
                                                                                          : shipped.c_str(),
               RTLD_NOW);
    if (recorder == nullptr) throw MachineError("cannot record: {}", dlerror());
    own().settle_timing = reinterpret_cast<void (*)()>(dlsym(recorder, "GraphlensSettleTiming"));
    own().ignore_thread = reinterpret_cast<void (*)(bool)>(dlsym(recorder, "GraphlensIgnoreThread"));
}

void collect_until_exit() {
    sigset_t all;
    sigfillset(&all);
    pthread_sigmask(SIG_BLOCK, &all, nullptr);
    for (;; std::this_thread::sleep_for(std::chrono::milliseconds(5))) {
        const Collecting collecting;
        std::optional<Collector>& collector = own().collector;
        if (!collector) return;
        try {
            collector->collect();
        } catch (const std::exception& error) {
            own().obstacle = error.what();
            collector.reset();
        }
    }
}

void shut_down() {
    if (own().process != getpid()) return;
    const Collecting collecting;
    own().collector.reset();
}

[[gnu::constructor]] void start() {
    try {
        const Settings settings = settings_in_force({});
        const Collector& collector = own().collector.emplace(settings.mode, true);
        for (const auto& [name, value] : recording_variables(settings, collector.folder(), own_folder()))
            setenv(name.c_str(), value.c_str(), 1);
        load_recorder();
        std::thread(collect_until_exit).detach();
        static_cast<void>(std::atexit(shut_down));
    } catch (const std::exception& error) {
        own().obstacle = error.what();
        own().collector.reset();
    }
}

template <class Body>
void with_collector(Body body) {
    if (own().process != getpid()) throw MachineError("cannot record in a forked process");
    if (own().settle_timing == nullptr) throw MachineError("{}", own().obstacle);
    own().settle_timing();
    const Collecting collecting;
    std::optional<Collector>& collector = own().collector;
    if (!collector) throw MachineError("recording has stopped: {}", own().obstacle);
    collector->collect();
    body(*collector);
}

}  // namespace

void begin_own_part(const fs::path& trace) {
    with_collector([&](Collector& collector) {
        if (own().part_is_open) throw InputError("another Recorder is recording: stop it first");
        collector.begin_part(std::make_unique<format::TraceWriter>(trace));
        own().part_is_open = true;
    });
}

void end_own_part() {
    with_collector([](Collector& collector) {
        own().part_is_open = false;
        collector.end_part();
    });
}

}  // namespace graphlens::profiler
