#include "profiler/collector/collector.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/file.h>
#include <unistd.h>

#include <algorithm>
#include <chrono>
#include <fstream>
#include <utility>

#include "core/support/error.hpp"
#include "profiler/collector/live_records.hpp"
#include "profiler/spool/spool.hpp"

namespace graphlens::profiler {
namespace {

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

template <class Build>
std::string own_record(Build build) {
    format::Builder builder;
    return std::string(format::finish_record(builder, nullptr, build(builder)));
}

}  // namespace

struct Collector::Source {
    uint32_t number;
    pid_t process;
    Spool* spool;
    Symbolizer symbolizer;
    LiveRecords live;
    std::string unparsed;
    std::string chunk;
    int64_t last_written = format::now();
    bool damaged = false;
};

Collector::Collector(Mode mode, bool in_parts)
    : mode_(mode), in_parts_(in_parts), folder_lock_(open(folder().c_str(), O_RDONLY | O_CLOEXEC)) {
    if (flock(folder_lock_, LOCK_EX) != 0)
        throw MachineError("cannot lock {}: {}", folder().string(), last_system_error());
}

Collector::~Collector() {
    for (const auto& source : sources_) {
        source->spool->stop = Stop::collector_stalled;
        source->spool->close();
    }
    close(folder_lock_);
}

void Collector::begin_part(std::unique_ptr<format::TraceWriter> writer) {
    for (const auto& source : sources_) write_chunk(*source);
    try {
        writer->publish();
        writer_ = std::move(writer);
    } catch (const std::exception& error) {
        notify(error.what());
    }
    const int64_t now = format::now();
    const int64_t unix_now =
        std::chrono::nanoseconds(std::chrono::system_clock::now().time_since_epoch()).count();
    append(0, own_record([&](auto& builder) {
               return format::CreateRecordingStarted(builder, started_, unix_now - (now - started_),
                                                     mode_ == Mode::light, ++parts_);
           }));
    defined_.clear();
    for (const auto& source : sources_) define(source->number, source->live.checkpoint());
    if (processes_ > 0)
        append(0, own_record([&](auto& builder) { return format::CreateCheckpointEnded(builder, now); }));
    checkpoint_bytes_ = writer_ ? writer_->size() : 0;
}

void Collector::define(uint32_t process, std::string_view definitions) {
    if (defined_.insert(process).second) append(process, definitions);
}

void Collector::end_part(int exit_status, bool stop_requested) {
    for (const auto& source : sources_) write_chunk(*source);
    append(0, own_record([&](auto& builder) {
               return format::CreateRecordingEnded(builder, format::now(), exit_status, stop_requested);
           }));
    writer_.reset();
}

void Collector::collect() {
    discover();
    std::erase_if(sources_, [&](const auto& source) {
        const bool running = is_running(source->process);
        drain(*source);
        if (!running) retire(*source);
        return !running;
    });
}

void Collector::retire_all() {
    collect();
    for (const auto& source : std::exchange(sources_, {})) {
        note_gap(fmt::format("process {} still ran when recording ended", source->process), false);
        retire(*source);
    }
}

std::vector<pid_t> Collector::running_processes() const {
    std::set<pid_t> processes;
    for (const auto& source : sources_) processes.insert(source->process);
    return {processes.begin(), processes.end()};
}

void Collector::request_timing() {
    for (const auto& source : sources_) source->spool->timing_requested = true;
}

void Collector::discover() {
    std::error_code error;
    for (const auto& entry : std::filesystem::directory_iterator(folder(), error)) {
        if (entry.path().extension() != kSpoolExtension) continue;
        if (Spool* spool = Spool::open(entry.path())) {
            sources_.push_back(
                std::make_unique<Source>(++processes_, spool->process, spool, Symbolizer(code_)));
        } else {
            note_gap("a process was not recorded: the temporary folder had no room for its records", true);
        }
        // The mappings keep it, and nothing is left behind however the collector ends.
        std::filesystem::remove(entry.path(), error);
    }
}

void Collector::drain(Source& source) {
    source.spool->drain(source.unparsed);
    std::string_view rest = source.unparsed;
    add_records(source, rest);
    source.unparsed.erase(0, source.damaged ? std::string::npos : source.unparsed.size() - rest.size());
    if (format::now() - source.last_written > kLongestChunkWait) write_chunk(source);
}

void Collector::add_records(Source& source, std::string_view& bytes) {
    for (std::string_view next; !source.damaged && !(next = format::take_record(bytes)).empty();) {
        const format::Record* record = format::verified_record(next);
        source.damaged = record == nullptr;
        if (source.damaged) return;
        if (const auto* gap = record->event_as_Gap()) notify(gap->message()->str());
        const std::string_view completed = source.symbolizer.complete(*record, next);
        source.chunk += completed;
        if (in_parts_) source.live.add(*record, completed);
        if (source.chunk.size() >= format::kUsualChunkBytes) write_chunk(source);
    }
}

void Collector::write_chunk(Source& source) {
    append(source.number, source.chunk);
    source.chunk.clear();
    source.last_written = format::now();
}

void Collector::retire(Source& source) {
    std::string_view crash(source.spool->crash.data(),
                           std::min<size_t>(source.spool->crash_bytes, Spool::kCrashBytes));
    add_records(source, crash);
    write_chunk(source);
    const Stop stop = source.spool->stop.exchange(Stop::collector_stalled);
    const char* reason = source.damaged                    ? "the program overwrote its records"
                         : stop == Stop::collector_stalled ? "graphlens fell 30 s behind"
                         : stop == Stop::out_of_memory     ? "the recorder ran out of memory"
                                                           : nullptr;
    if (reason != nullptr)
        note_gap(fmt::format("recording of process {} stopped early: {}", source.process, reason), true);
    source.spool->close();
}

void Collector::append(uint32_t process, std::string_view records) {
    try {
        if (writer_) writer_->append(process, records);
    } catch (const MachineError& error) {
        writer_.reset();
        notify(fmt::format("the trace is cut short: {}", error.what()));
    }
}

void Collector::append_gap(const std::string& message, bool hides_faults, format::OtherParts about) {
    append(0, own_record([&](auto& builder) {
               return format::CreateGapDirect(builder, message.c_str(), hides_faults, about);
           }));
}

void Collector::note_gap(const std::string& message, bool hides_faults) {
    append_gap(message, hides_faults);
    notify(message);
}

void Collector::notify(const std::string& message) {
    constexpr size_t kMostNotices = 20;
    if (notices_.size() < kMostNotices && std::ranges::count(notices_, message) == 0)
        notices_.push_back(message);
}

}  // namespace graphlens::profiler
