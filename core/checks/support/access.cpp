#include "core/checks/support/access.hpp"

#include "core/model/graph_queries.hpp"

namespace graphlens::core::checks {

Access access_of(const Trace& trace, const Operation& operation, const Use& use) {
    if (use.role == Use::Role::source) return Access::reads;
    if (use.role == Use::Role::destination) return Access::writes;
    if (use.role != Use::Role::argument) return Access::unknown;
    ParameterType own = ParameterType::unknown;
    bool may_write_elsewhere = false;
    for (const Parameter& slot : slots_of(trace, operation)) {
        if (slot.offset == use.position) {
            own = slot.type;
        } else if (slot.size >= sizeof(uint64_t) && slot.type != ParameterType::const_pointer &&
                   slot.type != ParameterType::integer && slot.type != ParameterType::floating) {
            may_write_elsewhere = true;
        }
    }
    if (own == ParameterType::const_pointer) return Access::reads;
    return own == ParameterType::pointer && !may_write_elsewhere ? Access::writes : Access::unknown;
}

bool on_host(const Trace& trace, BufferId buffer) {
    const BufferId backing = trace.buffers[buffer].backing;
    return is_host(trace.buffers[backing ? backing : buffer].kind);
}

bool in_private_pool(const Trace& trace, const Buffer& buffer) {
    if (buffer.kind != MemoryKind::torch_block) return false;
    const auto pool = buffer.backing ? trace.buffers[buffer.backing].pool : std::nullopt;
    return pool ? *pool != 0 : static_cast<bool>(buffer.capture);
}

}  // namespace graphlens::core::checks
