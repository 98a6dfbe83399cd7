"""What a run may use, and the error for one that needs more."""

import math
import os

from bayesnet._text import byte_size
from bayesnet.errors import BayesNetError, Remedy, TooLargeError

MORE_MEMORY = Remedy(
    "Raise max_memory, ask for less at once, or estimate it with approximate()",
    "Raise --max-memory, ask for less at once, or estimate it with query --approximate",
)


def too_large(needed: float, max_memory: float) -> TooLargeError:
    amount = byte_size(needed) if needed < math.inf else "petabytes"
    return TooLargeError(
        f"an exact answer needs {amount} of memory; the limit is {byte_size(max_memory)}",
        remedy=MORE_MEMORY,
    )


def thread_count(threads: int | None) -> int:
    """The threads asked for or, by default, the cores available."""
    if threads is None:
        cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
        limit = os.environ.get("OMP_NUM_THREADS", "")
        return max(1, int(limit)) if limit.isdigit() else min(cores or 1, 8)
    if not hasattr(threads, "__index__") or threads < 1:
        raise BayesNetError(f"threads is {threads!r}: give a whole number, 1 or more")
    return int(threads)
