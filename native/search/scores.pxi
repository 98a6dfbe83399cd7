# Scores of sets of variables, each counted once. A family scores as itself less its parents.

cdef enum:
    MOST_IN_A_BYTE = 255
    MOST_KNOWN_TERMS = 16384
    ROWS_POLLED = 128  # to guess the fullest cell
    BYTES_OF_SCORES_KEPT = 1 << 28


@cython.final
@cython.internal
cdef class JointScores:
    """The criterion's terms for the joint tables of complete rows.

    One pass over the rows counts a set together with each other variable in turn. A row has a
    byte, its mark, for each state but a variable's first, whose count is what the others leave;
    mark 0 is set in every row. The pass adds each row's marks, eight to a word, to the one-byte
    tallies of the row's cell, and empties those into the cell's counts before one can overflow.
    It skips the rows of the fullest cell, whose counts are what the other cells leave.
    """

    cdef Pool pool
    cdef Watch watch
    cdef CodedRows data
    cdef double penalty  # the price of a parameter
    cdef double strength  # BDeu's imaginary rows; 0 for a penalised likelihood
    cdef Py_ssize_t width, words  # the marks of a row, and the words that hold them
    cdef Py_ssize_t* first_mark  # by variable, and one more for the end
    cdef uint8_t* marks  # by row. A set mark holds the row's load, or 1 if it has none
    cdef uint8_t* loads  # a row's weight if it is whole and fits a byte, or else 0
    cdef double* totals  # by mark, over all the rows
    cdef double* known_terms  # n ln n, for n below `known`
    cdef int known
    cdef Memo alone, extensions

    # The table being counted. Only the `filled` cells, which have rows, get counts and tallies.
    cdef uint16_t* cells  # by row
    cdef int* slots  # by cell: how many filled ones come before it
    cdef int* others  # the rows outside the fullest cell
    cdef double* counts  # by filled cell, then by mark
    cdef uint8_t* tallies  # likewise
    cdef Py_ssize_t filled, most_filled
    cdef double* sums  # by cell, of the weights

    def __cinit__(self, CodedRows data not None, double penalty, double strength):
        cdef int i, variables = data.variables
        self.data, self.penalty, self.strength = data, penalty, strength
        self.pool, self.watch = new_pool(), Watch()
        self.alone, self.extensions = Memo(), Memo()
        self.first_mark = <Py_ssize_t*>self.pool.take(variables + 1, sizeof(Py_ssize_t))
        self.first_mark[0] = 1
        for i in range(variables):
            self.first_mark[i + 1] = self.first_mark[i] + self.data.sizes[i] - 1
        self.width = self.first_mark[variables]
        self.words = (self.width + 7) // 8
        self.known = 1 + <int>min(self.data.total, <double>MOST_KNOWN_TERMS)
        self.known_terms = <double*>self.pool.take(self.known, sizeof(double))
        for i in range(self.known):
            self.known_terms[i] = n_log_n(i)
        self.cells = <uint16_t*>self.pool.take(self.data.rows, sizeof(uint16_t))
        self.slots = <int*>self.pool.take(MOST_CELLS + 1, sizeof(int))
        self.sums = <double*>self.pool.take(MOST_CELLS, sizeof(double))
        self.others = self.pool.integers(self.data.rows, 0)
        self.totals = <double*>self.pool.zeros(self.width, sizeof(double))
        self.loads = <uint8_t*>self.pool.zeros(self.data.rows, 1)
        self.marks = <uint8_t*>self.pool.zeros(self.data.rows, 8 * self.words)
        with nogil:
            self.set_marks()

    cdef void set_marks(self) noexcept nogil:
        cdef Py_ssize_t row, variable
        cdef uint8_t* marks = self.marks
        cdef double weight
        cdef int16_t code
        cdef uint8_t mark
        for row in range(self.data.rows):
            weight = self.data.weights[row]
            if weight <= MOST_IN_A_BYTE and weight == <int>weight:
                self.loads[row] = <uint8_t>weight
            mark = marks[0] = max(self.loads[row], 1)
            for variable in range(self.data.variables):
                code = self.data.line(variable)[row]
                marks[(self.first_mark[variable] + code - 1) * (code > 0)] = mark
            add_marks(self.totals, marks, weight / mark, self.width)
            marks += 8 * self.words

    cdef inline double term(self, double count, double prior, double of_prior) noexcept nogil:
        """What a cell adds to the score. `of_prior` is ln Γ(prior)."""
        if prior > 0:
            return lgamma(count + prior) - of_prior if count > 0 else 0
        if -1 < count < self.known and count == <int>count:
            return self.known_terms[<int>count]
        return n_log_n(count)

    cdef Py_ssize_t number_cells(self, const int* members, int count) noexcept nogil:
        """Find each row's cell in the set's table, and return the table's size."""
        cdef uint16_t* cells = self.cells
        cdef const int16_t* line
        cdef uint16_t size
        cdef Py_ssize_t i, row, rows = self.data.rows
        memset(cells, 0, rows * sizeof(uint16_t))
        for i in range(count):
            line, size = self.data.line(members[i]), self.data.sizes[members[i]]
            for row in range(rows):
                cells[row] = cells[row] * size + line[row]
        return <Py_ssize_t>self.data.table_size(members, count)

    cdef double score(self, const int* members, int count) except? -1 nogil:
        """The score of a set, whose table has at most MOST_CELLS cells."""
        cdef uint64_t key = set_key(members, count)
        cdef double* known = <double*>self.alone.find(key)
        if known == NULL:
            known = <double*>self.alone.add(key, sizeof(double))
            known[0] = self.find_score(key, members, count)
        return known[0]

    cdef double find_score(self, uint64_t key, const int* members, int count) noexcept nogil:
        """From the extensions of the set less one member, if there are any, or by counting."""
        cdef const double* scores
        cdef int member
        for member in members[:count]:
            scores = <double*>self.extensions.find(key ^ variable_key(member))
            if scores != NULL:
                return scores[member]
        cdef Py_ssize_t i, size = self.number_cells(members, count)
        cdef double prior = self.strength / size, total = 0
        cdef double of_prior = lgamma(prior) if prior > 0 else 0
        fill(self.sums, size, 0)
        for i in range(self.data.rows):
            self.sums[self.cells[i]] += self.data.weights[i]
        for i in range(size):
            total += self.term(self.sums[i], prior, of_prior)
        return total - self.penalty * size

    cdef const double* extended(self, const int* members, int count, bint both) except NULL nogil:
        """The set's score with each variable added. Those of its own members mean nothing.

        With `both`, the same pass serves the set without its last member, which is wanted next.
        """
        cdef uint64_t key = set_key(members, count), fewer = set_key(members, count - 1)
        if both and self.extensions.pool.size > BYTES_OF_SCORES_KEPT:
            self.extensions.clear(256)
        cdef const double* scores = <double*>self.extensions.find(key)
        if scores != NULL:
            return scores
        if self.watch.spend(self.data.rows * self.words):
            with gil:
                self.watch.raise_if_stopped()
        cdef Py_ssize_t size = self.number_cells(members, count)
        self.count_marks(self.clear_filled_cells(size))
        scores = self.remember(key, size)
        if both and self.extensions.find(fewer) == NULL:
            self.remember(fewer, self.sum_out_last(size, self.data.sizes[members[count - 1]]))
        return scores

    cdef const double* remember(self, uint64_t key, Py_ssize_t size) except NULL nogil:
        cdef int variable, variables = self.data.variables
        cdef double* scores = <double*>self.extensions.add(key, variables * sizeof(double))
        for variable in range(variables):
            scores[variable] = self.score_with(variable, size)
        return scores

    cdef Py_ssize_t sum_out_last(self, Py_ssize_t size, int states) noexcept nogil:
        """Sum the counts over the table's last axis, and return the size that is left."""
        cdef Py_ssize_t group, slot, start, stop, width = self.width
        cdef double* total = self.counts
        self.slots[size], self.filled = self.filled, 0
        for group in range(size // states):
            start, stop = self.slots[group * states], self.slots[(group + 1) * states]
            if start < stop:
                if start > self.filled:
                    memcpy(total, self.counts + start * width, width * sizeof(double))
                for slot in range(start + 1, stop):
                    add_to(total, self.counts + slot * width, width)
                total, self.filled = total + width, self.filled + 1
        return size // states

    cdef int clear_filled_cells(self, Py_ssize_t size) except -1 nogil:
        """Give each cell that has rows, in order, counts and tallies of 0. Return the fullest."""
        cdef int* slots = <int*>memset(self.slots, 0, size * sizeof(int))
        cdef Py_ssize_t i, filled = 0
        cdef int fullest = 0
        for i in range(self.data.rows):
            slots[self.cells[i]] = 1
        for i in range(min(self.data.rows, <Py_ssize_t>ROWS_POLLED)):
            slots[self.cells[i]] += 1
            if slots[self.cells[i]] > slots[fullest]:
                fullest = self.cells[i]
        for i in range(size):
            filled, slots[i] = filled + (slots[i] > 0), filled
        if filled > self.most_filled:
            self.counts = <double*>self.pool.take(2 * filled * self.width, sizeof(double))
            self.tallies = <uint8_t*>self.pool.take(2 * filled * self.words, 8)
            self.most_filled = 2 * filled
        self.filled = filled
        fill(self.counts, filled * self.width, 0)
        memset(self.tallies, 0, filled * self.words * 8)
        return fullest

    cdef void count_marks(self, int fullest) noexcept nogil:
        cdef Py_ssize_t row, slot, count = 0, words = self.words, width = self.width
        cdef const uint16_t* cells = self.cells
        cdef const int* slots = self.slots
        cdef const uint8_t* all_marks = self.marks
        cdef const uint8_t* marks
        cdef const uint8_t* loads = self.loads
        cdef uint8_t* tallies = self.tallies
        cdef uint8_t* tally
        cdef int* others = self.others
        for row in range(self.data.rows):  # with no branch, which would often be guessed wrong
            others[count] = row
            count += cells[row] != fullest
        for row in others[:count]:
            slot, marks = slots[cells[row]], all_marks + row * words * 8
            tally = tallies + slot * words * 8
            if loads[row] == 0:
                add_marks(self.counts + slot * width, marks, self.data.weights[row], width)
            else:
                if tally[0] + loads[row] > MOST_IN_A_BYTE:
                    add_marks(self.counts + slot * width, tally, 1, width)
                    memset(tally, 0, words * 8)
                add_to(<uint64_t*>tally, <uint64_t*>marks, words)
        cdef double* rest = self.counts + slots[fullest] * width
        memcpy(rest, self.totals, width * sizeof(double))
        for slot in range(self.filled):
            if slot != slots[fullest]:
                add_marks(self.counts + slot * width, tallies + slot * words * 8, 1, width)
                add_scaled(rest, self.counts + slot * width, -1, width)

    cdef double score_with(self, Py_ssize_t variable, Py_ssize_t size) noexcept nogil:
        """The score of the counted set with one more variable."""
        cdef double entries = size * self.data.sizes[variable], prior = self.strength / entries
        cdef double of_prior = lgamma(prior) if prior > 0 else 0
        cdef double count, rest, total = 0
        cdef const double* counts
        cdef Py_ssize_t slot
        for slot in range(self.filled):
            counts = self.counts + slot * self.width
            rest = counts[0]
            for count in counts[self.first_mark[variable]:self.first_mark[variable + 1]]:
                rest -= count
                total += self.term(count, prior, of_prior)
            total += self.term(rest, prior, of_prior)
        return total - self.penalty * entries


cdef inline void add_marks(
    double* sums, const uint8_t* marks, double weight, Py_ssize_t count
) noexcept nogil:
    cdef Py_ssize_t i
    for i in range(count):
        sums[i] += weight * marks[i]
