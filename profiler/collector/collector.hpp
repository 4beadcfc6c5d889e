#pragma once

#include <exception>
#include <filesystem>
#include <map>
#include <memory>
#include <string>

#include "core/format/trace_file.hpp"
#include "profiler/collector/symbolizer.hpp"

namespace graphlens::profiler {

/// Moves records from the spools that appear in a folder into a trace.
class Collector {
public:
    /// Throws if the trace cannot be written. An earlier file stays until begin().
    Collector(std::filesystem::path spool_folder, const std::filesystem::path& output);
    ~Collector();

    void begin();

    /// Takes what has been written so far. Returns whether any recorded process still runs.
    bool collect();

    /// Throws if any part of the trace could not be written.
    void finish(int exit_status);

private:
    struct Source;

    void discover();
    void drain(Source& source);
    void add_records(Source& source, std::string_view& bytes);
    void retire(Source& source);
    void append(uint32_t process, std::string_view records);
    void append_gap(const std::string& message, bool hides_faults);

    std::filesystem::path folder_;
    format::TraceWriter writer_;
    CodeCache code_;
    std::map<std::filesystem::path, std::unique_ptr<Source>> sources_;
    uint32_t processes_ = 0;
    int64_t started_ = format::now();
    std::exception_ptr write_error_;
};

}  // namespace graphlens::profiler
