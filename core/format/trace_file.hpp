#pragma once

#include <cstdint>
#include <filesystem>
#include <fstream>
#include <optional>
#include <string>
#include <string_view>

/// The file around the records: a header, then checksummed zstd chunks. See docs/trace-format.md.
namespace graphlens::format {

inline constexpr uint32_t kVersion = 1;
inline constexpr uint32_t kUsualChunkBytes = 2U << 20U;
inline constexpr uint32_t kMostChunkBytes = 256U << 20U;

/// Whether a file starts as a trace does.
bool is_trace_file(const std::filesystem::path& path);

class TraceWriter {
public:
    /// Writes beside `path`, whose earlier contents stay until publish().
    explicit TraceWriter(const std::filesystem::path& path);
    TraceWriter(const TraceWriter&) = delete;
    TraceWriter& operator=(const TraceWriter&) = delete;
    ~TraceWriter();

    /// Moves the file to its name. It can still grow.
    void publish();

    /// Appends whole records of one process, in as many chunks as they need.
    /// They are in the file when this returns.
    void append(uint32_t process, std::string_view records);

    uint64_t size() const { return size_; }

private:
    void append_chunk(uint32_t process, std::string_view records);
    void write(std::string_view bytes);

    std::filesystem::path path_;
    std::filesystem::path unpublished_;
    int file_ = -1;
    uint64_t size_ = 0;
};

struct Chunk {
    uint32_t process = 0;
    std::string records;
};

class TraceReader {
public:
    /// Throws InputError if the file is not a trace of a known version.
    explicit TraceReader(const std::filesystem::path& path);

    /// Reads the next chunk. Returns false at the end of the file, where it is cut, or at a damaged chunk.
    bool next(Chunk& chunk);

    /// How many bytes of the file have been read.
    uint64_t position() { return static_cast<uint64_t>(file_.tellg()); }

    /// Where the damaged chunk starts, if reading stopped at one.
    std::optional<uint64_t> damage() const { return damage_; }

private:
    std::ifstream file_;
    std::string compressed_;
    std::optional<uint64_t> damage_;
};

}  // namespace graphlens::format
