#pragma once

#include <filesystem>
#include <ostream>
#include <string>
#include <vector>

namespace graphlens::testing {

/// One program of sample_models/gallery.
struct Program {
    std::string folder;  ///< "freed_address".
    std::string file;    ///< "input_rebound.py".

    /// Relative to the source root.
    std::filesystem::path source() const;
    /// Relative to a folder of recordings.
    std::filesystem::path recording() const;
    std::string text() const;
    bool is_python() const { return file.ends_with(".py"); }
    bool is_look_alike() const { return file.starts_with("ok_"); }
    /// Whether it ends with status 0 and prints the same on every run.
    bool is_correct() const { return is_look_alike() || folder == "correct"; }
    /// Whether its source says that light mode cannot see its fault.
    bool is_beyond_light_mode() const { return text().find("Light mode cannot see") != std::string::npos; }
    /// A name that GoogleTest accepts: "freed_address_input_rebound_py".
    std::string test_name() const;
};

inline std::ostream& operator<<(std::ostream& out, const Program& program) {
    return out << program.folder << '/' << program.file;
}

/// Every program, in the order of their paths.
std::vector<Program> gallery_programs();

}  // namespace graphlens::testing
