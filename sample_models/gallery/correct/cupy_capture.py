"""A CuPy stream capture that works in preallocated arrays, with a new input for each launch."""

import cupy
import numpy as np

stream = cupy.cuda.Stream(non_blocking=True)
with stream:
    x = cupy.zeros(4096, dtype=cupy.float32)
    scratch = cupy.zeros_like(x)
    total = cupy.zeros_like(x)

    def step() -> None:
        cupy.multiply(x, 2, out=scratch)
        cupy.tanh(scratch, out=scratch)
        cupy.add(total, scratch, out=total)

    step()
    stream.begin_capture()
    step()
    graph = stream.end_capture()

    random = np.random.default_rng(0)
    for _ in range(10):
        batch = random.standard_normal(4096, dtype=np.float32)
        x.set(batch)
        graph.launch(stream)
        stream.synchronize()
    print("digest", total.get().sum())
