"""Usage: training_step.py OUT

Writes one step of gradient descent on two convolutions, with the squared error as the loss. It uses all three
passes: Conv, ConvTranspose for the data's gradient, and graphlens.ConvBackwardFilter for the weights'.
The expected outputs come from PyTorch's autograd.
"""

import sys
from pathlib import Path

import numpy as np
import onnx
import torch

MODEL = """
<ir_version: 9, opset_import: ["" : 18, "graphlens" : 1]>
step (float[4,3,12,12] images, float[4,4,6,6] targets, float[8,3,3,3] first, float[4,8,3,3] second)
    => (float[8,3,3,3] next_first, float[4,8,3,3] next_second, float loss)
<float rate = {0.01}, float zero = {0}>
{
    sums = Conv <pads = [1,1,1,1]> (images, first)
    hidden = Relu (sums)
    result = Conv <pads = [1,1,1,1], strides = [2,2]> (hidden, second)
    error = Sub (result, targets)
    loss = ReduceSumSquare <keepdims = 0> (error)
    d_result = Add (error, error)
    d_second = graphlens.ConvBackwardFilter <kernel_shape = [3,3], pads = [1,1,1,1], strides = [2,2]> (
        hidden, d_result)
    d_hidden = ConvTranspose <pads = [1,1,1,1], strides = [2,2], output_padding = [1,1]> (d_result, second)
    active = Greater (sums, zero)
    d_sums = Where (active, d_hidden, zero)
    d_first = graphlens.ConvBackwardFilter <kernel_shape = [3,3], pads = [1,1,1,1]> (images, d_sums)
    first_change = Mul (d_first, rate)
    second_change = Mul (d_second, rate)
    next_first = Sub (first, first_change)
    next_second = Sub (second, second_change)
}
"""


def main(out: Path) -> None:
    torch.manual_seed(0)
    images, targets = torch.randn(4, 3, 12, 12), torch.randn(4, 4, 6, 6)
    weights = [(0.2 * torch.randn(shape)).requires_grad_() for shape in ((8, 3, 3, 3), (4, 8, 3, 3))]
    hidden = torch.conv2d(images, weights[0], padding=1).relu()
    loss = (torch.conv2d(hidden, weights[1], padding=1, stride=2) - targets).square().sum()
    updated = [w - 0.01 * d for w, d in zip(weights, torch.autograd.grad(loss, weights), strict=True)]

    out.mkdir(parents=True, exist_ok=True)
    onnx.save(onnx.parser.parse_model(MODEL), out / "model.onnx")
    for role, values in (("input", [images, targets, *weights]), ("output", [*updated, loss])):
        for position, value in enumerate(values):
            np.save(out / f"{role}_{position}.npy", value.detach().numpy())


if __name__ == "__main__":
    main(Path(sys.argv[1]))
