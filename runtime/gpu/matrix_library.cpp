#include <cublasLt.h>

#include <algorithm>

#include "runtime/gpu/autotuning.hpp"
#include "runtime/gpu/libraries.hpp"

namespace graphlens::runtime {
namespace {

/// What NVIDIA recommends for Hopper. Only as much as an algorithm asks for is allocated.
constexpr uint64_t kMostWorkspace = uint64_t{32} << 20U;

constexpr int kMostTimedAlgorithms = 8;

void check_blas(cublasStatus_t status, std::string_view action) {
    if (status != CUBLAS_STATUS_SUCCESS)
        throw MachineError("{} failed: {}", action, cublasLtGetStatusString(status));
}

cudaDataType blas_type(DataType type) {
    if (type == DataType::f16) return CUDA_R_16F;
    if (type == DataType::bf16) return CUDA_R_16BF;
    return type == DataType::f64 ? CUDA_R_64F : CUDA_R_32F;
}

template <class Setter, class Descriptor, class Name, class T>
void set(Setter setter, Descriptor descriptor, Name name, T value) {
    check_blas(setter(descriptor, name, &value, sizeof(T)), "describing a matrix product");
}

using Algorithm = cublasLtMatmulHeuristicResult_t;
using MatrixLayout = Owned<cublasLtMatrixLayout_t, cublasLtMatrixLayoutDestroy>;

/// cuBLAS is column-major, so it sees each of our matrices transposed and computes B'A' = (AB)'.
struct Product {
    Product(const MatrixProduct& product, const LibraryRequest& request, Precision precision)
        : type(product.a->format.storage),
          a(describe(product, product.m, product.k, product.a_transposed)),
          b(describe(product, product.k, product.n, product.b_transposed)),
          c(describe(product, product.m, product.n, false)),
          a_data(request.address_of(product.a)),
          b_data(request.address_of(product.b)),
          addend(request.output),
          output(request.output) {
        cublasComputeType_t compute = type == DataType::f64 ? CUBLAS_COMPUTE_64F : CUBLAS_COMPUTE_32F;
        if (type == DataType::f32 && precision == Precision::tf32) compute = CUBLAS_COMPUTE_32F_FAST_TF32;
        cublasLtMatmulDesc_t made = nullptr;
        check_blas(cublasLtMatmulDescCreate(&made, compute, blas_type(arithmetic_type(type))),
                   "describing a matrix product");
        operation.reset(made);
        set(cublasLtMatmulDescSetAttribute, made, CUBLASLT_MATMUL_DESC_TRANSA,
            product.b_transposed ? CUBLAS_OP_T : CUBLAS_OP_N);
        set(cublasLtMatmulDescSetAttribute, made, CUBLASLT_MATMUL_DESC_TRANSB,
            product.a_transposed ? CUBLAS_OP_T : CUBLAS_OP_N);
        write_element(&alpha, arithmetic_type(type), 0, {.real = 1});
        if (request.epilogue != nullptr) add(*request.epilogue, request.address_of);
    }

    MatrixLayout describe(const MatrixProduct& product, int64_t rows, int64_t columns,
                          bool is_transposed) const {
        if (is_transposed) std::swap(rows, columns);
        cublasLtMatrixLayout_t layout = nullptr;
        check_blas(cublasLtMatrixLayoutCreate(&layout, blas_type(type), columns, rows, columns),
                   "describing a matrix");
        MatrixLayout owned(layout);
        set(cublasLtMatrixLayoutSetAttribute, layout, CUBLASLT_MATRIX_LAYOUT_BATCH_COUNT,
            static_cast<int32_t>(product.batch));
        set(cublasLtMatrixLayoutSetAttribute, layout, CUBLASLT_MATRIX_LAYOUT_STRIDED_BATCH_OFFSET,
            product.batch > 1 ? rows * columns : 0);
        return owned;
    }

    void add(const Epilogue& epilogue, const AddressOf& address_of) {
        cublasLtEpilogue_t kind = epilogue.relu ? CUBLASLT_EPILOGUE_RELU : CUBLASLT_EPILOGUE_DEFAULT;
        if (epilogue.bias) {
            kind = epilogue.relu ? CUBLASLT_EPILOGUE_RELU_BIAS : CUBLASLT_EPILOGUE_BIAS;
            set(cublasLtMatmulDescSetAttribute, operation.get(), CUBLASLT_MATMUL_DESC_BIAS_POINTER,
                address_of(epilogue.bias));
        }
        set(cublasLtMatmulDescSetAttribute, operation.get(), CUBLASLT_MATMUL_DESC_EPILOGUE, kind);
        if (!epilogue.residual) return;
        addend = address_of(epilogue.residual);
        write_element(&beta, arithmetic_type(type), 0, {.real = epilogue.residual_scale});
    }

    /// Best first, by cuBLASLt's heuristics.
    std::vector<Algorithm> algorithms(cublasLtHandle_t handle, int most) const {
        cublasLtMatmulPreference_t made = nullptr;
        check_blas(cublasLtMatmulPreferenceCreate(&made), "choosing a matrix algorithm");
        const Owned<cublasLtMatmulPreference_t, cublasLtMatmulPreferenceDestroy> preference(made);
        set(cublasLtMatmulPreferenceSetAttribute, made, CUBLASLT_MATMUL_PREF_MAX_WORKSPACE_BYTES,
            kMostWorkspace);
        // Partial sums stay in the compute type.
        set(cublasLtMatmulPreferenceSetAttribute, made, CUBLASLT_MATMUL_PREF_REDUCTION_SCHEME_MASK,
            uint32_t{CUBLASLT_REDUCTION_SCHEME_COMPUTE_TYPE});
        std::vector<Algorithm> list(most);
        int found = 0;
        const cublasStatus_t status = cublasLtMatmulAlgoGetHeuristic(
            handle, operation.get(), b.get(), a.get(), c.get(), c.get(), made, most, list.data(), &found);
        list.resize(status == CUBLAS_STATUS_SUCCESS ? found : 0);
        return list;
    }

    void launch(cublasLtHandle_t handle, const Algorithm& chosen, cudaStream_t stream,
                void* workspace) const {
        check_blas(
            cublasLtMatmul(handle, operation.get(), &alpha, b_data, b.get(), a_data, a.get(), &beta, addend,
                           c.get(), output, c.get(), &chosen.algo, workspace, chosen.workspaceSize, stream),
            "a matrix product");
    }

    DataType type;
    MatrixLayout a;
    MatrixLayout b;
    MatrixLayout c;
    void* a_data;
    void* b_data;
    void* addend;
    void* output;
    uint64_t alpha = 0;  ///< The bytes of a float or a double, as is beta.
    uint64_t beta = 0;
    Owned<cublasLtMatmulDesc_t, cublasLtMatmulDescDestroy> operation;
};

}  // namespace

MatrixLibrary::MatrixLibrary(SharedState& shared, cudaStream_t stream) : shared_(shared), stream_(stream) {
    static auto* const pool = new HandlePool;
    handle_ = pool->borrow([]() -> void* {
        cublasLtHandle_t handle = nullptr;
        check_blas(cublasLtCreate(&handle), "starting cuBLASLt");
        return handle;
    });
}

std::optional<LibraryLaunch> MatrixLibrary::prepare(const MatrixProduct& product,
                                                    const LibraryRequest& request) const {
    auto* handle = static_cast<cublasLtHandle_t>(handle_.get());
    const Options& options = shared_.options();
    const auto prepared = std::make_shared<const Product>(product, request, options.precision);
    std::vector<LibraryLaunch> candidates;
    for (const Algorithm& algorithm :
         prepared->algorithms(handle, options.engines.autotune ? kMostTimedAlgorithms : 1)) {
        candidates.push_back({[=](cudaStream_t stream, void* workspace) {
                                  prepared->launch(handle, algorithm, stream, workspace);
                              },
                              algorithm.workspaceSize});
    }
    if (candidates.size() <= 1) return candidates.empty() ? std::nullopt : std::optional(candidates[0]);

    const Epilogue epilogue = request.epilogue != nullptr ? *request.epilogue : Epilogue();
    const std::string key =
        fmt::format("graphlens {} on {} with cuBLASLt {}: {} {} {} {} {} {} {} {} {} {} {} {}",
                    GRAPHLENS_VERSION, shared_.device_name, cublasLtGetVersion(), name_of(prepared->type),
                    options.precision == Precision::tf32, product.batch, product.m, product.n, product.k,
                    product.a_transposed, product.b_transposed, epilogue.bias != nullptr,
                    epilogue.residual != nullptr, epilogue.relu, candidates.size());
    return candidates.at(std::stoul(shared_.engine_choice(key, [&] {
        std::vector<double> times(candidates.size());
        std::ranges::transform(candidates, times.begin(),
                               [&](const LibraryLaunch& each) { return median_time(each, stream_); });
        return std::to_string(std::ranges::min_element(times) - times.begin());
    })));
}

}  // namespace graphlens::runtime
