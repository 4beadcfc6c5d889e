#pragma once

#include <array>
#include <charconv>
#include <cstdint>
#include <ostream>
#include <string>

#include "core/support/error.hpp"
#include "core/support/files.hpp"

namespace graphlens::exporters {

/// Gathers small pieces for a stream, which is slow to take them one by one.
class OutputBuffer {
public:
    explicit OutputBuffer(std::ostream& out) : out_(out) {}

    std::string& bytes() { return bytes_; }

    OutputBuffer& operator<<(std::string_view text) {
        bytes_ += text;
        return *this;
    }

    OutputBuffer& operator<<(int64_t number) {
        std::array<char, 24> digits{};
        bytes_.append(
            digits.data(),
            static_cast<size_t>(std::to_chars(digits.begin(), digits.end(), number).ptr - digits.data()));
        return *this;
    }

    /// Call it between records.
    void flush_if_full() {
        constexpr size_t kFull = 256U << 10U;
        if (bytes_.size() >= kFull) flush();
    }

    void flush() {
        if (!(out_ << bytes_)) throw MachineError("cannot write the export: {}", last_system_error());
        bytes_.clear();
    }

private:
    std::ostream& out_;
    std::string bytes_;
};

}  // namespace graphlens::exporters
