"""The C library, as Python objects.

Statuses become exceptions: a bad argument ValueError, a compile error CompileError, no memory MemoryError, a fault in
the data IndexError or ValueError, and the rest RuntimeError. Each has `_failure`, a dict of the `status`, the C
library's `message`, and the fields of its wf_failure.

A device is a CUDA ordinal or CPU.
A stream is a handle; 0 and 1 both mean the legacy default stream.
"""

from collections.abc import Callable, Sequence
from typing import Any, Final, Protocol, Self, TypeAlias, TypeVar, final

from warpfold._arrays import item_types

CPU: Final[int]  # -1
ENDLESS: Final[int]
FIRST_BINDING_SITE: Final[int]  # lesser sites of faults are for operators in C
ERROR_ARGUMENT: Final[int]
ERROR_COMPILE: Final[int]
ERROR_MEMORY: Final[int]
ERROR_SYSTEM: Final[int]
VERSION: Final[str]

_Dispatcher = TypeVar("_Dispatcher", bound=Dispatcher)

class CompileError(RuntimeError): ...

class Type:
    """The base of `item_types.Type`, which is what everything else uses."""

    size: int
    alignment: int
    _digits: int  # binary, of a magnitude or a significand; 0 unless it is a number
    @classmethod
    def primitive(cls, kind: int, /) -> Self: ...
    @classmethod
    def struct(cls, name: str, fields: Sequence[tuple[str, Type, int]], /) -> Self: ...
    @classmethod
    def pointer_to(cls, target: Type, /) -> Self: ...
    def field_offset(self, field: int, /) -> int: ...
    def _holds(self, other: Type, /) -> bool:
        """Whether it has every value of the other. Both are numbers."""
    def _common_kind(self, other: Type, /) -> int:
        """The wf_kind of the narrowest type that holds both, or of the one that comes nearest."""

@final
class Array:
    """Another library's array as it is now, kept alive. Raises TypeError for anything else."""

    owner: Any
    library: str  # "numpy", "cupy", "torch", "numba", "jax", "proxy" or "other"
    device: int
    stream: int | None  # where its pending work is queued, if that needs waiting for
    type: item_types.Type
    address: int
    shape: tuple[int, ...]
    strides: tuple[int, ...]  # in bytes
    size: int
    readonly: bool
    def __new__(cls, array: object, /) -> Self: ...
    def flat(self, any_order: bool = False, /) -> Iter | None:
        """Its items in C order, or with `any_order` in F order if it is contiguous so; None if no one stride does."""
    def items(self, shape: tuple[int, ...] | None = None, axes: tuple[int, ...] | None = None, /) -> Iter:
        """Its items, broadcast to `shape`. `axes` go from the outermost loop inwards; None is C order."""
    def leading(self, rank: int, type: item_types.Type, /, *place: int) -> Array:
        """A view of its first `rank` axes. An item is the entry at `place` of the others, or else all of those."""
    def read(self) -> bytes:
        """The bytes of a contiguous array. Like `write`, it copies on the array's stream and waits for that."""
    def write(self, data: bytes, /) -> None: ...

def broadcast_shape(*arrays: Array) -> tuple[int, ...]: ...
def runs_backwards(array: Array, /) -> bool: ...
def joined(*members: Op) -> Op: ...
def first_extreme(is_least: bool, /) -> Op: ...
def shared_order(shape: tuple[int, ...], /, *arrays: Array) -> tuple[int, ...] | None:
    """The order in which all but the broadcast arrays lie in memory, if they have one and it is not C order."""

def empty(
    library: str, device: int, type: Type, shape: tuple[int, ...], axes: tuple[int, ...] | None = None, /
) -> Array:
    """A new array of "numpy", "cupy" or "torch", which lies in memory in the order of `axes`, outermost first.

    Its `owner` is the library's array. The Array is for one call: writing through it gives a tensor no new version.
    """

def tally(device: int | None, like: Array | None, /) -> Array:
    """One int64 for a call to write and `read_tally` to read. On a GPU it is host memory, which kernels read slowly."""

def read_tally(tally: Array, stream: int | None, /) -> int:
    """Waits for the last call that wrote it, and raises a fault that was found in the data on that stream.

    It also waits for `stream`. With neither a call nor that, it waits for the stream of the tally's `like`.
    """

def is_array(value: object, /) -> bool: ...
def array_of(array: object, /) -> Array:
    """`Array`, as a function."""

def cut(array: Array, length: int, copy: Callable[[Any, int, int | None], Any] | None, stream: int | None, /) -> Any:
    """The first items of its owner: a view, or `copy(owner, length, stream)` if a view would pin much more memory."""

def used_gpus() -> list[int]: ...
def wait(device: int, stream: int | None, /) -> None:
    """Waits for the stream, or else for the whole device, and raises a fault that it found in the data."""

def poll_faults(device: int, /) -> None:
    """Raises a fault that any stream has noted so far, without waiting."""

def memory_device(address: int, /) -> int | None:
    """The GPU that holds the memory, if one does."""

def read_dlpack(capsule: object, /) -> tuple[tuple[int, int, int], int, tuple[int, ...], tuple[int, ...] | None, bool]:
    """Type (code, bits, lanes), address, shape, strides in items, and whether it is read-only."""

@final
class Op:
    """Remembers the arrays that it reaches, as Iter does, so that a call can check their devices and streams."""

    device: int | None
    writes: bool  # whether it has a `written` array
    key: int  # the same for descriptions that differ only in launch state
    key_with_state: int  # differs with the state too; without one it is `key`
    def is_in(self, keys: set[int], /) -> bool:
        """Whether either key is."""
    def with_ltoir(self, ltoir: bytes, /) -> Op: ...
    def with_host_function(self, address: int, owner: object, /) -> Op: ...
    def with_state(
        self, type: Type, state: bytes, read: tuple[Array, ...] = (), written: tuple[Array, ...] = (), /
    ) -> Op:
        """The state has the addresses of these arrays. A call refuses an output that overlaps one."""
    def writes_to(self, array: Array, /) -> bool:
        """Whether it shares memory with one of those `written`."""
    def commutative(self) -> Op: ...
    def mark_transient(self) -> None:
        """Says that no other process would describe it in the same way, so that saving its code is useless."""

def builtin(kind: int, operand: Type | None = None, /) -> Op: ...
def function(result: Type | None, name: str, parameters: Sequence[Type], source: str | None, /) -> Op:
    """Without `source`, an external function."""

def overlaps(arrays: tuple[Array, ...], written: int, /) -> list[tuple[int, int, bool]]:
    """Each `i < j` with `i < written` whose arrays share a byte, and whether they are the same view."""

@final
class Iter:
    key: int
    length: int
    device: int | None  # None without arrays; mixing devices is a ValueError
    writes: bool  # whether an operator in it does
    def take(self, n: int, /) -> Iter: ...
    def take_counted(self, count: Iter, /) -> Iter: ...
    def offset(self, n: int, /) -> Iter: ...
    def reverse(self) -> Iter: ...
    def member(self, index: int, /) -> Iter:
        """One of a zip, as long as the zip."""
    def cache_modified(self, hint: int, /) -> Iter: ...
    def map(self, op: Op, /) -> Iter: ...
    def output_map(self, op: Op, /) -> Iter: ...
    def permutation(self, indices: Iter, /) -> Iter: ...
    def trusted_permutation(self, indices: Iter, /) -> Iter: ...

# Values are any contiguous buffer that holds at least one `type`.
def counting(type: Type, start: Any, step: Any = None, /) -> Iter: ...
def constant(type: Type, value: Any, arrays: tuple[Array, ...] = (), /) -> Iter: ...
def discard() -> Iter: ...
def shuffle(length: int, seed: int, /) -> Iter: ...
def row_permutation(values: Iter, indices: Iter, row_length: int) -> Iter: ...
def zip(*members: Iter) -> Iter: ...
def custom(
    state_type: Type,
    state: bytes,
    advance: Op,
    read: Op | None,
    write: Op | None,
    read_arrays: tuple[Array, ...] = (),
    written_arrays: tuple[Array, ...] = (),
    /,
) -> Iter: ...

@final
class Segments:
    device: int | None

def offset_segments(offsets: Iter, /) -> Segments: ...
def range_segments(begins: Iter, ends: Iter, /) -> Segments: ...
def row_segments(rows: int, columns: int, /) -> Segments: ...
def column_segments(matrices: int, rows: int, columns: int, /) -> Segments: ...
def __getattr__(name: str) -> int:
    """The values of wf_algorithm, without their prefix: REDUCE, ARG_MIN and so on."""

# A field of an algorithm's struct. Flags and `k` are numbers, a bit range is a pair, and None is a zeroed field.
_Field: TypeAlias = Iter | Segments | Op | Type | int | tuple[int, int] | None

def run(
    algorithm: int,
    device: int | None,
    stream: int | None,
    scratch: Array | None,
    /,
    *arguments: _Field,
) -> None:
    """`arguments` are the fields of the algorithm's struct, in order.

    The arrays decide the device, and must agree with `device` if it is given; without either it is `default_device()`.
    Writing to a read-only array is a ValueError, and a proxy a RuntimeError. A `stream` of None is that of the first
    array that has one. The work follows the stream of every array; native/streams.c says which of those then follow the
    work. Without `scratch`, large scratch comes from the arrays' library.
    """

def field_names(algorithm: int, /) -> tuple[str, ...]:
    """Those of its struct, in order."""

# A function, the register of that or of its `self`, those of its operands, and what it must give (`tracing.Expect`).
# Without a function it gives its operand.
_Step: TypeAlias = tuple[Any, int | None, tuple[int, ...], int, Any]

@final
class Recipe:
    """Its registers hold the arguments, their Arrays, the object that was called, `constants`, and the results."""

    def __new__(
        cls,
        argument_count: int,
        keywords: tuple[str, ...] | None,
        constants: tuple[Any, ...],
        steps: tuple[_Step, ...],
        first_effect: int,
        result: int,
        kept: object,
        vocabulary: int | None = None,
    ) -> Self: ...

class Dispatcher:
    """A call replays one of `recipes`. If none suits, `_infer(arguments, their Arrays, keywords)` gives another,
    unless `_hand_over(arguments, keywords)` gives the result in place of NotImplemented."""

    _recipes: dict[int, list[Recipe]]
    def __new__(cls, recipes: dict[int, list[Recipe]], /) -> Self: ...
    def __call__(self, *positional: Any, **named: Any) -> Any: ...

def with_vectorcall(base: type[_Dispatcher], /) -> type[_Dispatcher]: ...
def is_called_directly(function: object, /) -> bool:
    """Whether a step takes the register of its `self`."""

def add_vocabulary(words: bytes, /) -> int:
    """Keys and words by turns, each ended by a zero byte. The first, number 0, also has what the others lack."""

def use_vocabulary(vocabulary: int, /) -> int:
    """For this thread's messages. Gives the one that it replaces."""

def set_tracer(traced: type, record: Callable[[Any, str, tuple[Any, ...]], Any], /) -> None:
    """A function or method that describes, and is given a `traced`, calls `record(self, name, arguments)` instead."""

def tuple_of(*members: Any) -> tuple[Any, ...]: ...
def keep_watching() -> bool:
    """Releases the arrays of work that has finished. Once this is False, the next hold calls `_runtime.holds.watch`."""

def await_holds() -> bool:
    """Waits for all work whose arrays are held, and tells whether there was any."""

@final
class Plan:
    """Takes the arguments of `run`."""

    def __new__(cls, algorithm: int, device: int | None, /, *arguments: _Field) -> Self: ...
    @classmethod
    def load(cls, algorithm: int, saved: bytes, /, *arguments: _Field) -> Self:
        """On the device of the arguments, which it need not fit."""
    def save(self) -> bytes:
        """No bytes if an operator is transient."""
    def fits(self, /, *arguments: _Field) -> bool:
        """Whether they have its description and its device, whatever their lengths."""
    def scratch_bytes(self, /, *arguments: _Field) -> int:
        """Never 0."""
    def run(self, stream: int | None, scratch: Array | None, /, *arguments: _Field) -> int:
        """Gives what `scratch_bytes` would."""

def compile_plan(algorithm: int, architectures: tuple[int, ...], /, *arguments: _Field) -> bytes:
    """As `Plan.save`, for GPUs that need not be there."""

def verify_plan(saved: bytes, /) -> None: ...

@final
class Memory:
    """A few zeroed bytes on a device."""

    address: int
    def __new__(cls, device: int, size: int, /) -> Self: ...
    def read(self) -> bytes: ...

class _Transport(Protocol):
    """As in src/distributed/transport.h. The views are valid only during the call."""

    def gather(self, records: memoryview, /) -> None: ...
    def sum_integers(self, words: memoryview, /) -> None: ...
    def sum_reals(self, words: memoryview, /) -> None: ...
    def sum_lower_ranks(self, words: memoryview, /) -> None: ...
    def send_receive(self, sent: memoryview, to: int, received: memoryview, source: int, /) -> None: ...

@final
class Group:
    """One rank of the distributed algorithms. Making it is collective."""

    cuda_aware: bool
    def __new__(cls, transport: _Transport, rank: int, size: int, /) -> Self: ...
    @staticmethod
    def knows_its_cuda_support(library_version: bytes, /) -> bool:
        """Whether to believe a yes from that MPI's MPIX_Query_cuda_support."""
    def run(
        self,
        fingerprint: int,
        scans_backwards: bool,
        algorithm: int,
        device: int | None,
        stream: int | None,
        scratch: None,
        /,
        *arguments: Any,
    ) -> None:
        """Collective: the module's `run`, across the ranks, which must agree on the `fingerprint`.

        An exception that every rank raises has this group as its `_failed_on`. Any other is this rank's alone.
        """
    def meet(self, **failure: int | str) -> None:
        """Collective: raises on every rank if any gives a `failure`, or is in `run`.

        The keywords are those of an exception's `_failure`; `status` and `message` are enough.
        """

def is_captured(device: int, stream: int | None, /, *parts: Iter | Op) -> bool:
    """Whether `stream`, or that of an array in one of up to three `parts`, is being captured in a graph."""

def made_up_address(slot: int, /) -> int: ...
def record_calls(
    device: int,
    vocabulary: int,
    operand_count: int,
    buffer_count: int,
    places: tuple[tuple[int, int, int], ...],
    calls: tuple[tuple[Any, ...], ...],
    /,
) -> tuple[str, int]:
    """Plans calls on arrays at made-up addresses, and gives the key by which XLA runs them and their bytes of scratch.

    A call is an algorithm and its fields. Each slot has a place, which is a buffer, an offset in it and a number of
    bytes; the last is that of the scratch. The buffers are the operands, which are only read, and then the results.
    """

def xla_handlers() -> tuple[object, object]:
    """Capsules, for the CPU and for a GPU."""

def name_site(site: int, place: bytes, /) -> None: ...
def default_device() -> int: ...
def current_gpu() -> int:
    """That of this thread's CUDA context; without one, the default GPU or else 0."""

def describe_device(device: int, /) -> str: ...
def device_model(device: int, /) -> str: ...
def architecture(device: int, /) -> int:
    """90 for sm_90."""

def set_setting(setting: int, value: str | None, /) -> None: ...
def set_log_function(function: Callable[[str], object] | None, /) -> None: ...
def command(*words: bytes) -> int: ...
def tune(device: str | None, only: str | None, size: int, progress: Callable[[str], object], /) -> None: ...
def unload_kernels() -> None: ...
