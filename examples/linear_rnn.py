"""A gated linear RNN on PyTorch tensors of (batch, time, channel), stored in bfloat16 and accumulated in float32.

    python examples/linear_rnn.py --batch 8 --steps 4096 --channels 256 --device cuda

The states and their gradients are checked against a serial loop in float64.
"""

import argparse

import torch

from warpfold.torch import linear_recurrence


def gated_states(gates, inputs, state):
    """`h[t] = gate[t] * h[t - 1] + input[t]`, from a float32 state for each batch and channel."""
    return linear_recurrence(gates, inputs, state, axis=1, dtype=torch.bfloat16)


def serially(gates, inputs, state):
    states = []
    for gate, step in zip(gates.unbind(1), inputs.unbind(1), strict=True):
        state = gate * state + step
        states.append(state)
    return torch.stack(states, 1)


def with_gradients(function, weights, *tensors):
    leaves = [tensor.detach().requires_grad_() for tensor in tensors]
    states = function(*leaves)
    return states.detach(), *torch.autograd.grad(states, leaves, weights.to(states.dtype))


def main(arguments=None):
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--batch", type=int, default=4)
    parser.add_argument("--steps", type=int, default=1000)
    parser.add_argument("--channels", type=int, default=64)
    parser.add_argument("--device", choices=["cpu", "cuda"], default="cpu")
    options = parser.parse_args(arguments)

    torch.manual_seed(1)
    noise = torch.randn(3, options.batch, options.steps, options.channels, device=options.device)
    gates, inputs, weights = (noise[0] + 5).sigmoid().bfloat16(), noise[1].bfloat16(), noise[2].bfloat16()
    state = torch.randn(options.batch, options.channels, device=options.device)

    found = with_gradients(gated_states, weights, gates, inputs, state)
    exact = with_gradients(serially, weights, gates.double(), inputs.double(), state.double())
    names = "states", "gradient of the gates", "gradient of the inputs", "gradient of the first state"
    for name, ours, expected in zip(names, found, exact, strict=True):
        error = float((ours - expected).abs().max() / expected.abs().max())
        assert error < 3 * 2**-8, f"{name}: more than three roundings to bfloat16"
        print(f"{name}: {ours.dtype}, {tuple(ours.shape)}, relative error {error:.1e}")


if __name__ == "__main__":
    main()
