#pragma once

#include <ostream>

namespace graphlens::cli {

/// Says what this machine has and lacks, and what to do about it. Returns whether it can record and run
/// models.
bool examine_machine(std::ostream& out);

/// Gives the GPU a little work, for examine_machine to record. Returns the driver's status.
int probe_gpu();

}  // namespace graphlens::cli
