"""A DataLoader's pinning thread prefetches a batch while the main thread captures.

The flags only make the unlucky timing certain.
"""

import threading

import torch
from torch.utils.data import DataLoader, TensorDataset

capturing = threading.Event()
prefetched = threading.Event()


class Batch:
    def __init__(self, samples: list[tuple[torch.Tensor]]) -> None:
        self.features = torch.stack([sample[0] for sample in samples])

    def pin_memory(self) -> "Batch":
        capturing.wait()
        try:
            # expect: error[cross-thread-call]
            self.features = self.features.pin_memory()
        finally:
            prefetched.set()
        return self


def main() -> None:
    dataset = TensorDataset(torch.ones(32, 1024))
    batches = iter(DataLoader(dataset, batch_size=32, num_workers=1, collate_fn=Batch, pin_memory=True))
    x = torch.zeros(32, 1024, device="cuda")

    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        y = x * 2
        capturing.set()
        prefetched.wait(timeout=30)

    for batch in batches:
        x.copy_(batch.features)
        graph.replay()
    print(y.sum().item())


if __name__ == "__main__":
    main()
