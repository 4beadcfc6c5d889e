#include "runtime/engines/errata.hpp"

#include <nlohmann/json.hpp>

#include <algorithm>

#include "core/support/error.hpp"
#include "core/support/files.hpp"
#include "core/support/text.hpp"

namespace graphlens::runtime {
namespace {

bool fits(const Shape& pattern, const Shape& shape) {
    return pattern.empty() || std::ranges::equal(pattern, shape, [](int64_t wanted, int64_t extent) {
               return wanted == -1 || wanted == extent;
           });
}

}  // namespace

Errata::Errata(const std::filesystem::path& file) try {
    if (file.empty()) return;
    const std::string text = read_file(file);
    digest_ = Digest::of(text);
    const nlohmann::json document = nlohmann::json::parse(text);
    for (const nlohmann::json& entry : document.at("rules")) {
        std::string tag = fmt::format("{}_eng{}", entry.at("operation").get<std::string>(),
                                      entry.at("engine").get<int64_t>());
        for (const std::string& knob : entry.value("knob", std::vector<std::string>()))
            tag += (knob.starts_with('_') ? "" : "_") + knob;
        // An end of -1, which the frontend's examples use, becomes the largest version.
        Rule rule{entry.value("rule_id", std::to_string(rules_.size() + 1)),
                  EngineTag::parse(tag),
                  entry.value("cudnn_version_start", uint64_t{0}),
                  entry.value("cudnn_version_end", UINT64_MAX),
                  entry.value("input_shape", Shape()),
                  entry.value("filter_shape", Shape())};
        if (rule.input.size() > 2 && entry.at("shape_format").get<std::string>().ends_with('C'))
            std::rotate(rule.input.begin() + 1, rule.input.end() - 1, rule.input.end());
        rules_.push_back(std::move(rule));
    }
} catch (const nlohmann::json::exception& error) {
    throw InputError("{} is not an errata file: {}", printable(file.string()), printable(error.what()));
}

std::optional<std::string> Errata::blocking_rule(const EngineTag& tag, const Shape& input,
                                                 const Shape& filter, uint64_t cudnn_version) const {
    for (const Rule& rule : rules_) {
        if (rule.tag.operation == tag.operation && rule.tag.engine == tag.engine &&
            std::ranges::includes(tag.knobs, rule.tag.knobs) && cudnn_version >= rule.first_version &&
            cudnn_version < rule.end_version && fits(rule.input, input) && fits(rule.filter, filter))
            return printable(rule.id);
    }
    return std::nullopt;
}

}  // namespace graphlens::runtime
