// The cuBLAS handle is made on first use, and the first use is inside the capture.
#include <cublas_v2.h>

#include "common.hpp"

namespace {

cublasHandle_t blas(cudaStream_t stream) {
    static cublasHandle_t handle = nullptr;
    if (handle == nullptr) {
        // expect: error[missing-warmup]
        const cublasStatus_t status = cublasCreate(&handle);
        if (status != CUBLAS_STATUS_SUCCESS) return nullptr;
    }
    CHECK(cublasSetStream(handle, stream));
    return handle;
}

}  // namespace

int main() {
    cudaStream_t stream = create_stream();
    float* data = device_floats(kCount, 1);
    const float factor = 2;

    CHECK(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
    if (cublasHandle_t handle = blas(stream)) CHECK(cublasSscal(handle, kCount, &factor, data, 1));
    CHECK(cudaGraphLaunch(finish_capture(stream), stream));
    print_digest(data);
}
