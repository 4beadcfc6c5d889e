#pragma once

#include <string>

namespace graphlens::runtime {

/// A cubin for a compute capability such as 90. It needs no GPU. Throws MachineError.
std::string compile_cuda(const std::string& source, int architecture);

/// Changes whenever the same source might compile differently.
std::string compiler_identity(int architecture);

}  // namespace graphlens::runtime
