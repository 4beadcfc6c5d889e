#include "profiler/collector/record.hpp"

#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <cstdlib>
#include <map>
#include <system_error>

#include "core/support/error.hpp"
#include "core/support/files.hpp"
#include "profiler/collector/collector.hpp"
#include "profiler/spool/spool.hpp"

namespace graphlens::profiler {
namespace {

/// Holds back the signals that are meant for the program, and the news of its end.
class HeldSignals {
public:
    HeldSignals() {
        sigemptyset(&held_);
        for (const int signal : {SIGCHLD, SIGINT, SIGQUIT, SIGTERM, SIGHUP, SIGUSR1, SIGUSR2})
            sigaddset(&held_, signal);
        pthread_sigmask(SIG_BLOCK, &held_, &original_);
    }
    HeldSignals(const HeldSignals&) = delete;
    HeldSignals& operator=(const HeldSignals&) = delete;
    ~HeldSignals() {
        while (wait(0).si_signo != 0) {
        }
        pthread_sigmask(SIG_SETMASK, &original_, nullptr);
    }

    const sigset_t& original() const { return original_; }

    siginfo_t wait(long nanoseconds) const {
        const timespec timeout = {0, nanoseconds};
        siginfo_t signal{};
        return sigtimedwait(&held_, &signal, &timeout) > 0 ? signal : siginfo_t{};
    }

private:
    sigset_t held_{};
    sigset_t original_{};
};

std::vector<std::string> environment_with(const std::map<std::string, std::string>& settings) {
    std::vector<std::string> environment;
    for (char** next = environ; *next != nullptr; ++next) {
        const std::string entry = *next;
        if (!settings.contains(entry.substr(0, entry.find('=')))) environment.push_back(entry);
    }
    for (const auto& [name, value] : settings) environment.push_back(fmt::format("{}={}", name, value));
    return environment;
}

std::vector<char*> pointers_to(std::vector<std::string>& words) {
    std::vector<char*> pointers(words.size() + 1);
    for (size_t i = 0; i < words.size(); ++i) pointers[i] = words[i].data();
    return pointers;
}

pid_t spawn(std::vector<std::string> command, std::vector<std::string> environment, const sigset_t& mask) {
    posix_spawnattr_t attributes;
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setsigmask(&attributes, &mask);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK);
    pid_t child = 0;
    const int error = posix_spawnp(&child, command[0].c_str(), nullptr, &attributes,
                                   pointers_to(command).data(), pointers_to(environment).data());
    posix_spawnattr_destroy(&attributes);
    if (error != 0) throw InputError("cannot run {}: {}", command[0], std::generic_category().message(error));
    return child;
}

int collect_until_exit(Collector& collector, pid_t child, const HeldSignals& signals) {
    constexpr long kPause = 5'000'000;
    constexpr int kPausesForStragglers = 400;
    int status = 0;
    while (waitpid(child, &status, WNOHANG) == 0) {
        collector.collect();
        // What the terminal sends reaches the program by itself.
        const siginfo_t signal = signals.wait(kPause);
        if (signal.si_signo != 0 && signal.si_signo != SIGCHLD && signal.si_code <= 0 &&
            signal.si_pid != child)
            kill(child, signal.si_signo);
    }
    for (int pause = 0; pause < kPausesForStragglers && collector.collect(); ++pause) signals.wait(kPause);
    return WIFSIGNALED(status) ? 128 + WTERMSIG(status) : WEXITSTATUS(status);
}

}  // namespace

int record(const RecordOptions& options) {
    if (options.command.empty()) throw InputError("no command to record");
    const auto recorder = install_prefix() / "lib/graphlens/libgraphlens_recorder.so";
    if (!std::filesystem::exists(recorder)) {
        throw MachineError("cannot record: {} is missing, as in a build without the CUDA Toolkit",
                           recorder.string());
    }
    const TemporaryFolder spools;
    Collector collector(spools.path(), options.output);
    const auto environment = environment_with({{"CUDA_INJECTION64_PATH", recorder},
                                               {"NVTX_INJECTION64_PATH", recorder},
                                               {kSpoolFolderVariable, spools.path()},
                                               {kCollectorVariable, std::to_string(getpid())}});
    // With this set, libdw would fetch debug information from the network while the program waits.
    unsetenv("DEBUGINFOD_URLS");
    static_cast<void>(
        std::signal(SIGCHLD, SIG_DFL));  // If it were ignored, the program's status would be lost.
    const HeldSignals signals;
    const pid_t child = spawn(options.command, environment, signals.original());
    collector.begin();
    const int status = collect_until_exit(collector, child, signals);
    collector.finish(status);
    return status;
}

}  // namespace graphlens::profiler
