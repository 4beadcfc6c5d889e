#include "runtime/engines/notes.hpp"

namespace graphlens::runtime {

std::string_view objection_to(const EngineNotes& notes, const EnginePolicy& policy, bool needs_exact_float) {
    using enum EngineNote;
    if (notes.contains(nondeterministic) && !policy.allow_nondeterministic) return "is not deterministic";
    if (notes.contains(reduced_precision) && !policy.allow_reduced_precision_reduction)
        return "reduces in a lower precision";
    if (notes.contains(down_converts) && !policy.allow_down_converted_inputs)
        return "down-converts its inputs";
    if (notes.contains(tensor_cores) && needs_exact_float) return "uses TF32";
    if (notes.contains(tensor_cores) && !policy.allow_tensor_cores) return "uses tensor cores";
    return notes.contains(reorders) ? "needs reordered weights" : "";
}

}  // namespace graphlens::runtime
