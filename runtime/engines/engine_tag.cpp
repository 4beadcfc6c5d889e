#include "runtime/engines/engine_tag.hpp"

#include <charconv>

#include "core/support/error.hpp"
#include "core/support/text.hpp"

namespace graphlens::runtime {

EngineTag EngineTag::parse(std::string_view text) {
    const size_t start = std::min(text.find("eng"), text.size());
    std::string_view rest = text.substr(start);
    const auto number_after = [&](std::string_view prefix) {
        int64_t number = 0;
        const std::string_view digits = rest.substr(std::min(prefix.size(), rest.size()));
        const auto [end, error] = std::from_chars(digits.begin(), digits.end(), number);
        if (!rest.starts_with(prefix) || error != std::errc())
            throw InputError("'{}' does not name an engine: write it like ConvFwd_eng28_k2=0",
                             printable(text));
        rest = {end, digits.end()};
        return number;
    };
    EngineTag tag{std::string(text.substr(0, start > 0 ? start - 1 : 0)), number_after("eng")};
    while (!rest.empty()) {
        const int64_t knob = number_after("_k");
        tag.knobs[knob] = number_after("=");
    }
    return tag;
}

std::string EngineTag::text() const {
    std::string spelled = fmt::format("{}{}eng{}", operation, operation.empty() ? "" : "_", engine);
    for (const auto& [knob, choice] : knobs) spelled += fmt::format("_k{}={}", knob, choice);
    return spelled;
}

}  // namespace graphlens::runtime
