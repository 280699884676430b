"""The binding to PyTorch, which gets the calls whose tensors autograd, `torch.func` or a tracer follows.

`autograd.py` is outermost. What it leaves is a call without gradients: an ordinary one, or `operator.py`'s in a graph.
`dynamo.py` brings a call from `torch.compile` to the same path.
"""

from warpfold._torch.routing import call

__all__ = ["call"]
