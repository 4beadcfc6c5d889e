#include "runtime/model.hpp"
#include "tests/runtime/support/backend.hpp"

namespace graphlens::runtime::backend {

Runner load(ModelDefinition definition, Options options) {
    const auto model = std::make_shared<Model>(std::move(definition), std::move(options));
    return [model](const Tensors& inputs) {
        Tensors outputs = model->run(views_of(inputs));
        // A step that falls out of its graph still gives the right answer, so nothing else would show it.
        EXPECT_EQ(model->statistics().isolations, std::vector<std::string>());
        return outputs;
    };
}

std::optional<std::string> why_unavailable() { return why_no_gpu(); }
bool is_gpu() { return true; }

}  // namespace graphlens::runtime::backend
