#include "profiler/python/hooks.hpp"

#include <array>
#include <atomic>
#include <ranges>
#include <string>
#include <unordered_set>
#include <utility>
#include <vector>

#include "profiler/python/api.hpp"
#include "profiler/python/frames.hpp"
#include "profiler/recorder/hash.hpp"
#include "profiler/recorder/recorder.hpp"

// Python runs outside ThreadRecorder::observe here: any call can start the garbage collector, and what that
// frees has to be recorded.
namespace graphlens::profiler::python {
namespace {

std::atomic<bool> attached{false};
std::atomic<unsigned> requested{0};

void on_collection(const Object& arguments, const Object& /*keywords*/) {
    const auto phase = arguments.elements();
    const bool started = !phase.empty() && phase[0].text() == "start";
    ThreadRecorder::observe([&](ThreadRecorder& thread) {
        started ? thread.walk().garbage_collector_started() : thread.walk().garbage_collector_stopped();
    });
}

template <bool kAllocated>
void on_cupy_block(const Object& /*arguments*/, const Object& keywords) {
    const uint64_t address = keywords.item("mem_ptr").integer();
    const uint64_t bytes = keywords.item("mem_size").integer();
    if (address == 0) return;
    ThreadRecorder::observe([&](ThreadRecorder& thread) {
        const auto emit = kAllocated ? &ThreadRecorder::emit_allocated : &ThreadRecorder::emit_freed;
        (thread.*emit)(thread.call_here(), format::MemoryKind::cupy_block, address, bytes);
    });
}

bool hook_cupy() {
    const Object builtins = Object::import("builtins");
    const Object base = Object::imported("cupy.cuda.memory_hook").attribute("MemoryHook");
    const Object type = builtins.attribute("type").call(
        {Object::string("GraphlensHook"), Object::tuple({base}), builtins.attribute("dict").call()});
    if (!type) return false;
    type.set_attribute("name", Object::string("graphlens"));
    type.set_attribute("malloc_postprocess", Object::function("malloc_postprocess", on_cupy_block<true>));
    type.set_attribute("free_preprocess", Object::function("free_preprocess", on_cupy_block<false>));
    return static_cast<bool>(type.call().attribute("__enter__").call());
}

void install_hooks() {
    static bool collector_hooked = false;
    static bool cupy_hooked = false;
    if (!std::exchange(collector_hooked, true)) {
        Object::import("gc")
            .attribute("callbacks")
            .attribute("append")
            .call({Object::function("graphlens", on_collection)});
    }
    cupy_hooked = cupy_hooked || hook_cupy();
}

/// Names each running module that has no name yet after its class, and those below it by their attributes.
void name_modules() {
    static auto& named = *new std::unordered_set<uint64_t>;
    std::vector<Frame> frames(512);
    frames.resize(walk(frames));
    std::vector<std::pair<Object, std::string>> pending;
    for (const Frame& frame : frames) {
        if (frame.module_object == nullptr) continue;
        pending.emplace_back(Object::borrow(frame.module_object), type_name_of(frame.module_object));
    }
    while (!pending.empty()) {
        const auto next = std::move(pending.back());
        pending.pop_back();
        const void* module = next.first.address();
        if (!named.insert(mix(mix(0, module), type_name_of(module))).second) continue;
        ThreadRecorder::observe([&](ThreadRecorder& thread) {
            thread.emit([&](auto& builder) {
                return format::CreateModuleNamedDirect(builder, word_of(module), next.second.c_str());
            });
        });
        const auto children =
            next.first.attribute("__dict__").item("_modules").attribute("items").call().elements();
        for (const Object& child : std::views::reverse(children)) {
            const auto name_and_module = child.elements();
            if (name_and_module.size() != 2) continue;
            pending.emplace_back(name_and_module[1], next.second + "." + name_and_module[0].text());
        }
    }
}

void list_pools() {
    const Object cuda = Object::imported("torch.cuda");
    for (const Object& segment : cuda.attribute("memory_snapshot").call().elements()) {
        const auto id = segment.item("segment_pool_id").elements();
        if (id.size() != 2) continue;
        const uint64_t pool = id[0].integer() << 32U | id[1].integer();
        const uint64_t address = segment.item("address").integer();
        const uint64_t bytes = segment.item("total_size").integer();
        ThreadRecorder::observe([&](ThreadRecorder& thread) {
            thread.emit([&](auto& builder) { return format::CreatePoolSeen(builder, address, bytes, pool); });
        });
    }
}

int run_requested(void* /*unused*/) noexcept {
    const unsigned tasks = requested.exchange(0);
    const auto wanted = [&](Task task) { return (tasks & static_cast<unsigned>(task)) != 0; };
    if (!is_recording()) return 0;
    if (wanted(Task::install_hooks)) install_hooks();
    if (wanted(Task::name_modules)) name_modules();
    if (wanted(Task::list_pools)) list_pools();
    return 0;
}

}  // namespace

void attach() {
    const Support support = find_interpreter();
    if (support == Support::unknown_version) {
        ThreadRecorder::observe([](ThreadRecorder& thread) {
            thread.emit_gap("stacks have no Python frames: those need CPython 3.10 to 3.14, with the GIL",
                            false);
        });
    }
    attached = support != Support::no_python && load_api();
    requested = 0;
    request(Task::install_hooks);
}

void request(Task task) {
    if (attached && requested.fetch_or(static_cast<unsigned>(task)) == 0 &&
        !run_on_main_thread(run_requested)) {
        requested = 0;
    }
}

}  // namespace graphlens::profiler::python
