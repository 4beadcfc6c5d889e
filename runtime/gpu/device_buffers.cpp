#include "runtime/gpu/device_buffers.hpp"

namespace graphlens::runtime {

DeviceBuffers::DeviceBuffers(const std::vector<Tensor>& input_values,
                             const std::vector<Tensor>& output_examples) {
    const auto room_for = [&](const Tensor& tensor) {
        return memory_.emplace_back(allocate_on_device(tensor.bytes().size())).get();
    };
    for (const Tensor& input : input_values) inputs_.push_back({input.type(), room_for(input)});
    for (const Tensor& output : output_examples)
        outputs_.push_back({room_for(output), output.bytes().size()});
    write_inputs(input_values);
}

DeviceBuffers::~DeviceBuffers() {
    const auto lock = exclude_captures();
    memory_.clear();
}

void DeviceBuffers::write_inputs(const std::vector<Tensor>& values) const {
    for (size_t i = 0; i < values.size(); ++i)
        copy_now(inputs_.at(i).data, values[i].bytes().data(), inputs_[i].type.bytes(), stream());
}

void DeviceBuffers::run(const Model& model) {
    submit(model);
    wait_for(stream());
}

std::vector<Tensor> DeviceBuffers::read_outputs() const {
    std::vector<Tensor> tensors(types_.begin(), types_.end());
    for (size_t i = 0; i < tensors.size(); ++i)
        copy_now(tensors[i].data(), outputs_[i].data, types_[i].bytes(), stream());
    return tensors;
}

}  // namespace graphlens::runtime
