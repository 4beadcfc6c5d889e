#pragma once

#include "core/model/trace.hpp"

namespace graphlens::core::checks {

enum class Access : uint8_t { reads, unknown, writes };

/// What an operation is known to do through one of its addresses. A kernel writes through its only pointer
/// that is not const, since it could have no other effect.
Access access_of(const Trace& trace, const Operation& operation, const Use& use);

/// Whether a buffer is, or lies inside, host memory.
bool on_host(const Trace& trace, BufferId buffer);

/// Whether a block comes from a pool that its allocator keeps for graphs.
bool in_private_pool(const Trace& trace, const Buffer& buffer);

}  // namespace graphlens::core::checks
