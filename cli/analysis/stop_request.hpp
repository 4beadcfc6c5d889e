#pragma once

#include <array>
#include <csignal>

namespace graphlens::cli {

/// Holds back Ctrl-C and `kill` while it lives, so that a half-written file can be removed first. A second
/// signal acts at once.
class StopRequest {
public:
    StopRequest() {
        struct sigaction action{};
        action.sa_handler = [](int signal) { pending = signal; };
        action.sa_flags = static_cast<int>(SA_RESETHAND);
        for (size_t i = 0; i < kSignals.size(); ++i) {
            sigaction(kSignals.at(i), nullptr, &earlier_.at(i));
            if (earlier_.at(i).sa_handler != SIG_IGN) sigaction(kSignals.at(i), &action, nullptr);
        }
    }
    StopRequest(const StopRequest&) = delete;
    StopRequest& operator=(const StopRequest&) = delete;
    ~StopRequest() {
        for (size_t i = 0; i < kSignals.size(); ++i) sigaction(kSignals.at(i), &earlier_.at(i), nullptr);
        if (made()) std::raise(pending);
    }

    static bool made() { return pending != 0; }

private:
    static constexpr std::array kSignals = {SIGINT, SIGTERM, SIGHUP};
    static inline volatile std::sig_atomic_t pending = 0;
    std::array<struct sigaction, kSignals.size()> earlier_{};
};

}  // namespace graphlens::cli
