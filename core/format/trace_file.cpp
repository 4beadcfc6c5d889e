#include "core/format/trace_file.hpp"

#include <fcntl.h>
#include <unistd.h>
#include <xxhash.h>
#include <zstd.h>

#include <array>
#include <bit>
#include <cerrno>
#include <cstddef>
#include <system_error>

#include "core/format/records.hpp"
#include "core/support/error.hpp"
#include "core/support/files.hpp"

namespace graphlens::format {
namespace {

static_assert(std::endian::native == std::endian::little);

constexpr std::array<char, 8> kMagic = {'\x89', 'G', 'L', 'E', 'N', 'S', '\r', '\n'};

struct FileHeader {
    std::array<char, 8> magic{};
    uint32_t version = 0;
    uint32_t reserved = 0;
};

struct ChunkHeader {
    uint64_t payload_hash = 0;
    uint32_t process = 0;
    uint32_t compressed_bytes = 0;
    uint32_t record_bytes = 0;
    uint32_t header_hash = 0;  ///< Tells a damaged length from a file that was cut.

    uint32_t hash() const { return XXH32(this, offsetof(ChunkHeader, header_hash), 0); }
};

template <class Header>
bool read_header(std::istream& file, Header& header) {
    return static_cast<bool>(file.read(reinterpret_cast<char*>(&header), sizeof(header)));
}

template <class Header>
std::string bytes_of(const Header& header) {
    return {reinterpret_cast<const char*>(&header), sizeof(header)};
}

}  // namespace

bool is_trace_file(const std::filesystem::path& path) {
    std::ifstream file = open_file(path);
    std::array<char, 8> magic{};
    return read_header(file, magic) && magic == kMagic;
}

TraceWriter::TraceWriter(const std::filesystem::path& path) {
    const Replacement replacement = plan_replacement(path);
    path_ = replacement.target;
    unpublished_ = replacement.temporary;
    file_ = open((unpublished_.empty() ? path_ : unpublished_).c_str(),
                 O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666);
    if (file_ < 0) throw InputError("cannot write {}: {}", path.string(), last_system_error());
    replacement.keep_permissions();
}

TraceWriter::~TraceWriter() {
    close(file_);
    std::error_code ignored;
    if (!unpublished_.empty()) std::filesystem::remove(unpublished_, ignored);
}

void TraceWriter::publish() {
    write(bytes_of(FileHeader{kMagic, kVersion}));
    if (!unpublished_.empty()) std::filesystem::rename(unpublished_, path_);
    unpublished_.clear();
}

void TraceWriter::append(uint32_t process, std::string_view records) {
    while (!records.empty()) {
        std::string_view rest = records;
        while (records.size() - rest.size() < kUsualChunkBytes && !rest.empty()) {
            if (take_record(rest).empty()) rest = {};
        }
        append_chunk(process, records.substr(0, records.size() - rest.size()));
        records = rest;
    }
}

void TraceWriter::append_chunk(uint32_t process, std::string_view records) {
    constexpr int kLevel = 3;
    if (records.size() > kMostChunkBytes) throw MachineError("a record exceeds the limit of 256 MiB");
    std::string payload(ZSTD_compressBound(records.size()), '\0');
    const size_t size = ZSTD_compress(payload.data(), payload.size(), records.data(), records.size(), kLevel);
    if (ZSTD_isError(size) != 0) throw MachineError("cannot compress the trace: {}", ZSTD_getErrorName(size));
    payload.resize(size);
    ChunkHeader header{XXH3_64bits(payload.data(), size), process, static_cast<uint32_t>(size),
                       static_cast<uint32_t>(records.size())};
    header.header_hash = header.hash();
    write(bytes_of(header) + payload);
}

void TraceWriter::write(std::string_view bytes) {
    size_ += bytes.size();
    while (!bytes.empty()) {
        const ssize_t written = ::write(file_, bytes.data(), bytes.size());
        if (written < 0 && errno != EINTR) {
            throw MachineError("cannot write {}: {}", path_.string(), last_system_error());
        }
        if (written > 0) bytes.remove_prefix(static_cast<size_t>(written));
    }
}

TraceReader::TraceReader(const std::filesystem::path& path) : file_(open_file(path)) {
    FileHeader header;
    if (!read_header(file_, header) || header.magic != kMagic) {
        throw InputError("{} is not a graphlens trace, or is cut before its first record", path.string());
    }
    if (header.version != kVersion) {
        throw InputError("{} has trace format version {}, and this graphlens reads up to version {}",
                         path.string(), header.version, kVersion);
    }
}

bool TraceReader::next(Chunk& chunk) {
    const auto position = static_cast<uint64_t>(file_.tellg());
    ChunkHeader header;
    if (!read_header(file_, header)) return false;
    const auto damaged = [&] {
        damage_ = position;
        return false;
    };
    if (header.header_hash != header.hash() || header.record_bytes > kMostChunkBytes ||
        header.compressed_bytes > ZSTD_compressBound(header.record_bytes)) {
        return damaged();
    }
    compressed_.resize(header.compressed_bytes);
    if (!file_.read(compressed_.data(), header.compressed_bytes)) return false;
    if (XXH3_64bits(compressed_.data(), compressed_.size()) != header.payload_hash) return damaged();
    chunk.process = header.process;
    chunk.records.resize(header.record_bytes);
    const size_t size =
        ZSTD_decompress(chunk.records.data(), chunk.records.size(), compressed_.data(), compressed_.size());
    return size == header.record_bytes || damaged();
}

}  // namespace graphlens::format
