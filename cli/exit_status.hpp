#pragma once

namespace graphlens::cli {

inline constexpr int kFine = 0;
inline constexpr int kFindings = 1;
inline constexpr int kBadInput = 2;
inline constexpr int kMachineCannot = 3;

}  // namespace graphlens::cli
