#pragma once

#include <string>
#include <string_view>

namespace graphlens::exporters {

/// Any bytes as one field of text. An apostrophe keeps a spreadsheet from running it as a formula.
std::string csv_field(std::string_view bytes);

}  // namespace graphlens::exporters
