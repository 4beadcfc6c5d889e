#include "profiler/cuda/api_call.hpp"

#include <algorithm>
#include <array>
#include <utility>

#include "profiler/cuda/captures.hpp"
#include "profiler/cuda/driver.hpp"
#include "profiler/cuda/nodes.hpp"

namespace graphlens::profiler {
namespace {

thread_local ApiCall* current_call = nullptr;

const HandlerTable& handler_table() {
    static const auto& table = *[] {
        auto* handlers = new HandlerTable;
        for (const auto add : {add_capture_handlers, add_executable_handlers, add_memory_handlers,
                               add_node_handlers, add_stream_handlers, add_work_handlers}) {
            add(*handlers);
        }
        return handlers;
    }();
    return table;
}

}  // namespace

ApiFunction make_api_function(std::string_view symbol) {
    const bool per_thread = symbol.ends_with("_ptsz") || symbol.ends_with("_ptds");
    if (per_thread) symbol.remove_suffix(std::string_view("_ptsz").size());
    ApiFunction function = handler_table().find(symbol);
    symbol.remove_prefix(std::min(symbol.find_first_not_of('_'), symbol.size()));
    function.name = symbol.substr(0, symbol.find('_'));
    function.per_thread = per_thread;
    return function;
}

bool is_trivial(std::string_view name) {
    constexpr std::array<std::string_view, 18> kPrefixes = {"cuCtxGet",
                                                            "cuDeviceGet",
                                                            "cuDevicePrimaryCtxGetState",
                                                            "cuGetError",
                                                            "cuGetProcAddress",
                                                            "cuGetExportTable",
                                                            "cuPointerGet",
                                                            "cuStreamGet",
                                                            "cuStreamIsCapturing",
                                                            "cudaGetDevice",
                                                            "cudaGetError",
                                                            "cudaGetLastError",
                                                            "cudaPeekAtLastError",
                                                            "cudaDeviceGetAttribute",
                                                            "cudaStreamGetCaptureInfo",
                                                            "cudaStreamIsCapturing",
                                                            "cudaPushCallConfiguration",
                                                            "cudaPopCallConfiguration"};
    // The driver rejects this query on a capturing stream.
    return name != "cuStreamGetId" &&
           std::ranges::any_of(kPrefixes, [&](std::string_view prefix) { return name.starts_with(prefix); });
}

ApiCall* ApiCall::current() { return current_call; }

format::Call ApiCall::stamp() {
    if (name_ == 0) {
        stack_ = thread_.stack_here();
        name_ = thread_.name_id(outermost_.name.c_str());
    }
    return {start_, end_, thread_.id(), stack_, name_};
}

void ApiCall::emit_failure() {
    const char* name = nullptr;
    driver.cuGetErrorName(result_, &name);
    emit([&](format::Builder& builder) {
        const auto operation = failed_operation ? failed_operation->write(builder) : 0;
        return format::CreateCallFailedDirect(builder, result_, name, driver_message.c_str(), stream,
                                              operation);
    });
}

void enter_api(ThreadRecorder& thread, const ApiEvent& event) {
    if (current_call == nullptr) current_call = new ApiCall(thread, event.function);
    ApiCall& call = *current_call;
    ++call.depth_;
    call.event_ = &event;
    call.result_ = CUDA_SUCCESS;
    if (event.function.before) event.function.before(call, event.parameters);
}

void exit_api(ThreadRecorder& /*thread*/, const ApiEvent& event, CUresult result) {
    if (current_call == nullptr) return;  // It was entered before the recorder was attached.
    ApiCall& call = *current_call;
    call.end_ = format::now();
    call.event_ = &event;
    call.result_ = result;
    if (event.function.after) event.function.after(call, event.parameters);
    if (--call.depth_ > 0) return;
    if (call.succeeded() && !event.function.name.starts_with("cuGraph") &&
        !event.function.name.starts_with("cudaGraph")) {
        record_captured_nodes(call);
    }
    record_clones(call);
    if (result != CUDA_SUCCESS && result != CUDA_ERROR_NOT_READY && result != CUDA_ERROR_DEINITIALIZED)
        call.emit_failure();
    poll_captures(call);
    delete std::exchange(current_call, nullptr);
}

}  // namespace graphlens::profiler
