# Memory that is owned by a Python object, and arrays that cross the boundary.

cdef extern from "platform.h":
    const bint SANITIZING


cdef struct Chunk:
    Chunk* earlier  # the chunk that was allocated before this one
    size_t unused  # pads the header to 16 bytes


@cython.final
@cython.internal
cdef class Pool:
    """Hands out buffers from chunks that it allocates as needed, and frees them all at its end."""

    cdef Chunk* latest
    cdef char* free  # where the next buffer starts
    cdef size_t room  # what is left of the latest chunk
    cdef size_t size  # of all the chunks together

    def __dealloc__(self):
        self.empty()

    cdef void empty(self) noexcept nogil:
        cdef Chunk* chunk
        while self.latest != NULL:
            chunk, self.latest = self.latest, self.latest.earlier
            PyMem_RawFree(chunk)
        self.room = self.size = 0

    cdef inline void* take(self, size_t count, size_t each) except NULL nogil:
        """Room for `count` items of `each` bytes, not initialised."""
        cdef size_t wanted = count * each if SANITIZING else (count * each + 15) // 16 * 16
        if wanted >= self.room:
            self.grow(wanted)
        self.free += wanted
        self.room -= wanted
        return self.free - wanted

    cdef void* zeros(self, size_t count, size_t each) except NULL nogil:
        return memset(self.take(count, each), 0, count * each)

    cdef int* integers(self, size_t count, int value) except NULL nogil:
        cdef int* buffer = <int*>self.take(count, sizeof(int))
        cdef size_t i
        for i in range(count):
            buffer[i] = value
        return buffer

    cdef int reserve(self, size_t wanted) except -1 nogil:
        """One chunk for what is about to be taken, in place of several."""
        return self.grow(wanted) if wanted > self.room and not SANITIZING else 0

    cdef int grow(self, size_t wanted) except -1 nogil:
        cdef size_t room = wanted if SANITIZING else max(wanted, 4096 + self.size // 2)
        cdef Chunk* chunk = <Chunk*>PyMem_RawMalloc(sizeof(Chunk) + room)
        if chunk == NULL:
            with gil:
                raise MemoryError()
        chunk.earlier, self.latest = self.latest, chunk
        self.free, self.room = <char*>(chunk + 1), room
        self.size += room
        return 0


cdef inline Pool new_pool():
    return Pool.__new__(Pool)


cdef inline void fill(double* entries, int64_t count, double value) noexcept nogil:
    cdef int64_t i
    for i in range(count):
        entries[i] = value


cdef inline double safe_log(double value) noexcept nogil:
    return log(value) if value > 0 else -INFINITY


cdef inline uint32_t next_random(uint64_t* seed) noexcept nogil:
    """Knuth's linear congruential generator. Searches are seeded, so plans can be repeated."""
    seed[0] = seed[0] * 6364136223846793005ULL + 1442695040888963407ULL
    return seed[0] >> 32


cdef cnp.ndarray integer_array(values, int dimensions):
    """The values as contiguous int64. NumPy refuses what it cannot convert safely."""
    cdef int flags = cnp.NPY_ARRAY_IN_ARRAY
    return cnp.PyArray_FROMANY(values, cnp.NPY_INT64, dimensions, dimensions, flags)


cdef cnp.ndarray float_array(values, int dimensions):
    cdef int flags = cnp.NPY_ARRAY_IN_ARRAY
    return cnp.PyArray_FROMANY(values, cnp.NPY_DOUBLE, dimensions, dimensions, flags)


cdef cnp.ndarray new_floats(cnp.npy_intp count):
    return cnp.PyArray_EMPTY(1, &count, cnp.NPY_DOUBLE, 0)


cdef cnp.ndarray copied_floats(const double* entries, cnp.npy_intp count):
    cdef cnp.ndarray array = new_floats(count)
    memcpy(floats_of(array), entries, count * sizeof(double))
    return array


cdef inline double* floats_of(cnp.ndarray array) noexcept:
    return <double*>cnp.PyArray_DATA(array)


cdef inline int64_t* integers_of(cnp.ndarray array) noexcept:
    return <int64_t*>cnp.PyArray_DATA(array)


cdef int require(bint condition, str what) except -1:
    if not condition:
        raise ValueError(what)
    return 0


cdef int* checked_copy(Pool pool, values, Py_ssize_t count, int64_t low, int64_t high) except NULL:
    """A copy of `count` integers, each from `low` up to but not including `high`."""
    cdef cnp.ndarray array = integer_array(values, 1)
    cdef int64_t* given = integers_of(array)
    cdef Py_ssize_t i
    require(len(array) == count, "an array has the wrong length")
    cdef int* copy = <int*>pool.take(count, sizeof(int))
    for i in range(count):
        require(low <= given[i] < high, "an integer is out of range")
        copy[i] = given[i]
    return copy
