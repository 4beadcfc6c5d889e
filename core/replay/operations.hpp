#pragma once

#include <unordered_map>
#include <vector>

#include "core/format/records.hpp"
#include "core/model/trace.hpp"
#include "core/replay/memory.hpp"

namespace graphlens::core::replay {

/// One process's kernels and operations, with the buffers that their arguments point to.
class Operations {
public:
    Operations(Trace& trace, const Memory& memory) : trace_(trace), memory_(memory) {}

    void define(const format::KernelDefined& kernel);

    /// Only a node keeps ordinary host memory in use after its call.
    enum class Purpose : uint8_t { node, eager };
    OperationId add(const format::Operation& recorded, Purpose purpose);

    /// A pointer field holds an address or null in every launch. A word of a struct that ever held anything
    /// else is padding, and whatever looked like an address there was stale.
    void drop_stale_words();

private:
    void scan_arguments(Operation& operation);
    void scan_words(Operation& operation, const Parameter& slot);

    Trace& trace_;
    const Memory& memory_;
    std::vector<KernelId> kernels_;
    std::vector<OperationId> with_embedded_uses_;
    /// Eager operations by their hash. A loop repeats its calls, and those that are equal share a row.
    std::vector<OperationId> recent_ = std::vector<OperationId>(size_t{1} << 13U);
    std::unordered_map<KernelId, std::vector<bool>> not_pointers_;  ///< By word.
};

}  // namespace graphlens::core::replay
