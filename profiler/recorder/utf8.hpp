#pragma once

#include <cstddef>
#include <cstdint>

namespace graphlens::profiler {

/// Writes a character's 1 to 4 bytes and returns their number. Unlike the C library, it ignores the program's
/// locale and is safe in a signal handler.
inline size_t put_utf8(uint32_t code, char* bytes) {
    // Python keeps a path's undecodable bytes as these surrogates.
    const bool single = code < 0x80 || (code >= 0xdc80 && code <= 0xdcff);
    const unsigned following = single ? 0 : code < 0x800 ? 1 : code < 0x10000 ? 2 : 3;
    bytes[0] = static_cast<char>(single ? code : 0xff80U >> following | code >> 6 * following);
    for (unsigned i = 1; i <= following; ++i)
        bytes[i] = static_cast<char>(0x80U | (code >> 6 * (following - i) & 0x3fU));
    return following + 1;
}

}  // namespace graphlens::profiler
