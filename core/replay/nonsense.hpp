#pragma once

#include <cstdint>
#include <stdexcept>
#include <vector>

namespace graphlens::core::replay {

/// A well-formed record that contradicts those before it.
class Nonsense : public std::runtime_error {
public:
    Nonsense() : std::runtime_error("a record contradicts those before it") {}
};

inline void require(bool sensible) {
    if (!sensible) throw Nonsense();
}

/// What a process defined under an id that counts from 1. Id 0 is none.
template <class Value>
Value defined(const std::vector<Value>& values, uint32_t id) {
    require(id <= values.size());
    return id == 0 ? Value{} : values[id - 1];
}

template <class Enum, class Stored>
Enum known_value(Stored stored, Enum last) {
    require(static_cast<uint8_t>(stored) <= static_cast<uint8_t>(last));
    return static_cast<Enum>(stored);
}

}  // namespace graphlens::core::replay
