#include "profiler/collector/symbolizer.hpp"

#include <filesystem>
#include <fstream>

#include "core/support/symbols.hpp"
#include "core/support/text.hpp"
#include "profiler/collector/binary.hpp"
#include "profiler/collector/kernel_layout.hpp"

namespace graphlens::profiler {
namespace {

using format::text;

std::vector<std::string> read_lines(const std::string& file) {
    constexpr uintmax_t kMostFileBytes = 16U << 20U;
    constexpr size_t kMostLineBytes = 400;
    constexpr std::string_view kBlank = " \t\r";
    constexpr std::string_view kByteOrderMark = "\xef\xbb\xbf";
    std::vector<std::string> lines;
    std::error_code error;
    if (std::filesystem::file_size(file, error) > kMostFileBytes) return lines;
    std::ifstream stream(file, std::ios::binary);
    for (std::string line; std::getline(stream, line);) {
        if (lines.empty() && line.starts_with(kByteOrderMark)) line.erase(0, kByteOrderMark.size());
        line.erase(line.find_last_not_of(kBlank) + 1);
        lines.push_back(line.erase(0, line.find_first_not_of(kBlank)).substr(0, kMostLineBytes));
    }
    return lines;
}

auto write_fields(format::Builder& builder, const std::vector<Field>& fields) {
    std::vector<flatbuffers::Offset<format::Parameter>> written;
    written.reserve(fields.size());
    for (const Field& field : fields) {
        written.push_back(format::CreateParameterDirect(builder, field.offset, field.size, field.type,
                                                        field.name.c_str(), field.is_unsigned));
    }
    return written;
}

}  // namespace

CodeCache::CodeCache() = default;
CodeCache::~CodeCache() = default;

Binary& CodeCache::binary(const std::string& path) {
    std::unique_ptr<Binary>& binary = binaries_[path];
    if (!binary) binary = std::make_unique<Binary>(path);
    return *binary;
}

std::string_view CodeCache::source_line(const std::string& file, uint32_t line) {
    const auto [source, added] = sources_.try_emplace(file);
    if (added) source->second = read_lines(file);
    return line > 0 && line <= source->second.size() ? std::string_view(source->second[line - 1])
                                                     : std::string_view();
}

std::string_view Symbolizer::complete(const format::Record& record, std::string_view bytes) {
    builder_.Clear();
    if (const auto* frame = record.event_as_FrameDefined()) {
        frames_.push_back({&code_.binary(std::string(text(frame->binary()))), frame->offset()});
        return format::finish_record(builder_, nullptr, complete(*frame));
    }
    if (const auto* crash = record.event_as_Crashed()) {
        std::vector<flatbuffers::Offset<format::FrameDefined>> frames;
        for (const auto* frame : *crash->frames()) frames.push_back(complete(*frame));
        return format::finish_record(builder_, record.call(),
                                     format::CreateCrashedDirect(builder_, crash->signal(), &frames));
    }
    if (const auto* stacks = record.event_as_StacksDefined()) {
        for (const auto* link : *stacks->links()) stacks_.push_back(*link);
    }
    const auto* kernel = record.event_as_KernelDefined();
    return kernel != nullptr && record.call() != nullptr ? complete(*kernel, *record.call(), bytes) : bytes;
}

flatbuffers::Offset<format::FrameDefined> Symbolizer::complete(const format::FrameDefined& frame) {
    const std::string binary(text(frame.binary()));
    std::vector<Location> locations = code_.binary(binary).locate(frame.offset());
    if (frame.locations() != nullptr) {
        for (const auto* known : *frame.locations()) {
            locations.push_back(
                {std::string(text(known->function())), std::string(text(known->file())), known->line()});
        }
    }
    std::vector<flatbuffers::Offset<format::Location>> written;
    for (const Location& place : locations) {
        const std::string source(code_.source_line(place.file, place.line));
        written.push_back(format::CreateLocationDirect(builder_, place.function.c_str(), place.file.c_str(),
                                                       place.line, source.c_str()));
    }
    return format::CreateFrameDefinedDirect(builder_, frame.language(), binary.c_str(), frame.offset(),
                                            &written, frame.module_object(),
                                            std::string(text(frame.module_type())).c_str());
}

// A kernel's host stub is compiled with one of the functions that launch it.
std::string_view Symbolizer::complete(const format::KernelDefined& kernel, const format::Call& call,
                                      std::string_view bytes) {
    const std::string symbol = kernel.symbol()->str();
    const std::string qualified = short_function_name(demangle(symbol));
    const std::string name = qualified.substr(qualified.rfind(':') + 1);
    std::vector<Field> slots;
    for (const auto* slot : *kernel.parameters()) slots.push_back({slot->offset(), slot->size()});
    for (uint32_t stack = call.stack(); stack > 0 && stack <= stacks_.size();) {
        const format::StackLink& link = stacks_[stack - 1];
        if (link.frame() == 0 || link.frame() > frames_.size() || link.caller() >= stack) break;
        const auto& [binary, offset] = frames_[link.frame() - 1];
        if (const auto layout = read_kernel_layout(binary->functions_beside(offset, name), symbol, slots)) {
            const auto parameters = write_fields(builder_, layout->parameters);
            const auto fields = write_fields(builder_, layout->fields);
            return format::finish_record(
                builder_, &call,
                format::CreateKernelDefinedDirect(builder_, symbol.c_str(), &parameters, &fields));
        }
        stack = link.caller();
    }
    return bytes;
}

}  // namespace graphlens::profiler
