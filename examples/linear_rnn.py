"""A gated linear RNN in PyTorch: its states h[t] = gate[t] * h[t - 1] + input[t], and the gradients of their sum.

The arrays are (time, channel) or (batch, time, channel), and are broadcast together. They are stored in bfloat16, and
accumulated in float32.
"""

import sys
from pathlib import Path

import torch

from common import argument_parser, read_array, show_arrays
from warpfold.torch import linear_recurrence


def main() -> None:
    parser = argument_parser(__doc__, saves_arrays=True)
    parser.add_argument("gates", type=Path, help="a .npy file, or text with a line for each step")
    parser.add_argument("inputs", type=Path, help="likewise")
    parser.add_argument("--state", type=Path, help="h before the first step, for each batch and channel; default: 0")
    options = parser.parse_args()
    if options.device == "cuda" and not torch.cuda.is_available():
        sys.exit("--device cuda needs a GPU and a PyTorch for CUDA")

    def load(path: Path, dtype: torch.dtype) -> torch.Tensor:
        return torch.from_numpy(read_array(path)).to(options.device, dtype).requires_grad_()

    gates, inputs = load(options.gates, torch.bfloat16), load(options.inputs, torch.bfloat16)
    state = load(options.state, torch.float32) if options.state else None
    time_axis = -2 if max(gates.ndim, inputs.ndim) > 1 else 0
    if state is not None and max(gates.ndim, inputs.ndim) == 2:
        state = state.reshape(-1)  # text gives a matrix even for one line

    try:
        states = linear_recurrence(gates, inputs, state, axis=time_axis, dtype=torch.bfloat16)
    except (ValueError, RuntimeError) as error:  # as for shapes that do not broadcast
        sys.exit(str(error))
    gate_gradients, input_gradients = torch.autograd.grad(states.sum(), (gates, inputs))

    results = {"states": states.detach(), "gate_gradients": gate_gradients, "input_gradients": input_gradients}
    show_arrays(options.output, **{name: tensor.float().cpu().numpy() for name, tensor in results.items()})


if __name__ == "__main__":
    main()
