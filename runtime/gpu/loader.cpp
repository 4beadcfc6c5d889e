#include "runtime/gpu/loader.hpp"

#include <future>
#include <thread>

#include "runtime/gpu/compiler.hpp"

namespace graphlens::runtime {

std::vector<void*> KernelLaunch::arguments() const {
    std::vector<void*> pointers;
    pointers.reserve(addresses.size());
    for (void* const& address : addresses) pointers.push_back(const_cast<void**>(&address));
    return pointers;
}

void KernelLaunch::operator()(cudaStream_t stream) const { (*this)(stream, arguments().data()); }

void KernelLaunch::patch(cudaGraphExec_t executable, cudaGraphNode_t node, void** arguments) const {
    const cudaKernelNodeParams parameters{kernel->function, blocks,    threads,
                                          shared_bytes,     arguments, nullptr};
    check(cudaGraphExecKernelNodeSetParams(executable, node, &parameters), "binding buffers to the graph");
}

void KernelLaunch::operator()(cudaStream_t stream, void** arguments) const {
    cudaLaunchAttribute early{.id = cudaLaunchAttributeProgrammaticStreamSerialization};
    early.val.programmaticStreamSerializationAllowed = 1;
    const cudaLaunchConfig_t launch{
        blocks, threads, shared_bytes,
        stream, &early,  overlaps && CapturePoint(stream).follows_kernels() ? 1U : 0U};
    check(cudaLaunchKernelExC(&launch, kernel->function, arguments), "launching a kernel");
}

Loader::Loader(SharedState& shared) : shared_(shared) {
    const auto is_gone = [](const auto& entry) { return entry.second.expired(); };
    std::erase_if(shared.kernels, is_gone);
    std::erase_if(shared.weights, is_gone);
}

std::shared_ptr<CompiledKernel> Loader::request_kernel(std::string_view source, unsigned shared_bytes) {
    std::weak_ptr<CompiledKernel>& known = shared_.kernels[Digest::of(source)];
    if (known.expired()) {
        kernels_.push_back({std::string(source), std::make_shared<CompiledKernel>(), shared_bytes});
        known = kernels_.back().kernel;
    }
    return known.lock();
}

KernelLaunch Loader::request_launch(const KernelSource& source, void* output, const AddressOf& address_of) {
    KernelLaunch launch{request_kernel(source.text, source.shared_bytes), source.blocks, source.threads,
                        source.shared_bytes, overlaps_kernels()};
    for (const Value& input : source.inputs) launch.addresses.push_back(address_of(input));
    launch.addresses.push_back(output);
    return launch;
}

/// Equal for constants with equal bytes, whichever plan made them.
Digest Loader::identity_of(const Value& constant) {
    if (constant->data) return constant->content;
    if (!recipes_.contains(constant)) recipes_[constant] = generate_kernel(*constant->recipe, *constant, {});
    Digest identity = Digest::of(recipes_[constant].text);
    for (const Value& input : recipes_[constant].inputs) identity = identity.with(identity_of(input));
    return identity;
}

std::shared_ptr<DeviceMemory> Loader::request_weight(const Value& constant) {
    std::weak_ptr<DeviceMemory>& known = shared_.weights[identity_of(constant)];
    if (!known.expired()) return known.lock();
    weights_.push_back({constant, std::make_shared<DeviceMemory>(allocate_on_device(constant->bytes()))});
    known = weights_.back().memory;
    for (Values waiting{constant}; !waiting.empty();) {
        const auto recipe = recipes_.find(waiting.back());
        waiting.pop_back();
        if (recipe == recipes_.end()) continue;
        recipe_kernels_.push_back(request_kernel(recipe->second.text));
        waiting.insert(waiting.end(), recipe->second.inputs.begin(), recipe->second.inputs.end());
    }
    return known.lock();
}

void Loader::compile_kernels() {
    std::vector<std::string> cubins(kernels_.size());
    std::atomic<size_t> next = 0;
    const auto work = [&] {
        for (size_t i = next++; i < kernels_.size(); i = next++) {
            const std::string key = compiler_identity(shared_.architecture) + kernels_[i].source;
            cubins[i] = shared_.disk.find(key).value_or("");
            if (!cubins[i].empty()) continue;
            cubins[i] = compile_cuda(kernels_[i].source, shared_.architecture);
            shared_.disk.store(key, cubins[i]);
            shared_.record([](Statistics& statistics) { ++statistics.compiled_kernels; });
        }
    };
    std::vector<std::future<void>> workers(
        std::min<size_t>(kernels_.size(), std::max(std::thread::hardware_concurrency(), 1U)));
    for (std::future<void>& worker : workers) worker = std::async(std::launch::async, work);
    for (std::future<void>& worker : workers) worker.get();

    for (size_t i = 0; i < kernels_.size(); ++i) {
        CompiledKernel& kernel = *kernels_[i].kernel;
        cudaLibrary_t library = nullptr;
        check(cudaLibraryLoadData(&library, cubins[i].data(), nullptr, nullptr, 0, nullptr, nullptr, 0),
              "loading a kernel");
        kernel.library.reset(library);
        check(cudaLibraryEnumerateKernels(&kernel.function, 1, library), "finding a kernel");
        // Forces the lazy load now, so that it does not happen in a capture or a timed run.
        cudaFuncAttributes attributes{};
        check(cudaFuncGetAttributes(&attributes, kernel.function), "loading a kernel");
        check(cudaFuncSetAttribute(kernel.function, cudaFuncAttributeMaxDynamicSharedMemorySize,
                                   kernels_[i].shared_bytes),
              "loading a kernel");
        // Two kernels run side by side only if they split the L1 cache alike. This leaves room for two of the
        // largest.
        constexpr int kSharedPercent = 86;

        if (overlaps_kernels())
            check(cudaFuncSetAttribute(kernel.function, cudaFuncAttributePreferredSharedMemoryCarveout,
                                       kSharedPercent),
                  "loading a kernel");
    }
}

void Loader::fill(const Value& constant, void* destination, cudaStream_t stream) {
    if (constant->data) {
        copy_now(destination, constant->data->bytes().data(), constant->bytes(), stream);
        shared_.record([](Statistics& statistics) { ++statistics.weight_uploads; });
        return;
    }
    std::vector<DeviceMemory> operands;
    request_launch(recipes_.at(constant), destination, [&](const Value& input) {
        void* operand = operands.emplace_back(allocate_on_device(input->bytes())).get();
        fill(input, operand, stream);
        return operand;
    })(stream);
    wait_for(stream);
}

void Loader::finish(cudaStream_t stream) {
    compile_kernels();
    for (const PendingWeight& weight : weights_) fill(weight.constant, weight.memory->get(), stream);
}

}  // namespace graphlens::runtime
