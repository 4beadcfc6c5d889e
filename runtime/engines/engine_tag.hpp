#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <string_view>

namespace graphlens::runtime {

/// A cuDNN engine and its knobs, spelled as cuDNN's frontend does: "ConvFwd_eng28_k2=0_k13=1".
struct EngineTag {
    std::string operation;  ///< May be left out.
    int64_t engine = 0;
    std::map<int64_t, int64_t> knobs;

    /// Throws InputError.
    static EngineTag parse(std::string_view text);
    std::string text() const;
    bool operator==(const EngineTag&) const = default;
};

}  // namespace graphlens::runtime
