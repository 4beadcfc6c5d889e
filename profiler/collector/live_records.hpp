#pragma once

#include <string>
#include <string_view>

#include "core/format/records.hpp"

namespace graphlens::profiler {

/// Whether later records may refer to this one by an id, or it holds for the rest of its process.
bool is_definition(const format::Record& record);

/// Keeps those of one process's records that a later part of its recording needs: the graphs that can still
/// be launched, the buffers that they may hold, and whatever is still allocated, open or being captured.
class LiveRecords {
public:
    /// `bytes` are those of `record`, which has been verified.
    void add(const format::Record& record, std::string_view bytes);

    /// Records that replay into the same live state as all that were added.
    std::string checkpoint();

private:
    void prune();

    std::string definitions_;
    std::string log_;
    size_t pruned_bytes_ = 0;
};

}  // namespace graphlens::profiler
