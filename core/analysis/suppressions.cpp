#include "core/analysis/suppressions.hpp"

#include <fnmatch.h>

#include <algorithm>

#include "core/model/stack_queries.hpp"
#include "core/support/error.hpp"
#include "core/support/files.hpp"
#include "core/support/symbols.hpp"
#include "core/support/text.hpp"

namespace graphlens::core {
namespace {

constexpr std::string_view kBlanks = " \t\r";

std::string_view trimmed(std::string_view text) {
    text.remove_prefix(std::min(text.find_first_not_of(kBlanks), text.size()));
    return text.substr(0, text.find_last_not_of(kBlanks) + 1);
}

/// Names such as "operator[]" and "layer[3]" also match as they stand.
bool fits(const std::string& pattern, const std::string& text) {
    return !text.empty() && (pattern == text || fnmatch(pattern.c_str(), text.c_str(), 0) == 0);
}

/// The pattern may leave out any of the folders at the start of the path.
bool fits_path(const std::string& pattern, const std::string& path) {
    return fits(pattern, path) || fits("*/" + pattern, path);
}

bool fits_frame(const std::string& pattern, const Frame& frame) {
    return fits_path(pattern, frame.file) ||
           fits_path(pattern, fmt::format("{}:{}", frame.file, frame.line)) ||
           fits_path(pattern, frame.binary) || fits(pattern, short_function_name(frame.function));
}

}  // namespace

bool Suppression::matches(const Trace& trace, const Finding& finding) const {
    if (id != "*" && id != finding.id) return false;
    if (pattern.empty()) return true;
    const Call& call = finding.evidence.at(0).call;
    for (ScopeId scope = call.scope; scope; scope = trace.scopes[scope].parent) {
        if (fits(pattern, trace.scopes[scope].name)) return true;
    }
    return std::ranges::any_of(frames_of(trace, call.stack),
                               [&](FrameId frame) { return fits_frame(pattern, trace.frames[frame]); });
}

std::vector<Suppression> read_suppressions(const std::filesystem::path& path) {
    const std::string bytes = read_file(path);
    if (bytes.find('\0') != std::string::npos)
        throw InputError("{} is not UTF-8 text: if it was saved as UTF-16, save it as UTF-8", path.string());
    std::string_view rest = bytes;
    if (rest.starts_with(kByteOrderMark)) rest.remove_prefix(kByteOrderMark.size());
    const std::vector<std::string_view> ids = finding_ids();
    std::vector<Suppression> suppressions;
    for (size_t number = 1; !rest.empty(); ++number) {
        std::string_view line = rest.substr(0, rest.find('\n'));
        rest.remove_prefix(std::min(line.size() + 1, rest.size()));
        line = trimmed(line.substr(0, std::min(line.find(" #"), line.find("\t#"))));
        if (line.empty() || line.starts_with('#')) continue;
        const std::string_view id = line.substr(0, line.find_first_of(kBlanks));
        const std::string where = fmt::format("{}:{}", path.string(), number);
        if (id != "*" && std::ranges::count(ids, id) == 0) {
            throw InputError("{}: there is no finding '{}': `graphlens explain` lists them", where,
                             abbreviate(printable(id), 60));
        }
        suppressions.push_back({std::string(id), std::string(trimmed(line.substr(id.size()))), where});
    }
    return suppressions;
}

}  // namespace graphlens::core
