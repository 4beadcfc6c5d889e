"""A watchdog thread polls an event while the main thread captures in the default, global mode.

The flag only makes the unlucky timing certain.
"""

import threading

import torch

x = torch.ones(1024, device="cuda")
heartbeat = torch.cuda.Event()
heartbeat.record()
capturing = threading.Event()


def watch() -> None:
    capturing.wait()
    # expect: error[cross-thread-call]
    print("alive" if heartbeat.query() else "busy")


watchdog = threading.Thread(target=watch, daemon=True)
watchdog.start()

graph = torch.cuda.CUDAGraph()
with torch.cuda.graph(graph):
    y = x * 2
    capturing.set()
    watchdog.join()
graph.replay()
print(y.sum().item())
