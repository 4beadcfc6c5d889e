#define NVTX_NO_IMPL
#include <nvtx3/nvToolsExt.h>
#include <nvtx3/nvToolsExtPayload.h>

#include <array>
#include <atomic>
#include <mutex>
#include <string>
#include <unordered_set>

#include "profiler/recorder/nvtx.hpp"
#include "profiler/recorder/recorder.hpp"
#include "profiler/recorder/utf8.hpp"

namespace graphlens::profiler {
namespace {

std::string narrow(const char* text) { return text != nullptr ? text : ""; }

std::string narrow(const wchar_t* text) {
    std::string bytes;
    for (; text != nullptr && *text != 0; ++text) {
        std::array<char, 4> room{};
        bytes.append(room.data(), put_utf8(static_cast<uint32_t>(*text), room.data()));
    }
    return bytes;
}

std::unordered_set<std::string>& kept_texts() {
    static auto& texts = *new std::unordered_set<std::string>;
    return texts;
}

/// The handle of a domain or a registered string is its text, kept for good.
template <class Handle, class Character>
Handle keep(const Character* text) noexcept {
    static std::mutex mutex;
    const char* handle = "";
    ThreadRecorder::observe([&](ThreadRecorder& /*thread*/) {
        const std::scoped_lock lock(mutex);
        handle = kept_texts().insert(narrow(text)).first->c_str();
    });
    return reinterpret_cast<Handle>(const_cast<char*>(handle));
}

const char* text_of(const void* handle) { return static_cast<const char*>(handle); }

std::string narrow(const nvtxEventAttributes_t* attributes) {
    switch (attributes != nullptr ? attributes->messageType : NVTX_MESSAGE_UNKNOWN) {
        case NVTX_MESSAGE_TYPE_ASCII: return narrow(attributes->message.ascii);
        case NVTX_MESSAGE_TYPE_UNICODE: return narrow(attributes->message.unicode);
        case NVTX_MESSAGE_TYPE_REGISTERED: return narrow(text_of(attributes->message.registered));
        default: return {};
    }
}

template <class Label>
void begin_range(nvtxDomainHandle_t domain, const Label* label, uint64_t id) {
    ThreadRecorder::observe([&](ThreadRecorder& thread) {
        uint32_t category = 0;
        if constexpr (requires { label->category; }) category = label != nullptr ? label->category : 0;
        thread.emit(thread.call_without_stack(), [&](auto& builder) {
            return format::CreateRangeStartedDirect(builder, text_of(domain), narrow(label).c_str(), category,
                                                    id);
        });
    });
}

void end_range(nvtxDomainHandle_t domain, nvtxRangeId_t id) {
    ThreadRecorder::observe([&](ThreadRecorder& thread) {
        thread.emit(thread.call_without_stack(), [&](auto& builder) {
            return format::CreateRangeEndedDirect(builder, text_of(domain), id);
        });
    });
}

template <class Label>
int push(nvtxDomainHandle_t domain, const Label* label) {
    begin_range(domain, label, 0);
    return NVTX_NO_PUSH_POP_TRACKING;  // What the program gets with no tool.
}

int pop(nvtxDomainHandle_t domain) {
    end_range(domain, 0);
    return NVTX_NO_PUSH_POP_TRACKING;
}

std::atomic<nvtxRangeId_t> ranges_started{0};

template <class Label>
nvtxRangeId_t start(nvtxDomainHandle_t domain, const Label* label) {
    const nvtxRangeId_t id = ++ranges_started;
    begin_range(domain, label, id);
    return id;
}

void end(nvtxDomainHandle_t domain, nvtxRangeId_t id) {
    if (id != 0) end_range(domain, id);
}

/// The form of a function that has no domain parameter.
template <auto kFunction, class... Arguments>
auto in_default_domain(Arguments... arguments) {
    return kFunction(nullptr, arguments...);
}

// A range with a payload has its label somewhere in there, so it goes by its domain's name.
int push_payload(nvtxDomainHandle_t domain, const nvtxPayloadData_t* /*data*/, size_t /*count*/) {
    return push(domain, text_of(domain));
}
int pop_payload(nvtxDomainHandle_t domain, const nvtxPayloadData_t* /*data*/, size_t /*count*/) {
    return pop(domain);
}
void end_payload(nvtxDomainHandle_t domain, nvtxRangeId_t id, const nvtxPayloadData_t* /*data*/,
                 size_t /*count*/) {
    end(domain, id);
}

template <class Character>
nvtxStringHandle_t register_string(nvtxDomainHandle_t /*domain*/, const Character* text) {
    return keep<nvtxStringHandle_t>(text);
}

class FunctionTable {
public:
    FunctionTable(const NvtxExportTableCallbacks& callbacks, NvtxCallbackModule module) {
        if (callbacks.GetModuleFunctionTable(module, &slots_, &size_) == 0) size_ = 0;
    }

    template <class Function>
    void set(unsigned slot, Function* function) {
        if (slot < size_ && slots_[slot] != nullptr)
            *slots_[slot] = reinterpret_cast<NvtxFunctionPointer>(function);
    }

private:
    NvtxFunctionTable slots_ = nullptr;
    unsigned size_ = 0;
};

}  // namespace

bool attach_nvtx_ranges(const void* (*get_export_table)(unsigned)) {
    const auto* callbacks =
        static_cast<const NvtxExportTableCallbacks*>(get_export_table(NVTX_ETID_CALLBACKS));
    if (callbacks == nullptr) return false;
    using Attributes = nvtxEventAttributes_t;
    FunctionTable core(*callbacks, NVTX_CB_MODULE_CORE);
    core.set(NVTX_CBID_CORE_RangePushA, in_default_domain<push<char>, const char*>);
    core.set(NVTX_CBID_CORE_RangePushW, in_default_domain<push<wchar_t>, const wchar_t*>);
    core.set(NVTX_CBID_CORE_RangePushEx, in_default_domain<push<Attributes>, const Attributes*>);
    core.set(NVTX_CBID_CORE_RangePop, &in_default_domain<pop>);
    core.set(NVTX_CBID_CORE_RangeStartA, in_default_domain<start<char>, const char*>);
    core.set(NVTX_CBID_CORE_RangeStartW, in_default_domain<start<wchar_t>, const wchar_t*>);
    core.set(NVTX_CBID_CORE_RangeStartEx, in_default_domain<start<Attributes>, const Attributes*>);
    core.set(NVTX_CBID_CORE_RangeEnd, in_default_domain<end, nvtxRangeId_t>);
    FunctionTable domains(*callbacks, NVTX_CB_MODULE_CORE2);
    domains.set(NVTX_CBID_CORE2_DomainRangePushEx, push<Attributes>);
    domains.set(NVTX_CBID_CORE2_DomainRangePop, pop);
    domains.set(NVTX_CBID_CORE2_DomainRangeStartEx, start<Attributes>);
    domains.set(NVTX_CBID_CORE2_DomainRangeEnd, end);
    domains.set(NVTX_CBID_CORE2_DomainRegisterStringA, register_string<char>);
    domains.set(NVTX_CBID_CORE2_DomainRegisterStringW, register_string<wchar_t>);
    domains.set(NVTX_CBID_CORE2_DomainCreateA, keep<nvtxDomainHandle_t, char>);
    domains.set(NVTX_CBID_CORE2_DomainCreateW, keep<nvtxDomainHandle_t, wchar_t>);
    return true;
}

bool attach_nvtx_payloads(void* module) {
    const auto* info = static_cast<const nvtxExtModuleInfo_t*>(module);
    if (info == nullptr || info->moduleId != NVTX_EXT_PAYLOAD_MODULEID || info->segmentsCount == 0 ||
        info->segments[0].slotCount <= NVTX3EXT_CBID_nvtxRangeEndPayload)
        return false;
    intptr_t* slots = info->segments[0].functionSlots;
    slots[NVTX3EXT_CBID_nvtxRangePushPayload] = reinterpret_cast<intptr_t>(push_payload);
    slots[NVTX3EXT_CBID_nvtxRangePopPayload] = reinterpret_cast<intptr_t>(pop_payload);
    slots[NVTX3EXT_CBID_nvtxRangeEndPayload] = reinterpret_cast<intptr_t>(end_payload);
    return true;
}

}  // namespace graphlens::profiler
