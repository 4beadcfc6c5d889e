#include "profiler/collector/record.hpp"

#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <cstdlib>
#include <iostream>
#include <map>
#include <optional>
#include <system_error>

#include "core/support/error.hpp"
#include "core/support/files.hpp"
#include "core/support/text.hpp"
#include "profiler/collector/collector.hpp"
#include "profiler/collector/environment.hpp"
#include "profiler/collector/rotation.hpp"

namespace graphlens::profiler {
namespace {

/// Holds back the signals that are meant for the program, the news of its end, and those of a failed write.
class HeldSignals {
public:
    HeldSignals() {
        sigemptyset(&held_);
        for (const int signal :
             {SIGCHLD, SIGINT, SIGQUIT, SIGTERM, SIGHUP, SIGUSR1, SIGUSR2, SIGPROF, SIGPIPE, SIGXFSZ})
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

bool asks_to_stop(int signal) { return signal == SIGINT || signal == SIGTERM || signal == SIGHUP; }

/// Collects until the command and the recorded processes that it started have ended.
class Watch {
public:
    Watch(Collector& collector, const RecordOptions& options) : collector_(collector) {
        if (options.most_bytes != 0) rotation_.emplace(collector, options.output, options.most_bytes);
    }

    int run(pid_t child, const HeldSignals& signals) {
        int status = 0;
        while (waitpid(child, &status, WNOHANG) == 0) pass_on(step(signals), {child});
        wait_for_workers(signals);
        collector_.retire_all();
        if (rotation_) rotation_->finish();
        const int shell_status = WIFSIGNALED(status) ? 128 + WTERMSIG(status) : WEXITSTATUS(status);
        collector_.end_part(shell_status,
                            stop_signal_ != 0 || (WIFSIGNALED(status) && asks_to_stop(WTERMSIG(status))));
        return shell_status;
    }

private:
    siginfo_t step(const HeldSignals& signals) {
        constexpr long kPause = 5'000'000;
        collector_.collect();
        if (rotation_) rotation_->advance();
        const siginfo_t signal = signals.wait(kPause);
        if (signal.si_signo == SIGPROF) collector_.request_timing();
        if (asks_to_stop(signal.si_signo)) stop_signal_ = signal.si_signo;
        return signal;
    }

    /// What the terminal sends reaches the program by itself, as does what the program sends to its group.
    static void pass_on(const siginfo_t& signal, const std::vector<pid_t>& processes) {
        if (signal.si_signo == 0 || signal.si_signo == SIGCHLD || signal.si_signo == SIGPROF ||
            signal.si_code > 0 || signal.si_pid == getpid())
            return;
        for (const pid_t process : processes) {
            if (process != signal.si_pid) kill(process, signal.si_signo);
        }
    }

    void wait_for_workers(const HeldSignals& signals) {
        constexpr int64_t kPatience = 2'000'000'000;
        collector_.collect();
        const int64_t command_ended = format::now();
        bool told = false;
        bool asked = false;
        for (std::vector<pid_t> workers; !(workers = collector_.running_processes()).empty();) {
            if (!told && format::now() - command_ended > kPatience) {
                told = true;
                std::cerr << "graphlens: waiting for process " << workers[0]
                          << ", which the command left running. Ctrl-C twice ends the recording\n";
                // The command died of the request before it could pass it on.
                if (stop_signal_ != 0 && !asked) pass_on({.si_signo = stop_signal_}, workers);
            }
            const siginfo_t signal = step(signals);
            pass_on(signal, workers);
            if (asks_to_stop(signal.si_signo) && std::exchange(asked, true)) return;
        }
    }

    Collector& collector_;
    std::optional<Rotation> rotation_;
    int stop_signal_ = 0;
};

}  // namespace

int record(const RecordOptions& options) {
    if (options.command.empty()) throw InputError("no command to record");
    if (options.most_bytes != 0 && options.most_bytes < Rotation::kLeastBytes)
        throw InputError("the size limit has to be at least 1 MB");
    if (options.most_bytes != 0 && plan_replacement(options.output).temporary.empty())
        throw InputError("{} is not a file, so it cannot be split to stay under a size limit",
                         options.output.string());
    const Settings settings = settings_in_force({options.mode, options.timed_launches});
    Collector collector(settings.mode, options.most_bytes != 0);
    const auto environment = environment_with(
        recording_variables(settings, collector.folder(), install_prefix() / "lib/graphlens"));
    auto writer = std::make_unique<format::TraceWriter>(options.output);
    // With this set, libdw would fetch debug information from the network while the program waits.
    unsetenv("DEBUGINFOD_URLS");
    // If it were ignored, the program's status would be lost.
    static_cast<void>(std::signal(SIGCHLD, SIG_DFL));
    const HeldSignals signals;
    const pid_t child = spawn(options.command, environment, signals.original());
    collector.begin_part(std::move(writer));
    const int status = Watch(collector, options).run(child, signals);
    for (const std::string& notice : collector.notices())
        std::cerr << "graphlens: " << printable(notice) << '\n';
    return status;
}

}  // namespace graphlens::profiler
