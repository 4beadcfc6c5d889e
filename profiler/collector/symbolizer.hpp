#pragma once

#include <memory>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "core/format/records.hpp"

namespace graphlens::profiler {

class Binary;

/// The binaries and source files that recorded processes name, each read once.
class CodeCache {
public:
    CodeCache();
    ~CodeCache();

    Binary& binary(const std::string& path);

    /// The line without its indentation, or "".
    std::string_view source_line(const std::string& file, uint32_t line);

private:
    std::unordered_map<std::string, std::unique_ptr<Binary>> binaries_;
    std::unordered_map<std::string, std::vector<std::string>> sources_;
};

/// Completes one process's records with what only this machine knows: names, lines and types.
class Symbolizer {
public:
    explicit Symbolizer(CodeCache& code) : code_(code) {}

    /// The completed record, valid until the next call, or `bytes` if there is nothing to add.
    std::string_view complete(const format::Record& record, std::string_view bytes);

private:
    struct Address {
        Binary* binary;
        uint64_t offset;
    };

    flatbuffers::Offset<format::FrameDefined> complete(const format::FrameDefined& frame);
    std::string_view complete(const format::KernelDefined& kernel, const format::Call& call,
                              std::string_view bytes);

    CodeCache& code_;
    format::Builder builder_;
    std::vector<Address> frames_;
    std::vector<format::StackLink> stacks_;
};

}  // namespace graphlens::profiler
