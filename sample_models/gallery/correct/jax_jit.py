"""XLA turns a jitted function into a graph that it builds node by node and updates as buffers move."""

import os

import jax
import jax.numpy as jnp
import numpy as np

# Read when the back end starts. JAX otherwise takes most of the GPU's memory.
os.environ.setdefault("XLA_PYTHON_CLIENT_PREALLOCATE", "false")


def forward(weights: list[jax.Array], x: jax.Array) -> jax.Array:
    for weight in weights:
        x = jnp.tanh(jnp.matmul(x, weight, precision="highest"))
    return x


random = np.random.default_rng(0)
weights = [jnp.asarray(random.standard_normal((128, 128), dtype=np.float32) / 11) for _ in range(8)]
jitted = jax.jit(forward)

total = 0.0
for _ in range(10):
    batch = jnp.asarray(random.standard_normal((32, 128), dtype=np.float32))
    total += float(np.abs(np.asarray(jitted(weights, batch))).mean())
# Autotuning may pick other kernels in another run, which changes the last digits.
print(f"digest {total:.3f}")
