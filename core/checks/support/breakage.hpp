#pragma once

#include <vector>

#include "core/checks/finding.hpp"

namespace graphlens::core::checks {

/// The one cause of a failed capture. Each kind has its check.
struct Breakage {
    enum class Kind : uint8_t {
        illegal,
        other_thread,
        collector,
        destructor,
        set_up,
        unjoined,
        outside,
        unseen
    };
    Kind kind = Kind::illegal;
    const Capture* capture = nullptr;
    Call offender;
    const Failure* failure = nullptr;  ///< Null if the offender succeeded.
};

std::vector<Breakage> find_breakages(const Trace& trace);

/// A finding with the evidence that every broken capture has: the offender, the beginning and the end.
Finding breakage_finding(const Trace& trace, const Breakage& breakage, std::string message, std::string fix);

}  // namespace graphlens::core::checks
