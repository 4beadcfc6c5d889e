#include "profiler/recorder/recorder.hpp"

#include <pthread.h>
#include <sys/prctl.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <cstdlib>
#include <mutex>
#include <ranges>
#include <string>
#include <unordered_map>
#include <utility>
#include <vector>

#include "profiler/python/hooks.hpp"
#include "profiler/recorder/crash.hpp"
#include "profiler/recorder/hash.hpp"
#include "profiler/spool/rank.hpp"

namespace graphlens::profiler {

/// Never destroyed: other threads and the program's own destructors call CUDA until the process is gone.
struct ProcessRecorder {
    void write(std::string_view record) {
        const std::scoped_lock lock(writing);
        for (size_t i = 0; i < spools.size(); ++i) spools[i]->write(record, settings.folders[i]);
    }

    Settings settings;
    std::vector<Spool*> spools;  ///< One in each of its folders.
    std::mutex writing;

    /// Held from giving out an id until its definition is written, so that ids follow the order of records.
    std::mutex defining;
    uint32_t threads = 0;
    std::unordered_map<const char*, uint32_t> names;
    std::unordered_map<uint64_t, uint32_t> frames;
    std::unordered_map<uint64_t, uint32_t> links;
    std::unordered_map<uint64_t, uint32_t> whole_stacks;
};

namespace {

enum class State : uint8_t { fresh, starting, settled };
std::atomic<State> state{State::fresh};
std::atomic<ProcessRecorder*> process_recorder{nullptr};
std::atomic<bool> forks_may_record{true};
pthread_key_t thread_key;
thread_local ThreadRecorder* thread_recorder = nullptr;

thread_local bool thread_is_ignored = false;

void forget_parent() {
    process_recorder = nullptr;
    thread_recorder = nullptr;
    state = forks_may_record ? State::fresh : State::settled;
}

void install_process_hooks() {
    prepare_stack_walks();
    // A key's destructor runs after those of thread_local objects, which may still call CUDA.
    pthread_key_create(&thread_key, [](void* thread) {
        thread_recorder = nullptr;
        delete static_cast<ThreadRecorder*>(thread);
    });
    pthread_atfork(nullptr, nullptr, forget_parent);
    install_crash_handlers();
}

void open_process_recorder() {
    Settings settings = Settings::from_environment();
    std::vector<Spool*> spools;
    for (const std::string& folder : std::exchange(settings.folders, {})) {
        if (Spool* spool = Spool::create(folder)) {
            settings.folders.push_back(folder);
            spools.push_back(spool);
        }
    }
    if (spools.empty()) return;
    static std::once_flag installed;
    std::call_once(installed, install_process_hooks);
    auto* process = new ProcessRecorder{std::move(settings), std::move(spools)};
    format::Builder builder;
    process->write(
        format::finish_record(builder, nullptr,
                              format::CreateProcessStartedDirect(
                                  builder, getpid(), program_invocation_short_name, launcher_rank())));
    process_recorder = process;
}

template <class Event>
std::string_view describing(Prebuilt<Event>& record, const format::Call& call, format::MemoryKind kind,
                            uint64_t address, uint64_t bytes) {
    Event& event = record.event();
    event.mutate_kind(kind);
    event.mutate_address(address);
    event.mutate_bytes(bytes);
    return record.stamped(call);
}

}  // namespace

bool start_recording() {
    State expected = State::fresh;
    if (state.compare_exchange_strong(expected, State::starting)) {
        open_process_recorder();
        state = State::settled;
        if (is_recording()) python::attach();
    }
    while (state == State::starting) sched_yield();
    return is_recording();
}

void forbid_recording_in_forks() { forks_may_record = false; }

bool is_recording() {
    return std::ranges::any_of(spools(), [](const Spool* spool) {
        return spool->stop.load(std::memory_order_relaxed) == Stop::running;
    });
}

std::span<Spool* const> spools() {
    const ProcessRecorder* process = process_recorder.load(std::memory_order_acquire);
    return process != nullptr ? process->spools : std::span<Spool* const>();
}

const Settings& settings() { return process_recorder.load()->settings; }

ThreadRecorder::ThreadRecorder(ProcessRecorder& process) : process_(process) {
    std::array<char, 16> name{};
    prctl(PR_GET_NAME, name.data());
    const std::scoped_lock lock(process_.defining);
    id_ = ++process_.threads;
    emit([&](auto& builder) { return format::CreateThreadDefinedDirect(builder, gettid(), name.data()); });
}

ThreadRecorder* ThreadRecorder::current() {
    if (thread_is_ignored || !is_recording()) return nullptr;
    if (thread_recorder == nullptr) {
        thread_recorder = new ThreadRecorder(*process_recorder);
        pthread_setspecific(thread_key, thread_recorder);
    }
    return thread_recorder;
}

ThreadRecorder* ThreadRecorder::existing() { return thread_recorder; }

void ThreadRecorder::ignore(bool ignored) { thread_is_ignored = ignored; }

[[gnu::noinline]] uint32_t ThreadRecorder::stack_here() {
    const uintptr_t base = word_of(__builtin_frame_address(0));
    const uint64_t python_key = walk_.python_key();
    if (const uint32_t known = memo_.find(base, python_key)) return known;
    walk_.walk();
    const uint32_t stack = walked_stack();
    const auto on_own_stack = [&](const NativeFrame& frame) { return walk_.stack().contains(frame.top - 1); };
    if (std::ranges::all_of(walk_.native_frames(), on_own_stack))
        memo_.remember(base, python_key, walk_.native_frames(), stack);
    return stack;
}

uint32_t ThreadRecorder::walked_stack(size_t skipped) {
    const auto frames = walk_.frames().subspan(skipped);
    uint64_t key = 0;
    for (const StackWalk::Frame& frame : frames) key = mix(key, frame.key);
    const std::scoped_lock lock(process_.defining);
    uint32_t& stack = process_.whole_stacks[key];
    if (stack != 0) return stack;
    std::vector<format::StackLink> links;
    for (const StackWalk::Frame& frame : std::views::reverse(frames)) {
        const format::StackLink link(frame_id(frame), stack);
        const auto [known, added] = process_.links.try_emplace(uint64_t{link.frame()} << 32U | link.caller(),
                                                               process_.links.size() + 1);
        if (added) links.push_back(link);
        stack = known->second;
    }
    if (!links.empty())
        emit([&](auto& builder) { return format::CreateStacksDefinedDirect(builder, &links); });
    return stack;
}

uint32_t ThreadRecorder::frame_id(const StackWalk::Frame& frame) {
    const auto [known, added] = process_.frames.try_emplace(frame.key, process_.frames.size() + 1);
    if (added) {
        emit([&](auto& builder) { return walk_.describe(builder, frame); });
        if (frame.python != nullptr && frame.python->module_object != nullptr)
            python::request(python::Task::name_modules);
    }
    return known->second;
}

uint32_t ThreadRecorder::name_id(const char* name) {
    if (name == nullptr) return 0;
    if (name == latest_name_) return latest_name_id_;
    const std::scoped_lock lock(process_.defining);
    const auto [known, added] = process_.names.try_emplace(name, process_.names.size() + 1);
    if (added) emit([&](auto& builder) { return format::CreateNameDefinedDirect(builder, name); });
    latest_name_ = name;
    return latest_name_id_ = known->second;
}

format::Call ThreadRecorder::call_here(const char* api) {
    const int64_t time = format::now();
    return {time, time, id_, stack_here(), name_id(api)};
}

format::Call ThreadRecorder::call_without_stack() const {
    const int64_t time = format::now();
    return {time, time, id_, 0, 0};
}

void ThreadRecorder::emit_gap(std::string_view message, bool hides_faults) {
    emit([&](auto& builder) {
        return format::CreateGap(builder, builder.CreateString(message), hides_faults);
    });
}

void ThreadRecorder::emit_allocated(const format::Call& call, format::MemoryKind kind, uint64_t address,
                                    uint64_t bytes) {
    write(describing(frequent_.allocated, call, kind, address, bytes));
}

void ThreadRecorder::emit_freed(const format::Call& call, format::MemoryKind kind, uint64_t address,
                                uint64_t bytes) {
    write(describing(frequent_.freed, call, kind, address, bytes));
}

void ThreadRecorder::write(std::string_view record) const { process_.write(record); }

}  // namespace graphlens::profiler
