#pragma once

#include <string>
#include <string_view>

namespace graphlens::cli {

/// A finding's page or, for an empty id, a line for each finding. Throws InputError for an unknown id.
std::string explanation(std::string_view id);

}  // namespace graphlens::cli
