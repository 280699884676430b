"""A call split into its arrays, its numbers and a hashable rest, for the frameworks that trace or differentiate it."""

from warpfold._staging.batching import batch
from warpfold._staging.staged import Form, Staged, StandIn, split

__all__ = ["Form", "Staged", "StandIn", "batch", "split"]
