#pragma once

#include <functional>
#include <stdexcept>

namespace graphlens {

/// Told how much of a long job is done, from 0 to 1. Returning false makes the job throw Cancelled.
using Progress = std::function<bool(double done)>;

class Cancelled : public std::runtime_error {
public:
    Cancelled() : std::runtime_error("cancelled") {}
};

inline void tell(const Progress& progress, double done) {
    if (progress && !progress(done)) throw Cancelled();
}

}  // namespace graphlens
