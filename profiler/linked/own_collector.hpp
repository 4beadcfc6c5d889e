#pragma once

#include <filesystem>

/// The collector of a program that links the recorder. It runs on a thread of its own from the moment that
/// the library is loaded, and each Recorder is one part of its recording.
namespace graphlens::profiler {

/// Throws if a part is open, or if this process cannot be recorded.
void begin_own_part(const std::filesystem::path& trace);
void end_own_part();

}  // namespace graphlens::profiler
