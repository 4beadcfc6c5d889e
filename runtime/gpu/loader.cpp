#include "runtime/gpu/loader.hpp"

#include <algorithm>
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
    for (const Value& part : ingredients_of(constant))
        if (part->recipe) recipe_kernels_.push_back(request_kernel(recipes_.at(part).text));
    return known.lock();
}

Values Loader::ingredients_of(const Value& constant) const {
    Values all{constant};
    for (size_t next = 0; next < all.size(); ++next)
        if (const auto recipe = recipes_.find(all[next]); recipe != recipes_.end())
            for (const Value& input : recipe->second.inputs)
                if (std::ranges::count(all, input) == 0) all.push_back(input);
    return all;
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

void Loader::fill(const Value& constant, void* destination, Batch& batch, char* scratch,
                  cudaStream_t stream) {
    if (constant->data) {
        if (constant->bytes() > 0)
            check(cudaMemcpyAsync(destination, constant->data->bytes().data(), constant->bytes(),
                                  cudaMemcpyHostToDevice, stream),
                  "uploading a weight");
        shared_.record([](Statistics& statistics) { ++statistics.weight_uploads; });
        return;
    }
    request_launch(recipes_.at(constant), destination, [&](const Value& input) {
        void* place = scratch + batch.offsets.at(input);
        if (batch.filled.insert(input).second) fill(input, place, batch, scratch, stream);
        return place;
    })(stream);
}

void Loader::finish(cudaStream_t stream) {
    compile_kernels();
    std::vector<Batch> batches;
    std::map<Value, size_t> batch_of_source;
    size_t most_bytes = 0;
    for (const PendingWeight& weight : weights_) {
        const Values parts = ingredients_of(weight.constant);
        const Value source =
            std::ranges::max(parts, {}, [](const Value& part) { return part->data ? part->bytes() : 0; });
        const auto [known, is_new] = batch_of_source.emplace(source, batches.size());
        Batch& batch = is_new ? batches.emplace_back() : batches[known->second];
        batch.weights.push_back(weight);
        for (const Value& part : std::span(parts).subspan(1))
            if (batch.offsets.emplace(part, batch.bytes).second) batch.bytes += Arena::aligned(part->bytes());
        most_bytes = std::max(most_bytes, batch.bytes);
    }
    // The stream's order lets each batch take over the space of the one before it.
    const DeviceMemory scratch = allocate_on_device(most_bytes);
    for (Batch& batch : batches)
        for (const PendingWeight& weight : batch.weights)
            fill(weight.constant, weight.memory->get(), batch, static_cast<char*>(scratch.get()), stream);
    wait_for(stream);
}

}  // namespace graphlens::runtime
