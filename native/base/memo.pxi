# A hash table that needs no GIL.

cdef struct MemoEntry:
    uint64_t key
    void* record  # NULL while the entry is free


@cython.final
@cython.internal
cdef class Memo:
    """Records of any length, found by a key of 64 bits."""

    cdef Pool pool
    cdef MemoEntry* entries  # a hash table, at most half full
    cdef size_t capacity, count

    def __cinit__(self):
        self.pool = new_pool()
        self.clear(256)

    cdef int clear(self, size_t capacity) except -1 nogil:
        """Start again, with this capacity, which is a power of two."""
        self.pool.empty()
        self.count = self.capacity = 0
        return self.rehash(capacity)

    cdef inline MemoEntry* entry(self, uint64_t key) noexcept nogil:
        cdef size_t at = (key * 0x9E3779B97F4A7C15ULL) >> 29 & (self.capacity - 1)
        while self.entries[at].record != NULL and self.entries[at].key != key:
            at = (at + 1) & (self.capacity - 1)
        return self.entries + at

    cdef inline void* find(self, uint64_t key) noexcept nogil:
        return self.entry(key).record

    cdef void* add(self, uint64_t key, size_t length) except NULL nogil:
        if 2 * self.count >= self.capacity:
            self.rehash(2 * self.capacity)
        cdef void* record = self.pool.take(length, 1)
        self.entry(key)[0] = MemoEntry(key, record)
        self.count += 1
        return record

    cdef int rehash(self, size_t capacity) except -1 nogil:
        cdef MemoEntry* old = self.entries
        cdef size_t i, old_capacity = self.capacity
        self.entries = <MemoEntry*>self.pool.zeros(capacity, sizeof(MemoEntry))
        self.capacity = capacity
        for i in range(old_capacity):
            if old[i].record != NULL:
                self.entry(old[i].key)[0] = old[i]
