// An input is read as a tensor (.npy or .pb) and as an ONNX model, which is then planned down to its kernels'
// source.

#include "core/support/error.hpp"
#include "core/support/files.hpp"
#include "runtime/codegen/kernel_source.hpp"
#include "runtime/onnx/import.hpp"
#include "runtime/planning/outline.hpp"
#include "runtime/planning/ports.hpp"
#include "tests/fuzz/fuzzer.hpp"

namespace graphlens::runtime {
namespace {

void plan(const std::filesystem::path& file, Precision precision) {
    const Planner planner(import_model(file), {.precision = precision});
    std::vector<std::string> notes;
    const Outline outline(planner, choose_input_types(planner.model().graph.inputs, {}, notes));
    for (const Outline::Part& part : outline.parts())
        for_each_step(part.steps, [](const Step& step) { generate_kernel(step); });
}

bool is_accepted(const std::function<void()>& action) try {
    action();
    return true;
} catch (const InputError&) {
    return false;
}

}  // namespace
}  // namespace graphlens::runtime

int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
    namespace runtime = graphlens::runtime;
    static const graphlens::TemporaryFolder folder;
    const std::filesystem::path file = folder / "input";
    std::ofstream(file, std::ios::binary)
        .write(reinterpret_cast<const char*>(data), static_cast<std::streamsize>(size));
    runtime::is_accepted([&] { runtime::read_tensor(file).reals(); });
    runtime::is_accepted(
        [&] { runtime::plan(file, size % 2 == 0 ? runtime::Precision::model : runtime::Precision::fp16); });
    return 0;
}
