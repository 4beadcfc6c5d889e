#pragma once

namespace graphlens::profiler {

/// Records the stack at each fatal signal that the program does not handle itself, then lets it die as it
/// would.
void install_crash_handlers();

}  // namespace graphlens::profiler
