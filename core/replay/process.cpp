#include "core/replay/process.hpp"

#include <fmt/core.h>

#include "core/replay/nonsense.hpp"

namespace graphlens::core::replay {
namespace {

using format::Event;
using Purpose = Operations::Purpose;

/// The driver cannot name the errors that only the runtime has.
std::string runtime_status_name(int status) {
    switch (status) {
        case 9: return "cudaErrorInvalidConfiguration";
        case 12: return "cudaErrorInvalidPitchValue";
        case 13: return "cudaErrorInvalidSymbol";
        case 17: return "cudaErrorInvalidDevicePointer";
        case 21: return "cudaErrorInvalidMemcpyDirection";
        case 98: return "cudaErrorInvalidDeviceFunction";
        default: return fmt::format("CUDA error {}", status);
    }
}

MemoryKind kind_of(format::MemoryKind kind) { return known_value(kind, MemoryKind::stack_frame); }

}  // namespace

ProcessReplay::ProcessReplay(Trace& trace, Time origin)
    : trace_(trace), origin_(origin), process_(trace.processes.add({})) {}

void ProcessReplay::apply(const format::Record& record, Order order) {
    if (define(record)) return;
    require(record.call() != nullptr);
    Call call = code_.call(*record.call(), origin_);
    call.order = order;
    call.scope = ranges_.scope_of(call.thread);
    if (const auto* crash = record.event_as_Crashed()) {
        add_crash(*crash, call);
        return;
    }
    require(static_cast<bool>(call.thread));
    if (!apply_to_graphs(record, call) && !apply_to_executables(record, call)) apply_call(record, call);
}

void ProcessReplay::finish() {
    code_.name_modules();
    ranges_.end_all(trace_.duration);
    operations_.drop_stale_words();
    graphs_.enter_the_rest();
    timings_.place_the_rest();
}

bool ProcessReplay::define(const format::Record& record) {
    Process& process = trace_.processes[process_];
    switch (record.event_type()) {
        case Event::ProcessStarted:
            process.system_id = record.event_as_ProcessStarted()->system_id();
            process.program = record.event_as_ProcessStarted()->program()->str();
            process.rank = record.event_as_ProcessStarted()->rank();
            break;
        case Event::DeviceSeen: process.gpu = record.event_as_DeviceSeen()->name()->str(); break;
        case Event::ThreadDefined: code_.define(*record.event_as_ThreadDefined()); break;
        case Event::NameDefined: code_.define(*record.event_as_NameDefined()); break;
        case Event::FrameDefined: code_.define(*record.event_as_FrameDefined()); break;
        case Event::StacksDefined: code_.define(*record.event_as_StacksDefined()); break;
        case Event::ModuleNamed: code_.define(*record.event_as_ModuleNamed()); break;
        case Event::KernelDefined: operations_.define(*record.event_as_KernelDefined()); break;
        case Event::PoolSeen: memory_.note_pool(*record.event_as_PoolSeen()); break;
        case Event::NodesCloned: graphs_.clone(*record.event_as_NodesCloned()); break;
        case Event::Timings: timings_.add(*record.event_as_Timings(), origin_); break;
        case Event::FindingKept: add_earlier_finding(*record.event_as_FindingKept()); break;
        case Event::GraphDestroyed: break;  // Only the collector needs it.
        case Event::StreamDefined: {
            const auto& stream = *record.event_as_StreamDefined();
            streams_.push_back(trace_.streams.add(
                {process_, known_value(stream.kind(), StreamKind::non_blocking), stream.context()}));
            break;
        }
        default: return false;
    }
    return true;
}

bool ProcessReplay::apply_to_graphs(const format::Record& record, const Call& call) {
    if (const auto* node = record.event_as_NodeDescribed()) {
        describe_node(*node, call);
    } else if (const auto* listed = record.event_as_GraphListed()) {
        graphs_.list(call, *listed);
    } else if (const auto* began = record.event_as_CaptureBegan()) {
        captures_.begin(call, named_stream(began->stream()), *began);
        graphs_.capture_began(began->graph());
    } else if (const auto* broke = record.event_as_CaptureBroke()) {
        captures_.broke(call, named_stream(broke->stream()));
    } else if (const auto* ended = record.event_as_CaptureEnded()) {
        const CaptureId capture = captures_.end(call, named_stream(ended->stream()), ended->status());
        if (capture) graphs_.capture_ended(capture, ended->graph());
    } else {
        return false;
    }
    return true;
}

bool ProcessReplay::apply_to_executables(const format::Record& record, const Call& call) {
    switch (record.event_type()) {
        case Event::Instantiated: executables_.instantiate(call, *record.event_as_Instantiated()); break;
        case Event::Updated: executables_.update(call, *record.event_as_Updated()); break;
        case Event::ChildPatched: executables_.patch(call, *record.event_as_ChildPatched()); break;
        case Event::NodeEnabled: executables_.enable(call, *record.event_as_NodeEnabled()); break;
        case Event::ExecutableDestroyed:
            executables_.destroy(call, record.event_as_ExecutableDestroyed()->executable());
            break;
        case Event::LaunchReturned:
            executables_.end_launch(call, record.event_as_LaunchReturned()->succeeded());
            break;
        case Event::NodePatched: {
            const auto& patched = *record.event_as_NodePatched();
            executables_.patch(call, patched, operations_.add(*patched.operation(), Purpose::node));
            break;
        }
        case Event::LaunchBegan: {
            const auto& launch = *record.event_as_LaunchBegan();
            const StreamId stream = named_stream(launch.stream());
            if (!captures_.on_stream(stream))
                timings_.expect(launch.correlation(),
                                executables_.begin_launch(call, launch.executable(), stream));
            break;
        }
        default: return false;
    }
    return true;
}

void ProcessReplay::apply_call(const format::Record& record, const Call& call) {
    if (const auto* work = record.event_as_WorkSubmitted()) {
        const StreamId stream = named_stream(work->stream());
        timings_.expect(work->correlation(),
                        trace_.work.add({call, operations_.add(*work->operation(), Purpose::eager), stream}));
    } else if (const auto* wait = record.event_as_Synchronized()) {
        const Sync sync{call, known_value(wait->kind(), SyncKind::host_waits_for_all),
                        defined(streams_, wait->stream()), wait->event()};
        require(sync.stream || sync.kind >= SyncKind::host_waits_for_event);
        if (!captures_.synchronize(sync)) trace_.syncs.push_back(sync);
    } else if (const auto* made = record.event_as_Allocated()) {
        memory_.allocate(call, kind_of(made->kind()), made->address(), made->bytes(), captures_.around(call));
    } else if (const auto* freed = record.event_as_Freed()) {
        memory_.free(call, kind_of(freed->kind()), freed->address(), freed->bytes());
    } else if (const auto* started = record.event_as_RangeStarted()) {
        ranges_.start(call, *started);
    } else if (const auto* ended = record.event_as_RangeEnded()) {
        ranges_.end(call, *ended);
    } else if (const auto* sampled = record.event_as_HostSampled()) {
        memory_.sample(call, *sampled);
    } else if (const auto* failed = record.event_as_CallFailed()) {
        add_failure(*failed, call);
    } else {
        throw Nonsense();
    }
}

void ProcessReplay::describe_node(const format::NodeDescribed& node, const Call& call) {
    const format::Operation& recorded = *node.operation();
    const StreamId stream = defined(streams_, node.stream());
    if (recorded.kind() == static_cast<uint8_t>(NodeKind::allocate)) {
        memory_.allocate(call, MemoryKind::graph_owned, recorded.destination(), recorded.bytes(),
                         captures_.on_stream(stream));
    }
    const OperationId operation = operations_.add(recorded, Purpose::node);
    const CaptureId capture =
        node.is_new() ? captures_.add_node(call, stream, node.graph(), trace_.operations[operation])
                      : CaptureId{};
    graphs_.describe(node, {operation, call, stream, capture});
}

void ProcessReplay::add_failure(const format::CallFailed& failed, const Call& call) {
    const std::string_view name = format::text(failed.status_name());
    const std::string_view message = format::text(failed.driver_message());
    const StreamId stream = defined(streams_, failed.stream());
    // That sentence only repeats the code.
    trace_.failures.add({call, failed.status(),
                         name.empty() ? runtime_status_name(failed.status()) : std::string(name),
                         std::string(message.starts_with("Returning ") ? "" : message), stream,
                         failed.operation() != nullptr ? operations_.add(*failed.operation(), Purpose::eager)
                                                       : OperationId{}});
}

void ProcessReplay::add_crash(const format::Crashed& crash, Call call) {
    if (!call.thread) call.thread = trace_.threads.add({.process = process_});
    call.stack = code_.stack_of(crash);
    trace_.processes[process_].crash_signal = crash.signal();
    trace_.processes[process_].crash = call;
}

void ProcessReplay::add_earlier_finding(const format::FindingKept& kept) {
    Finding finding{kept.id()->str(), known_value(kept.severity(), Severity::error), kept.message()->str(),
                    kept.fix()->str()};
    for (const format::KeptEvidence* evidence : *kept.evidence()) {
        Call call = code_.call(*evidence->call(), origin_);
        call.order = call.thread ? 1 : 0;
        for (uint32_t i = 0; evidence->scopes() != nullptr && i < evidence->scopes()->size(); ++i) {
            require(i < Ranges::kMostNesting);
            call.scope =
                ranges_.intern(call.scope, evidence->scopes()->Get(i)->str(), annotations::Category::none);
        }
        finding.evidence.push_back({evidence->role()->str(), evidence->label()->str(), call});
    }
    require(!finding.evidence.empty() && finding.evidence[0].call);
    trace_.earlier_findings.push_back(std::move(finding));
}

StreamId ProcessReplay::named_stream(uint32_t id) const {
    require(id != 0);
    return defined(streams_, id);
}

}  // namespace graphlens::core::replay
