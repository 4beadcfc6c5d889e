#pragma once

#include <cstdint>
#include <string>
#include <string_view>

/// How a program names its segments and operators through NVTX. The runtime writes it, the model reads it.
namespace graphlens::annotations {

inline constexpr const char* kDomain = "graphlens";

/// The NVTX category of a range in that domain.
enum class Category : uint8_t {
    none = 0,
    graph_segment = 1,  ///< Around a segment's capture, and around each of its launches.
    eager_segment = 2,  ///< Around each run of the segment.
    op = 3,             ///< Around the calls that submit one operator, inside its segment's range.
    warm_up = 4,        ///< Around work that the report leaves out of segment and operator times.
};

inline constexpr std::string_view kReasonSeparator = ": ";

/// The text of a segment's range. Ranges with the same name are the same segment.
inline std::string segment_label(std::string_view name, std::string_view reason) {
    std::string label(name);
    if (!reason.empty()) label.append(kReasonSeparator).append(reason);
    return label;
}

}  // namespace graphlens::annotations
