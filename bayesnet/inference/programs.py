"""Programs, and the Planner that makes them for one structure and remembers them."""

import math
import struct
from array import array
from collections.abc import Iterable

import numpy as np

from bayesnet._jit import Function
from bayesnet._pointers import integers
from bayesnet._text import byte_size
from bayesnet.errors import Remedy, TooLargeError
from bayesnet.inference.kernels import layout
from bayesnet.inference.kernels.planning import make_program
from bayesnet.inference.matrices import SCRATCH_ENTRIES
from bayesnet.model.flat import Flat

MORE_MEMORY = Remedy(
    "Raise max_memory, ask for less at once, or estimate it with approximate()",
    "Raise --max-memory, ask for less at once, or estimate it with query --approximate",
)
_FIRST_EFFORT, _MOST_EFFORT = 100_000, 30_000_000
_CACHED_BYTES, _BYTES_PER_ENTRY = 2**25, 400
_INTERPRETED_SECONDS_PER_NODE, _INTERPRETED_SECONDS_PER_EFFORT = 5e-5, 1e-6
_WORDS, _WORDS_PER_NODE, _MOST_WORDS_KEPT = 2**14, 72, 2**20

_read_costs = struct.Struct(f"{layout.N_STEPS + 1}q").unpack_from
_workspaces: list[tuple[np.ndarray, memoryview]] = []  # the idle ones; a thread pops its own


def packed(numbers: Iterable[int]) -> bytes:
    """Tags or codes as the kernels take them."""
    return array("q", numbers).tobytes()


class Program:
    """A plan as the kernels run it, with what it will take."""

    __slots__ = ("code", "kept", "operations", "result", "scratch", "stack", "steps")

    def __init__(self, code: bytes) -> None:
        self.code = code
        self.stack, self.kept, self.scratch, self.operations, self.result, self.steps = _read_costs(
            code
        )

    @property
    def words(self) -> np.ndarray:
        return np.frombuffer(self.code, np.int64)

    @property
    def order(self) -> np.ndarray:
        """The nodes in their order of elimination, the targets last."""
        words = self.words
        end = layout.HEADER + words[layout.N_VARIABLES] * layout.VARIABLE
        return words[layout.HEADER + layout.NODE : end : layout.VARIABLE]

    def peak_bytes(self, *, keep: bool = False) -> float:
        """The memory for one lane: the arena, the copies that BLAS needs, and the result."""
        if self.stack < 0:
            return math.inf
        scratch = min(self.scratch, SCRATCH_ENTRIES)
        return 8 * (self.stack + keep * self.kept + scratch + self.result)

    def check_memory(self, max_memory: float, *, keep: bool = False) -> None:
        if self.stack < 0 or self.peak_bytes(keep=keep) > max_memory:
            raise too_large(self.peak_bytes(keep=keep), max_memory)


def too_large(needed: float, max_memory: float) -> TooLargeError:
    amount = byte_size(needed) if needed < math.inf else "petabytes"
    return TooLargeError(
        f"an exact answer needs {amount} of memory; the limit is {byte_size(max_memory)}",
        remedy=MORE_MEMORY,
    )


class Planner:
    """A program depends on the structure and the request alone, and not on any number."""

    def __init__(self, flat: Flat, state_offsets: np.ndarray) -> None:
        self.nodes = len(flat.sizes)
        marginals = np.full(self.nodes, -1)
        marginals[: flat.visible] = state_offsets[:-1]
        bits = np.rint(np.log2(flat.sizes) * layout.BIT)
        fields = flat.sizes, bits, flat.offsets, flat.sums, marginals, flat.starts, flat.parents
        self._structure = np.concatenate([[self.nodes], *fields], dtype=np.int64, casting="unsafe")
        self._words = _WORDS + _WORDS_PER_NODE * self.nodes
        self._programs: dict[tuple[bytes, int], Program] = {}
        self._cached_bytes = 0

    def program(self, tags: bytes, options: int = 0) -> Program:
        program = self._programs.get(key := (tags, options))
        if program is not None:
            return program
        compiled = make_program.compiled
        code = self._plan(compiled, tags, options) if compiled else self._plan_first(tags, options)
        self._cached_bytes += len(code) + len(tags) + _BYTES_PER_ENTRY
        if self._cached_bytes > _CACHED_BYTES:
            self._programs.clear()
            self._cached_bytes = len(code)
        program = self._programs[key] = Program(code)
        return program

    def _plan_first(self, tags: bytes, options: int) -> bytes:
        """A short search, which tells whether a long one is due, so that that can run compiled."""
        count = self.nodes
        if count <= 2000 and not options & layout.EVERY_NODE:
            count = min(count, 4 * len(tags))  # pruning leaves some 30 nodes for each one named
        planner = make_program.ready(count * _INTERPRETED_SECONDS_PER_NODE)
        code = self._plan(planner, tags, options, _FIRST_EFFORT)
        if effort := min(integers(code)[layout.DESIRED_EFFORT], _MOST_EFFORT):
            planner = make_program.ready(effort * _INTERPRETED_SECONDS_PER_EFFORT)
            return self._plan(planner, tags, options)
        return code

    def _plan(
        self, planner: Function, tags: bytes, options: int, effort: int = _MOST_EFFORT
    ) -> bytes:
        try:
            workspace, view = _workspaces.pop()
        except IndexError:
            view = (workspace := np.empty(0, np.int64)).data
        start, end = 0, self._words
        while not start:
            if len(view) < end:
                view = (workspace := np.empty(max(end, len(view) * 3 // 2), np.int64)).data
            start, end = planner(self._structure, tags, options, effort, workspace)
        code = view[start:end].tobytes()
        if len(view) <= _MOST_WORDS_KEPT:
            _workspaces.append((workspace, view))
        return code
