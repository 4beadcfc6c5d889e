#include "core/replay/parts.hpp"

#include <algorithm>
#include <map>

#include "core/format/trace_file.hpp"
#include "core/replay/recording.hpp"
#include "core/support/error.hpp"

namespace graphlens::core::replay {
namespace {

/// What a file's first record says.
struct Head {
    size_t position = 0;
    Time origin = 0;
    uint32_t part = 0;
    std::optional<int64_t> unix_start;
};

Head head_of(const std::filesystem::path& path, size_t position) {
    Head head{position};
    format::Chunk chunk;
    if (!format::TraceReader(path).next(chunk)) return head;
    std::string_view records = chunk.records;
    const format::Record* first = format::verified_record(format::take_record(records));
    if (first == nullptr || first->event_as_RecordingStarted() == nullptr) return head;
    Trace trace;
    apply_to_recording(*first, 1, trace, head.origin);
    head.part = first->event_as_RecordingStarted()->part();
    head.unix_start = trace.unix_start;
    return head;
}

}  // namespace

std::vector<Parts> group_parts(std::span<const std::filesystem::path> paths) {
    // It may be a pipe, which can be read only once.
    if (paths.size() == 1) return {{{paths[0]}, std::nullopt}};
    std::vector<Head> heads;
    for (const std::filesystem::path& path : paths) heads.push_back(head_of(path, heads.size()));
    std::ranges::stable_sort(heads, {}, [](const Head& head) { return std::pair(head.origin, head.part); });

    std::map<size_t, Parts> by_position;
    for (auto first = heads.begin(), end = first; first != heads.end(); first = end) {
        Parts parts{{paths[first->position]}, first->unix_start};
        size_t position = first->position;
        for (++end; end != heads.end() && end->origin == first->origin && end->part > end[-1].part; ++end) {
            if (end->part != end[-1].part + 1) {
                throw InputError(
                    "{} and {} are parts of one recording, but part {} is missing: name it too, or open each "
                    "by itself",
                    parts.paths.back().string(), paths[end->position].string(), end[-1].part + 1);
            }
            parts.paths.push_back(paths[end->position]);
            position = std::min(position, end->position);
        }
        by_position[position] = std::move(parts);
    }
    std::vector<Parts> recordings;
    recordings.reserve(by_position.size());
    for (auto& [position, parts] : by_position) recordings.push_back(std::move(parts));
    return recordings;
}

}  // namespace graphlens::core::replay
