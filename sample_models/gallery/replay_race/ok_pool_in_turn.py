"""Correct: two graphs share a memory pool and use two streams, but each waits for the other."""

import torch


def encode(x: torch.Tensor) -> torch.Tensor:
    return (x * 2).sin().cos().sum()


audio = torch.ones(1 << 22, device="cuda")
video = torch.zeros(1 << 22, device="cuda")
audio_graph, video_graph = torch.cuda.CUDAGraph(), torch.cuda.CUDAGraph()
with torch.cuda.graph(audio_graph):
    audio_code = encode(audio)
with torch.cuda.graph(video_graph, pool=audio_graph.pool()):
    video_code = encode(video)

audio_stream, video_stream = torch.cuda.Stream(), torch.cuda.Stream()
torch.cuda.synchronize()
for _ in range(3):
    audio_stream.wait_stream(video_stream)
    with torch.cuda.stream(audio_stream):
        audio_graph.replay()
    video_stream.wait_stream(audio_stream)
    with torch.cuda.stream(video_stream):
        video_graph.replay()
torch.cuda.synchronize()
print("digest", audio_code.item(), video_code.item())
