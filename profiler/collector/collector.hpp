#pragma once

#include <filesystem>
#include <memory>
#include <set>
#include <string>
#include <vector>

#include "core/format/trace_file.hpp"
#include "core/support/files.hpp"
#include "profiler/collector/symbolizer.hpp"
#include "profiler/spool/settings.hpp"

namespace graphlens::profiler {

/// Moves records from the spools that appear in its folder into a trace, which may come in parts. The program
/// runs on whatever becomes of the trace, so a failure to write is only a notice.
class Collector {
public:
    /// With `in_parts`, it keeps what a later part has to start with.
    Collector(Mode mode, bool in_parts);
    Collector(const Collector&) = delete;
    Collector& operator=(const Collector&) = delete;
    ~Collector();

    const std::filesystem::path& folder() const { return folder_.path(); }

    /// Publishes the file. Records that arrive while no part is open are dropped.
    void begin_part(std::unique_ptr<format::TraceWriter> writer);
    void end_part(int exit_status = 0, bool stop_requested = false);

    /// The bytes written since the checkpoint.
    uint64_t part_bytes() const { return writer_ ? writer_->size() - checkpoint_bytes_ : 0; }

    /// Appends a process's definitions, unless the open part has them already.
    void define(uint32_t process, std::string_view definitions);

    /// Takes what has been written so far.
    void collect();

    /// Takes the rest, and lets go of the processes that still run.
    void retire_all();

    std::vector<pid_t> running_processes() const;
    void request_timing();

    void append(uint32_t process, std::string_view records);
    void append_gap(const std::string& message, bool hides_faults,
                    format::OtherParts about = format::OtherParts::none);

    /// What the user should hear of without opening the trace: what is missing from it, and why.
    const std::vector<std::string>& notices() const { return notices_; }

private:
    struct Source;

    void discover();
    void drain(Source& source);
    void add_records(Source& source, std::string_view& bytes);
    void write_chunk(Source& source);
    void retire(Source& source);
    void note_gap(const std::string& message, bool hides_faults);
    void notify(const std::string& message);

    Mode mode_;
    bool in_parts_;
    TemporaryFolder folder_;
    int folder_lock_;
    std::unique_ptr<format::TraceWriter> writer_;
    uint64_t checkpoint_bytes_ = 0;
    std::set<uint32_t> defined_;
    CodeCache code_;
    std::vector<std::unique_ptr<Source>> sources_;
    uint32_t processes_ = 0;
    uint32_t parts_ = 0;
    int64_t started_ = format::now();
    std::vector<std::string> notices_;
};

}  // namespace graphlens::profiler
