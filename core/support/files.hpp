#pragma once

#include <filesystem>
#include <fstream>
#include <string>
#include <string_view>

namespace graphlens {

/// Opens a file as bytes. Throws InputError, naming the cause, when it cannot be read.
std::ifstream open_file(const std::filesystem::path& path);

/// The whole file as bytes. Throws like open_file.
std::string read_file(const std::filesystem::path& path);

/// What errno says, in words.
std::string last_system_error();

/// Throws InputError if `output` is the file `input`, under any name.
void refuse_overwriting(const std::filesystem::path& input, const std::filesystem::path& output);

/// How to write a path so that its earlier contents survive a failure: write `temporary`, then rename it.
struct Replacement {
    std::filesystem::path target;
    std::filesystem::path temporary;  ///< Empty for a device or pipe, which is written directly.

    /// Gives the temporary file, once it exists, the permissions of the file that it replaces.
    void keep_permissions() const;
};
Replacement plan_replacement(const std::filesystem::path& path);

/// A file that replaces `path` only on commit(), so that a failed command never destroys an earlier output.
/// A device or pipe, such as /dev/stdout, is written directly.
class OutputFile {
public:
    explicit OutputFile(const std::filesystem::path& path);
    OutputFile(const OutputFile&) = delete;
    OutputFile& operator=(const OutputFile&) = delete;
    ~OutputFile();

    std::ostream& stream() { return stream_; }
    void commit();

    /// Starts what was written on its way to the disk, and frees the memory of what has arrived. A file of
    /// gigabytes otherwise crowds out the system's cache.
    void write_behind() const;

    /// For a library that writes by name, in place of stream(). Empty for a device or pipe.
    const std::filesystem::path& temporary() const { return temporary_; }

private:
    std::filesystem::path path_;
    std::filesystem::path temporary_;
    std::ofstream stream_;
};

void write_file(const std::filesystem::path& path, std::string_view bytes);

/// A new private folder that is removed, with its contents, on destruction.
class TemporaryFolder {
public:
    explicit TemporaryFolder(const std::filesystem::path& parent = std::filesystem::temp_directory_path());
    TemporaryFolder(const TemporaryFolder&) = delete;
    TemporaryFolder& operator=(const TemporaryFolder&) = delete;
    ~TemporaryFolder();

    const std::filesystem::path& path() const { return path_; }
    std::filesystem::path operator/(const std::filesystem::path& name) const { return path_ / name; }

private:
    std::filesystem::path path_;
};

/// The folder above the `bin` that holds this program: a build tree, a bundle or an install prefix.
std::filesystem::path install_prefix();

}  // namespace graphlens
