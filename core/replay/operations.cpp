#include "core/replay/operations.hpp"

#include <algorithm>

#include "core/model/graph_queries.hpp"
#include "core/replay/nonsense.hpp"

namespace graphlens::core::replay {
namespace {

constexpr uint32_t kWordBytes = 8;

std::vector<Parameter> parameters_of(
    const flatbuffers::Vector<flatbuffers::Offset<format::Parameter>>* recorded) {
    std::vector<Parameter> parameters;
    for (uint32_t i = 0; recorded != nullptr && i < recorded->size(); ++i) {
        const format::Parameter& next = *recorded->Get(i);
        const std::string_view name = format::text(next.name());
        // nvcc renames the parameters of a kernel's host stub.
        parameters.push_back({next.offset(), next.size(), known_value(next.type(), ParameterType::aggregate),
                              std::string(name.starts_with("__cuda_") ? "" : name), next.is_unsigned()});
    }
    return parameters;
}

std::array<uint32_t, 3> extent_of(const format::Extent* extent) {
    return extent != nullptr ? std::array{extent->x(), extent->y(), extent->z()} : std::array<uint32_t, 3>{};
}

size_t hash_of(const Operation& operation) {
    constexpr uint64_t kOdd = 0x9e3779b97f4a7c15U;
    const uint64_t numbers =
        operation.kernel.index + 3 * operation.source + operation.destination + operation.grid[0];
    return std::hash<std::string>{}(operation.arguments) + (numbers * kOdd >> 32U);
}

/// A flag or a small number written over the start of a stale pointer leaves an address that is nearly right.
bool looks_overwritten(uint64_t address, const Buffer& buffer) {
    constexpr uint32_t kSmall = 1U << 16U;
    const auto low = static_cast<uint32_t>(address);
    return address != buffer.address && (address % 2 != 0 || low < kSmall || ~low < kSmall);
}

}  // namespace

void Operations::define(const format::KernelDefined& kernel) {
    const std::vector<Parameter> recorded = parameters_of(kernel.parameters());
    Kernel made = make_kernel(kernel.symbol()->str(), recorded);
    made.fields = parameters_of(kernel.fields());
    // Not every trace says which fields are unsigned, but the symbol does for whole parameters.
    for (Parameter& field : made.fields) {
        const auto whole = std::ranges::find(made.parameters, field.offset, &Parameter::offset);
        if (whole != made.parameters.end() && whole->is_unsigned) field.is_unsigned = true;
    }
    if (!made.fields.empty()) made.parameters = recorded;
    kernels_.push_back(trace_.kernels.add(std::move(made)));
}

OperationId Operations::add(const format::Operation& recorded, Purpose purpose) {
    const bool known = recorded.kind() <= static_cast<uint8_t>(NodeKind::conditional);
    Operation operation{.kind = known ? static_cast<NodeKind>(recorded.kind()) : NodeKind::unknown,
                        .kernel = defined(kernels_, recorded.kernel()),
                        .grid = extent_of(recorded.grid()),
                        .block = extent_of(recorded.block()),
                        .shared_bytes = recorded.shared_bytes(),
                        .source = recorded.source(),
                        .destination = recorded.destination(),
                        .bytes = recorded.bytes(),
                        .detail = std::string(format::text(recorded.detail()))};
    if (const auto* arguments = recorded.arguments()) {
        operation.arguments.assign(reinterpret_cast<const char*>(arguments->data()), arguments->size());
        scan_arguments(operation);
    }
    if (operation.kind != NodeKind::event_record && operation.kind != NodeKind::event_wait) {
        for (const auto& [address, role] : {std::pair{operation.source, Use::Role::source},
                                            std::pair{operation.destination, Use::Role::destination}}) {
            const BufferId buffer =
                purpose == Purpose::node ? memory_.find_copied(address) : memory_.find(address);
            if (buffer) operation.uses.push_back({buffer, address, role});
        }
    }
    OperationId* alike = purpose == Purpose::eager ? &recent_[hash_of(operation) % recent_.size()] : nullptr;
    if (alike != nullptr && *alike && trace_.operations[*alike] == operation) return *alike;
    const bool embeds = std::ranges::count(operation.uses, Use::Role::guessed, &Use::role) > 0;
    const OperationId id = trace_.operations.add(std::move(operation));
    if (alike != nullptr) *alike = id;
    if (embeds) with_embedded_uses_.push_back(id);
    return id;
}

void Operations::drop_stale_words() {
    for (const OperationId id : with_embedded_uses_) {
        Operation& operation = trace_.operations[id];
        const std::vector<bool>& not_pointers = not_pointers_[operation.kernel];
        std::erase_if(operation.uses, [&](const Use& use) {
            return use.role == Use::Role::guessed && not_pointers[use.position / kWordBytes];
        });
    }
}

void Operations::scan_arguments(Operation& operation) {
    for (const Parameter& slot : slots_of(trace_, operation)) {
        if (slot.type == ParameterType::integer || slot.type == ParameterType::floating) continue;
        if (slot.type == ParameterType::aggregate || slot.size != kWordBytes) {
            scan_words(operation, slot);
            continue;
        }
        const uint64_t address = argument_at(operation, slot.offset, kWordBytes);
        if (const BufferId buffer = memory_.find(address))
            operation.uses.push_back({buffer, address, Use::Role::argument, slot.offset});
    }
}

void Operations::scan_words(Operation& operation, const Parameter& slot) {
    const size_t end =
        std::min<size_t>(size_t{slot.offset} + slot.size, operation.arguments.size()) / kWordBytes;
    std::vector<bool>& not_pointers = not_pointers_[operation.kernel];
    not_pointers.resize(std::max(not_pointers.size(), end));
    for (size_t word = (size_t{slot.offset} + kWordBytes - 1) / kWordBytes; word < end; ++word) {
        const auto position = static_cast<uint32_t>(word * kWordBytes);
        const uint64_t address = argument_at(operation, position, kWordBytes);
        if (address == 0 || not_pointers[word]) continue;
        const BufferId buffer = memory_.find(address);
        if (buffer && !looks_overwritten(address, trace_.buffers[buffer])) {
            operation.uses.push_back({buffer, address, Use::Role::guessed, position});
        } else if (!memory_.belongs_to_driver(address)) {
            not_pointers[word] = true;
        }
    }
}

}  // namespace graphlens::core::replay
