#pragma once

#include <nlohmann/json.hpp>

#include <optional>
#include <ostream>

#include "core/analysis/times.hpp"

/// What the formats that are JSON share.
namespace graphlens::exporters {

using Json = nlohmann::ordered_json;

template <class Rows, class Convert>
Json array_of(const Rows& rows, Convert convert) {
    Json array = Json::array();
    for (const auto& row : rows) array.push_back(convert(row));
    return array;
}

template <class Value>
Json or_null(const std::optional<Value>& value) {
    return value ? Json(*value) : Json();
}

inline Json times_json(const core::Times& time) {
    if (!time) return nullptr;
    return {{"runs", time.runs},      {"count", time.count}, {"median_ns", time.median}, {"p99_ns", time.p99},
            {"total_ns", time.total}, {"share", time.share}, {"traced", time.traced}};
}

/// On one line if `indent` is negative.
inline std::string json_text(const Json& json, int indent) {
    return json.dump(indent, ' ', false, Json::error_handler_t::replace);
}

inline void write_json(const Json& json, std::ostream& out) { out << json_text(json, 2) << '\n'; }

}  // namespace graphlens::exporters
