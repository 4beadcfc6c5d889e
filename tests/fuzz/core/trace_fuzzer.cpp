// An input is a trace file or, to get past its checksums, the records of one process.
#include <sstream>

#include "core/format/trace_file.hpp"
#include "core/replay/load.hpp"
#include "core/support/error.hpp"
#include "core/support/files.hpp"
#include "exporters/export.hpp"
#include "exporters/json_report.hpp"
#include "exporters/text_report.hpp"
#include "tests/fuzz/fuzzer.hpp"

using namespace graphlens;

int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
    static const TemporaryFolder folder;
    const std::string_view input(reinterpret_cast<const char*>(data), size);
    const auto path = folder / "input.glens";
    if (input.starts_with("\x89GLENS")) {
        write_file(path, input);
    } else {
        format::TraceWriter writer(path);
        writer.publish();
        writer.append(1, input);
    }
    try {
        const core::Trace trace = core::load_trace(path);
        const exporters::Subject subject{trace, core::judge(trace)};
        std::ostringstream out;
        exporters::write_text_report(subject, out);
        exporters::write_json_report(subject, out);
        for (const char* format : {"dot", "perfetto", "sarif"})
            exporters::export_format(format).write(subject, out);
    } catch (const InputError&) {
        return -1;
    }
    return 0;
}
