#include "tests/gallery/program.hpp"

#include <algorithm>

#include "core/support/files.hpp"
#include "tests/support/environment.hpp"

namespace graphlens::testing {

namespace fs = std::filesystem;

constexpr const char* kGallery = "sample_models/gallery";

fs::path Program::source() const { return fs::path(kGallery) / folder / file; }

fs::path Program::recording() const { return fs::path(folder) / (file + ".glens"); }

std::string Program::text() const { return read_file(source_file(source())); }

std::string Program::test_name() const {
    std::string name = folder + '_' + file;
    std::ranges::replace(name, '.', '_');
    return name;
}

std::vector<Program> gallery_programs() {
    std::vector<Program> programs;
    for (const fs::path& path : fs::recursive_directory_iterator(source_file(kGallery))) {
        const fs::path extension = path.extension();
        if (extension == ".cu" || extension == ".cpp" || extension == ".py") {
            programs.push_back({path.parent_path().filename(), path.filename()});
        }
    }
    std::ranges::sort(programs, {}, &Program::source);
    return programs;
}

}  // namespace graphlens::testing
