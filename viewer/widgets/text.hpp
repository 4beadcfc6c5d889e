#pragma once

#include <QString>
#include <string_view>

#include "core/model/code.hpp"
#include "core/support/text.hpp"

namespace graphlens::viewer {

/// Any bytes from a trace, as one line that can be shown.
inline QString shown(std::string_view bytes) { return QString::fromStdString(printable(bytes)); }

inline QString duration_text(core::Time time) { return shown(graphlens::duration_text(time)); }

inline QString address_text(uint64_t address) { return "0x" + QString::number(address, 16); }

/// Qt reads every tooltip as rich text.
inline QString tooltip(const QString& plain) {
    constexpr int kLongest = 800;
    if (plain.isEmpty()) return {};
    return "<p style='white-space:pre-wrap'>" + plain.left(kLongest).toHtmlEscaped() + "</p>";
}

}  // namespace graphlens::viewer
