#include "runtime/ir/digest.hpp"

#include <fmt/core.h>
#include <xxhash.h>

#include <array>

namespace graphlens::runtime {

Digest Digest::of(std::string_view bytes) {
    const XXH128_hash_t hash = XXH3_128bits(bytes.data(), bytes.size());
    return {hash.low64, hash.high64};
}

Digest Digest::with(Digest other) const {
    const std::array words{low, high, other.low, other.high};
    return of({reinterpret_cast<const char*>(words.data()), sizeof words});
}

std::string Digest::hex() const { return fmt::format("{:016x}{:016x}", high, low); }

}  // namespace graphlens::runtime
