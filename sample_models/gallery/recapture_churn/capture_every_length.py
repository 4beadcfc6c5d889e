"""The sequence grows by one token each step, so each step captures a graph that is replayed only once."""

import torch

tokens = torch.ones(1000, 64, device="cuda")


def decode(length: int) -> float:
    graph = torch.cuda.CUDAGraph()
    # expect: warning[recapture-churn]
    with torch.cuda.graph(graph):
        hidden = tokens[:length]
        for _ in range(12):
            hidden = hidden.tanh() + hidden
        score = hidden.sum()
    graph.replay()
    return float(score)


print(sum(decode(length) for length in range(1, 121)))
