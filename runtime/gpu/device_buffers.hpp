#pragma once

#include "runtime/gpu/cuda.hpp"
#include "runtime/model.hpp"

namespace graphlens::runtime {

/// A model's inputs and outputs in device memory, with a stream to run on.
class DeviceBuffers {
public:
    /// Copies the inputs, and makes room for outputs as large as these.
    DeviceBuffers(const std::vector<Tensor>& input_values, const std::vector<Tensor>& output_examples);
    DeviceBuffers(const DeviceBuffers&) = delete;
    DeviceBuffers& operator=(const DeviceBuffers&) = delete;
    ~DeviceBuffers();

    /// The same types as before.
    void write_inputs(const std::vector<Tensor>& values) const;
    /// Submits one run, and does not wait for it.
    void submit(const Model& model) { types_ = model.run(inputs_, outputs_, stream()); }
    void run(const Model& model);
    std::vector<Tensor> read_outputs() const;
    const std::vector<TensorView>& inputs() const { return inputs_; }
    const std::vector<OutputBuffer>& outputs() const { return outputs_; }
    cudaStream_t stream() const { return stream_.get(); }

private:
    OwnedStream stream_ = make_stream();
    std::vector<DeviceMemory> memory_;
    std::vector<TensorView> inputs_;
    std::vector<OutputBuffer> outputs_;
    std::vector<TensorType> types_;
};

}  // namespace graphlens::runtime
