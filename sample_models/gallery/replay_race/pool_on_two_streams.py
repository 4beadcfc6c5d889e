"""Two graphs share a memory pool, and so their temporaries, but are replayed on two streams at once."""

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
for _ in range(3):
    torch.cuda.synchronize()
    with torch.cuda.stream(audio_stream):
        audio_graph.replay()
    with torch.cuda.stream(video_stream):
        # expect: warning[replay-race]
        video_graph.replay()
torch.cuda.synchronize()
print(audio_code.item(), video_code.item())
