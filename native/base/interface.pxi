# What every part builds on.
#
# - Pool, IntList, Memo: memory that a Python object owns
# - integer_array, float_array, checked_*, require: arrays from Python, and the checks on them
# - Watch: hearing Ctrl-C, and reporting progress, without the GIL
#
# Without the GIL a `void` function cannot raise cheaply, so one that may is `int … except -1`.

cimport cython
cimport numpy as cnp
from cpython.bytes cimport PyBytes_FromStringAndSize
from cpython.exc cimport PyErr_CheckSignals
from cpython.mem cimport PyMem_Free, PyMem_Malloc, PyMem_RawFree, PyMem_RawMalloc
from libc.math cimport (
    INFINITY, exp, exp2, fabs, frexp, ldexp, lgamma, log, log10, log1p, log2, sqrt
)
from libc.stdint cimport int8_t, int16_t, int64_t, uint8_t, uint16_t, uint32_t, uint64_t
from libc.stdlib cimport qsort
from libc.string cimport memchr, memcpy, memset

import numpy as np

cnp.import_array()

include "memory.pxi"
include "memo.pxi"
include "arrays.pxi"
include "arithmetic.pxi"
include "watch.pxi"
