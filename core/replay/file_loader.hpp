#pragma once

#include <map>
#include <set>

#include "core/format/trace_file.hpp"
#include "core/replay/process.hpp"

namespace graphlens::core::replay {

/// Adds one recording to a trace: the records of a file, or of its parts in a row.
class FileLoader {
public:
    /// `unix_start` is the trace's, if several files are opened.
    FileLoader(Trace& trace, Order& order, std::optional<int64_t> unix_start)
        : trace_(trace), order_(order), unix_start_(unix_start) {}

    void add(const format::Chunk& chunk);
    void end_file(std::optional<uint64_t> damage);

    /// Takes what comes as the next part. Returns false, and does nothing, if some of the last was not read.
    bool go_on();

    /// `name` tells the recording from the others, if there are any.
    void finish(const std::string& name);

private:
    void add_gap(std::string message) { gaps_.push_back({{std::move(message), true}}); }
    void apply(const format::Record& record, uint32_t process);
    bool repeats_earlier_part(const format::Record& record, uint32_t process);

    Trace& trace_;
    Order& order_;
    std::optional<int64_t> unix_start_;
    Order first_order_ = order_;
    uint32_t first_process_ = static_cast<uint32_t>(trace_.processes.size());
    size_t earlier_uses_ = trace_.streams.size() + trace_.buffers.size();
    Trace own_;  ///< What the files say of the recording as a whole.
    struct OwnGap {
        Gap gap;
        format::OtherParts about = format::OtherParts::none;
    };
    std::vector<OwnGap> gaps_;
    Time origin_ = 0;
    std::map<uint32_t, ProcessReplay> processes_;
    std::set<uint32_t> abandoned_;
    bool whole_ = true;

    bool goes_on_ = false;
    bool in_checkpoint_ = false;
    std::set<uint32_t> ended_;  ///< The processes that ended before this part.
};

}  // namespace graphlens::core::replay
