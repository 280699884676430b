"""Trains a small gated RNN to predict the next character of a text, and then lets it write some.

Its state is h[t] = (1 - gate[t]) * h[t - 1] + gate[t] * candidate[t], where the gate and the candidate depend on the
layer's input alone. So all steps are one scan, which PyTorch differentiates as it does its own functions.
"""

import math
import sys
from collections.abc import Callable
from pathlib import Path

import torch
from torch import Tensor, nn

import warpfold as wf
from common import argument_parser, blaming, positive

REPORTS = 10


class GatedLayer(nn.Module):  # type: ignore[misc]
    def __init__(self, width: int) -> None:
        super().__init__()
        self.norm, self.inputs, self.output = nn.LayerNorm(width), nn.Linear(width, 2 * width), nn.Linear(width, width)

    def forward(self, x: Tensor) -> Tensor:
        """`x` is (batch, time, channel)."""
        gate, candidate = self.inputs(self.norm(x)).chunk(2, dim=-1)
        gate = gate.sigmoid()
        # An item (a, b) is the step h -> a * h + b, and the operator makes one step of two.
        _, states = wf.scan((1 - gate, gate * candidate), lambda f, g: (f[0] * g[0], f[1] * g[0] + g[1]), axis=1)
        return x + self.output(nn.functional.gelu(states))


def train(
    predict: Callable[[Tensor], Tensor], optimizer: torch.optim.Optimizer, windows: Tensor, batch: int, steps: int
) -> None:
    losses = []
    for step in range(1, steps + 1):
        chosen = windows[torch.randint(len(windows), (batch,))]
        loss = nn.functional.cross_entropy(predict(chosen[:, :-1]).flatten(0, 1), chosen[:, 1:].flatten())
        optimizer.zero_grad()
        torch.autograd.backward(loss)
        optimizer.step()
        losses.append(loss.detach())
        if step * REPORTS // steps > (step - 1) * REPORTS // steps:
            bits = torch.stack(losses).mean().item() / math.log(2)
            print(f"step {step} of {steps}: {bits:.2f} bits per character", flush=True)
            losses.clear()


def continued(model: nn.Module, codes: Tensor, length: int, context: int) -> Tensor:
    while len(codes) < length:
        scores = model(codes[None, -context:])[0, -1].detach()
        codes = torch.cat([codes, torch.multinomial((2 * scores).softmax(0), 1)])
    return codes


def main() -> None:
    parser = argument_parser(__doc__)
    parser.add_argument("text", type=Path, help="a text file in UTF-8")
    for name, default, meaning in [
        ("--steps", 500, "of training"),
        ("--batch", 16, "pieces of the text in a step"),
        ("--context", 64, "characters in a piece"),
        ("--width", 128, "of a layer's state"),
        ("--layers", 2, "of the model"),
    ]:
        parser.add_argument(name, type=positive, default=default, help=f"{meaning}; default: %(default)s")
    parser.add_argument("--sample", type=int, default=300, help="characters to write; default: %(default)s")
    parser.add_argument("--compile", action="store_true", help="train under torch.compile")
    options = parser.parse_args()
    if options.device == "cuda" and not torch.cuda.is_available():
        sys.exit("--device cuda needs a GPU and a PyTorch for CUDA")
    with blaming(options.text):
        text = options.text.read_text("utf-8-sig")
        if len(text) < 2:
            raise ValueError("the text needs at least two characters")

    alphabet = sorted(set(text))
    numbers = {character: number for number, character in enumerate(alphabet)}
    codes = torch.tensor([numbers[character] for character in text], device=options.device)
    context = min(options.context, len(text) - 1)

    torch.manual_seed(0)
    model = nn.Sequential(
        nn.Embedding(len(alphabet), options.width),
        *(GatedLayer(options.width) for _ in range(options.layers)),
        nn.LayerNorm(options.width),
        nn.Linear(options.width, len(alphabet)),
    ).to(options.device)
    predict = torch.compile(model, fullgraph=True) if options.compile else model
    optimizer = torch.optim.AdamW(model.parameters(), lr=0.01)
    train(predict, optimizer, codes.unfold(0, context + 1, 1), options.batch, options.steps)
    if options.sample > 0:
        print("".join(alphabet[each] for each in continued(model, codes[:1], options.sample, context).tolist()))


if __name__ == "__main__":
    main()
