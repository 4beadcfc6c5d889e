#pragma once

#include <optional>
#include <ostream>

#include "core/diff/diff.hpp"
#include "exporters/text/style.hpp"

namespace graphlens::exporters {

struct DiffSubject {
    const core::Trace& before;
    const core::Trace& after;
    core::Diff diff;
    std::optional<std::string> failure;  ///< Why it does not pass its gate.
};

/// What `diff` prints.
void write_text_diff(const DiffSubject& subject, std::ostream& out, const TextStyle& style = {});

/// Likewise. It lists only the nodes that changed. docs/ci.md has the fields.
void write_json_diff(const DiffSubject& subject, std::ostream& out);

}  // namespace graphlens::exporters
