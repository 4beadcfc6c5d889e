"""An array is rebound, so its block goes back to CuPy's pool while the graph still reads it."""

import cupy

stream = cupy.cuda.Stream(non_blocking=True)
with stream:
    x = cupy.ones(1024, dtype=cupy.float32)
    y = cupy.empty_like(x)
    cupy.multiply(x, 2, out=y)

    stream.begin_capture()
    cupy.multiply(x, 2, out=y)
    graph = stream.end_capture()

    # expect: error[freed-address]
    x = cupy.full(1024, 3, dtype=cupy.float32)
    graph.launch(stream)
    print(y.get().sum())
