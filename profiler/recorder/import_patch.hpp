#pragma once

#include <string_view>

namespace graphlens::profiler {

/// Sends the calls that loaded binaries make to an imported function to `replacement` instead. Calls that are
/// bound to anything but `original`, and the recorder's own, stay as they are. Returns how many import slots
/// now hold the replacement.
int redirect_imports(std::string_view binary_name_part, std::string_view symbol, void* replacement,
                     void* original);

/// Likewise for one function pointer in a binary's data, such as an entry of a virtual table.
bool redirect_slot(void** slot, void* replacement);

}  // namespace graphlens::profiler
