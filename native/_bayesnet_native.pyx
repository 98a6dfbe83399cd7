# cython: language_level=3, boundscheck=False, wraparound=False, cdivision=True
# cython: initializedcheck=False, auto_pickle=False, binding=False
"""The planner, the passes and the other inner loops. Only `bayesnet.engine` imports this module.

It is one module from several files, listed here from the bottom up. docs/architecture.md has the
glossary. Whatever Python hands over is checked where it comes in, and nothing is checked after.
"""

cimport cython
cimport numpy as cnp
from cpython.bytes cimport PyBytes_FromStringAndSize
from cpython.exc cimport PyErr_CheckSignals
from cpython.mem cimport PyMem_RawFree, PyMem_RawMalloc
from libc.math cimport (
    INFINITY, exp, exp2, fabs, frexp, ldexp, lgamma, log, log10, log1p, log2, sqrt
)
from libc.stdint cimport int8_t, int16_t, int64_t, uint8_t, uint16_t, uint32_t, uint64_t
from libc.stdlib cimport qsort
from libc.string cimport memchr, memcpy, memset

import numpy as np

cnp.import_array()

# What every part builds on.
include "memory.pxi"
include "arrays.pxi"
include "arithmetic.pxi"
include "watch.pxi"

# What is asked, and of what.
include "graph.pxi"
include "sparse.pxi"
include "factors.pxi"
include "request.pxi"

# The planner.
include "pruning.pxi"
include "witness.pxi"
include "problem.pxi"
include "edges.pxi"
include "ordering.pxi"
include "scheduling.pxi"
include "placement.pxi"
include "program.pxi"
include "planning.pxi"
include "replanning.pxi"
include "annealing.pxi"

# The arithmetic of one step.
include "loops.pxi"
include "kernels.pxi"
include "contraction.pxi"

# The passes.
include "leaves.pxi"
include "findings.pxi"
include "forward.pxi"
include "backward.pxi"
include "traceback.pxi"
include "passes.pxi"
include "shortcut.pxi"

# Decisions.
include "diagram.pxi"
include "outlook.pxi"
include "prospects.pxi"
include "induction.pxi"

# Simplifying.
include "dense.pxi"
include "simplifying.pxi"
include "reduction.pxi"

# Long tables.
include "trellis.pxi"

# Files.
include "bif.pxi"

# The members of an ensemble of classifiers.
include "members.pxi"
include "member_growing.pxi"
include "member_tuning.pxi"

# The search for arcs.
include "search_rows.pxi"
include "search_scores.pxi"
include "search_families.pxi"
include "search_orders.pxi"
include "search_gaps.pxi"
