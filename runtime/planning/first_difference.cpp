#include "runtime/planning/first_difference.hpp"

namespace graphlens::runtime {

std::optional<std::string> first_difference(const Stage& stage, const std::string& eager,
                                            const std::string& replayed) {
    // Scatters with a reduction, and engines that are not deterministic, add in no fixed order.
    constexpr double kRounding = 1e-5;
    std::optional<std::string> found;
    for_each_step(stage.steps, [&](const Step& step) {
        if (found || std::holds_alternative<Conditional>(step.action)) return;
        for (const Value& value : step.writes()) {
            const auto contents = [&](const std::string& arena) {
                return Tensor({value->format.storage, value->shape},
                              arena.substr(stage.arena.slots.at(value).offset, value->bytes()));
            };
            const Tensor expected = contents(eager);
            const Tensor actual = contents(replayed);
            if (actual.bytes() == expected.bytes()) continue;
            const double error = relative_error(actual, expected);
            if (!is_real(value->type) || error > kRounding)
                found = fmt::format(
                    "the replay first differs from the eager run at {}, by a relative error of {:.3g}",
                    step.label(), error);
        }
    });
    return found;
}

}  // namespace graphlens::runtime
