#pragma once

#include <compare>
#include <cstdint>
#include <string>
#include <string_view>

namespace graphlens::runtime {

/// A 128-bit hash, wide enough that equal digests are taken to mean equal contents.
struct Digest {
    uint64_t low = 0;
    uint64_t high = 0;

    static Digest of(std::string_view bytes);
    Digest with(uint64_t number) const { return with(Digest{number, 0}); }
    Digest with(Digest other) const;
    std::string hex() const;
    auto operator<=>(const Digest&) const = default;
};

}  // namespace graphlens::runtime
