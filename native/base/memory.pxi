# Memory that is owned by a Python object, and lists that grow in it.

cdef extern from "base/platform.h":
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

    cdef inline void* enlarged(
        self, const void* items, size_t count, size_t capacity, size_t each
    ) except NULL nogil:
        """Room for `capacity` items, which starts with a copy of these `count`."""
        cdef void* longer = self.take(capacity, each)
        return memcpy(longer, items, count * each) if count else longer

    cdef inline void* copy(self, const void* items, size_t count, size_t each) except NULL nogil:
        return self.enlarged(items, count, count, each)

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


cdef inline Pool new_pool():
    return Pool.__new__(Pool)


cdef struct IntList:
    int* items
    int count, capacity


cdef inline int append_int(IntList* ints, int item, Pool pool) except -1 nogil:
    if ints.count == ints.capacity:
        ints.capacity = 2 * ints.capacity + 8
        ints.items = <int*>pool.enlarged(ints.items, ints.count, ints.capacity, sizeof(int))
    ints.items[ints.count] = item
    ints.count += 1
