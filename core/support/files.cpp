#include "core/support/files.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <atomic>
#include <cerrno>
#include <cstdlib>
#include <sstream>
#include <system_error>

#include "core/support/error.hpp"

namespace graphlens {
namespace fs = std::filesystem;

std::string last_system_error() { return std::generic_category().message(errno); }

std::ifstream open_file(const fs::path& path) {
    std::error_code ignored;
    if (fs::is_directory(path, ignored)) throw InputError("cannot read {}: it is a folder", path.string());
    std::ifstream file(path, std::ios::binary);
    if (!file) throw InputError("cannot read {}: {}", path.string(), last_system_error());
    return file;
}

std::string read_file(const fs::path& path) {
    std::ostringstream bytes;
    bytes << open_file(path).rdbuf();
    return std::move(bytes).str();
}

void refuse_overwriting(const fs::path& input, const fs::path& output) {
    std::error_code ignored;
    if (fs::equivalent(input, output, ignored))
        throw InputError("{} is a source, and would be overwritten", output.string());
}

Replacement plan_replacement(const fs::path& path) {
    static std::atomic<unsigned> planned{0};
    std::error_code error;
    const auto status = fs::status(path, error);
    if (fs::exists(status) && !fs::is_regular_file(status)) return {path, {}};
    const fs::path target =
        fs::exists(status) ? fs::canonical(path) : path;  // A link's target, not the link.
    return {target, fmt::format("{}.{}-{}.part", target.string(), getpid(), planned++)};
}

void Replacement::keep_permissions() const {
    std::error_code error;
    const auto status = fs::status(target, error);
    if (fs::is_regular_file(status)) fs::permissions(temporary, status.permissions(), error);
}

OutputFile::OutputFile(const fs::path& path) {
    const Replacement replacement = plan_replacement(path);
    path_ = replacement.target;
    temporary_ = replacement.temporary;
    stream_.open(temporary_.empty() ? path_ : temporary_, std::ios::binary);
    if (!stream_) throw InputError("cannot write {}: {}", path.string(), last_system_error());
    replacement.keep_permissions();
}

OutputFile::~OutputFile() {
    std::error_code ignored;
    if (!temporary_.empty()) fs::remove(temporary_, ignored);
}

void OutputFile::commit() {
    stream_.close();
    if (!stream_) throw MachineError("cannot write {}: {}", path_.string(), last_system_error());
    if (!temporary_.empty()) fs::rename(temporary_, path_);
    temporary_.clear();
}

void OutputFile::write_behind() const {
    const int file = open(temporary_.c_str(), O_RDONLY | O_CLOEXEC);
    if (file < 0) return;
    posix_fadvise(file, 0, 0, POSIX_FADV_DONTNEED);
    close(file);
}

void write_file(const fs::path& path, std::string_view bytes) {
    OutputFile file(path);
    file.stream() << bytes;
    file.commit();
}

TemporaryFolder::TemporaryFolder(const fs::path& parent) {
    std::string pattern = fs::absolute(parent / "graphlens-XXXXXX").string();
    if (mkdtemp(pattern.data()) == nullptr) {
        throw MachineError("cannot make a folder in {}: {}", parent.string(), last_system_error());
    }
    path_ = pattern;
}

TemporaryFolder::~TemporaryFolder() {
    std::error_code ignored;
    fs::remove_all(path_, ignored);
}

fs::path install_prefix() {
    const fs::path folder = fs::read_symlink("/proc/self/exe").parent_path();
    // Test programs sit one level below bin.
    const bool below_bin = folder.filename() != "bin" && folder.parent_path().filename() == "bin";
    return (below_bin ? folder.parent_path() : folder).parent_path();
}

}  // namespace graphlens
