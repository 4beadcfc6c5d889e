#pragma once

#include <unistd.h>

#include <chrono>
#include <iostream>
#include <string>

#include "core/support/progress.hpp"

namespace graphlens::cli {

/// Shows how far a job has come, if standard error is a terminal and the job is long enough to notice.
/// The line is erased when the job ends.
class ProgressLine {
public:
    explicit ProgressLine(std::string job) : job_(std::move(job)) {}
    ProgressLine(const ProgressLine&) = delete;
    ProgressLine& operator=(const ProgressLine&) = delete;
    ~ProgressLine() {
        if (shown_ >= 0) std::cerr << "\r\x1b[K";
    }

    Progress callback() {
        if (isatty(STDERR_FILENO) == 0) return {};
        return [this](double done) {
            const int percent = static_cast<int>(done * 100);
            if (percent != shown_ && std::chrono::steady_clock::now() >= quiet_until_) {
                std::cerr << "\r" + job_ + " " + std::to_string(percent) + "%";
                shown_ = percent;
            }
            return true;
        };
    }

private:
    std::string job_;
    std::chrono::steady_clock::time_point quiet_until_ =
        std::chrono::steady_clock::now() + std::chrono::milliseconds(300);
    int shown_ = -1;
};

}  // namespace graphlens::cli
