#include "profiler/collector/collector.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <chrono>
#include <fstream>
#include <utility>

#include "core/support/error.hpp"
#include "profiler/spool/spool.hpp"

namespace graphlens::profiler {
namespace {

constexpr size_t kChunkBytes = 2U << 20U;
constexpr int64_t kLongestChunkWait = 500'000'000;

/// A zombie still has an id, so its state has to be read.
bool is_running(pid_t process) {
    std::string status;
    std::getline(std::ifstream(fmt::format("/proc/{}/stat", process)), status, '\0');
    const size_t state = status.rfind(')') + 2;
    if (status.empty() || state >= status.size()) return false;
    // So is a main thread that has left its process to the others.
    std::error_code error;
    return status[state] != 'Z' ||
           std::distance(std::filesystem::directory_iterator(fmt::format("/proc/{}/task", process), error),
                         {}) > 1;
}

}  // namespace

struct Collector::Source {
    uint32_t number;
    pid_t process;
    Spool* spool;
    Symbolizer symbolizer;
    std::string unparsed;
    std::string chunk;
    int64_t last_written = format::now();
    bool damaged = false;
};

Collector::Collector(std::filesystem::path spool_folder, const std::filesystem::path& output)
    : folder_(std::move(spool_folder)), writer_(output) {}

Collector::~Collector() = default;

void Collector::begin() {
    const auto unix_time =
        std::chrono::nanoseconds(std::chrono::system_clock::now().time_since_epoch()).count();
    try {
        writer_.publish();
    } catch (const std::exception&) {
        write_error_ = std::current_exception();
    }
    format::Builder builder;
    append(0, format::finish_record(
                  builder, nullptr,
                  format::CreateRecordingStarted(builder, started_, unix_time - (format::now() - started_))));
}

bool Collector::collect() {
    discover();
    std::erase_if(sources_, [&](auto& entry) {
        Source& source = *entry.second;
        const bool running = is_running(source.process);
        drain(source);
        if (running) return false;
        retire(source);
        std::error_code ignored;
        std::filesystem::remove(entry.first, ignored);
        return true;
    });
    return !sources_.empty();
}

void Collector::finish(int exit_status) {
    collect();
    for (auto& [file, source] : sources_) {
        append_gap(fmt::format("process {} still ran when recording ended", source->process), false);
        retire(*source);
    }
    sources_.clear();
    format::Builder builder;
    append(0, format::finish_record(builder, nullptr,
                                    format::CreateRecordingEnded(builder, format::now(), exit_status)));
    if (write_error_) std::rethrow_exception(write_error_);
}

void Collector::discover() {
    std::error_code error;
    for (const auto& entry : std::filesystem::directory_iterator(folder_, error)) {
        if (entry.path().extension() != kSpoolExtension || sources_.contains(entry.path())) continue;
        if (Spool* spool = Spool::open(entry.path())) {
            sources_[entry.path()] =
                std::make_unique<Source>(++processes_, spool->process, spool, Symbolizer(code_));
        } else {
            append_gap("a process was not recorded: the temporary folder had no room for its records", true);
            std::filesystem::remove(entry.path(), error);
        }
    }
}

void Collector::drain(Source& source) {
    source.spool->drain(source.unparsed);
    std::string_view rest = source.unparsed;
    add_records(source, rest);
    source.unparsed.erase(0, source.damaged ? std::string::npos : source.unparsed.size() - rest.size());
    if (format::now() - source.last_written > kLongestChunkWait) {
        append(source.number, std::exchange(source.chunk, {}));
        source.last_written = format::now();
    }
}

void Collector::add_records(Source& source, std::string_view& bytes) {
    for (std::string_view next; !source.damaged && !(next = format::take_record(bytes)).empty();) {
        const format::Record* record = format::verified_record(next);
        source.damaged = record == nullptr;
        if (record != nullptr) source.chunk += source.symbolizer.complete(*record, next);
        if (source.chunk.size() >= kChunkBytes) append(source.number, std::exchange(source.chunk, {}));
    }
}

void Collector::retire(Source& source) {
    std::string_view crash(source.spool->crash.data(),
                           std::min<size_t>(source.spool->crash_bytes, Spool::kCrashBytes));
    add_records(source, crash);
    append(source.number, source.chunk);
    const Stop stop = source.spool->stop;
    const char* reason = source.damaged                    ? "the program overwrote its records"
                         : stop == Stop::collector_stalled ? "graphlens fell 30 s behind"
                         : stop == Stop::out_of_memory     ? "the recorder ran out of memory"
                                                           : nullptr;
    if (reason != nullptr)
        append_gap(fmt::format("recording of process {} stopped early: {}", source.process, reason), true);
    source.spool->close();
}

// The program runs on whatever becomes of the trace, so an error waits for the end.
void Collector::append(uint32_t process, std::string_view records) {
    try {
        if (!write_error_ && !records.empty()) writer_.append(process, records);
    } catch (const MachineError&) {
        write_error_ = std::current_exception();
    }
}

void Collector::append_gap(const std::string& message, bool hides_faults) {
    format::Builder builder;
    append(0, format::finish_record(builder, nullptr,
                                    format::CreateGapDirect(builder, message.c_str(), hides_faults)));
}

}  // namespace graphlens::profiler
