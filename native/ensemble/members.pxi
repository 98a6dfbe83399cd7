# A member of an ensemble of classifiers, and the likelihood of rows under it.
#
# The class is a parent of every feature. A feature's other parents come before it and are all
# linked to one another, so the graph is its own junction tree: empty cells are summed out in one
# pass from the last feature to the first, with no factor larger than a table.
#
# A feature's table has a line along the classes for each *cell*, which is a configuration of the
# parents with a state of the feature. The states vary fastest, and the tables lie end to end.

cdef enum:
    MEMBER_PARENTS = 5  # at most, besides the class
    TABLES_PER_LOG = 8  # so many entries can be multiplied without underflow

cdef double LEAST_ENTRY = 1e-30
cdef double FAINT_BELIEF = 1e-60, STRONG_BELIEF = 1e60  # a belief beyond these is rescaled


cdef struct MemberTable:
    int states, cells, parent_count
    int family[MEMBER_PARENTS + 1]  # the parents, and then the feature itself
    const int* codes  # by row: the feature's state, or -1 for an empty cell
    double* entries


cdef inline double* line_of(double* lines, int64_t line, int width) noexcept nogil:
    return lines + line * width


@cython.internal
cdef class Member:
    """A table for each feature, at first without parents or entries, and the rows at hand."""

    cdef Pool pool
    cdef cnp.ndarray codes  # a line for each feature
    cdef int features, rows, classes
    cdef int most_cells  # of any one table
    cdef MemberTable* tables
    cdef int* cells  # by row: its cell in one table, or -1 if it has none
    cdef double* products  # by row and class: factors that are not yet in the logs

    cdef int read(self, codes, sizes, int classes) except -1:
        cdef int feature, row, outside = 0
        cdef MemberTable* table
        self.pool, self.codes = new_pool(), np.ascontiguousarray(codes, np.intc)
        (self.features, self.rows), self.classes = np.shape(codes), classes
        self.tables = <MemberTable*>self.pool.zeros(self.features, sizeof(MemberTable))
        self.cells = self.pool.integers(self.rows, 0)
        cdef int* states = checked_copy(self.pool, sizes, self.features, 1, 2**30)
        for feature in range(self.features):
            table = self.tables + feature
            table.states = table.cells = states[feature]
            table.family[0], table.codes = feature, <int*>cnp.PyArray_GETPTR1(self.codes, feature)
            self.most_cells = max(self.most_cells, table.cells)
            for row in range(self.rows):
                outside |= (table.codes[row] < -1) | (table.codes[row] >= table.states)
        return require(classes > 0 and not outside, "a code is out of range")

    cdef int attach(self, parents, cnp.ndarray entries) except -1:
        """Give the features their parents, padded with -1, and their places in `entries`."""
        cdef int feature, parent, count = self.features * MEMBER_PARENTS
        cdef int* listed = checked_copy(self.pool, np.ravel(parents), count, -1, self.features)
        cdef int64_t used = 0
        cdef MemberTable* table
        require(entries.dtype == float and cnp.PyArray_ISCARRAY_RO(entries), "wrong entries")
        for feature in range(self.features):
            table = self.tables + feature
            for parent in listed[feature * MEMBER_PARENTS:(feature + 1) * MEMBER_PARENTS]:
                if parent >= 0:
                    require(parent < feature and self.may_join(table, parent), "a wrong parent")
                    require(table.cells < 2**30 // self.tables[parent].states, "too large a table")
                    self.add_parent(table, parent)
            table.entries = line_of(floats_of(entries), used, self.classes)
            used += table.cells
        return require(used * self.classes == entries.size, "the entries have the wrong size")

    cdef inline double* lines(self, int64_t count) except NULL nogil:
        """Room for so many lines along the classes."""
        return <double*>self.pool.take(count * self.classes, sizeof(double))

    cdef bint may_join(self, MemberTable* table, int feature) noexcept nogil:
        """Whether the feature is linked to each parent that the table has."""
        cdef int parent, above, links = 0
        cdef MemberTable* later
        for parent in table.family[:table.parent_count]:
            later = self.tables + max(feature, parent)
            for above in later.family[:later.parent_count]:
                links += above == min(feature, parent)
        return links == table.parent_count

    cdef void add_parent(self, MemberTable* table, int parent) noexcept nogil:
        table.family[table.parent_count + 1] = table.family[table.parent_count]
        table.family[table.parent_count] = parent
        table.parent_count += 1
        table.cells *= self.tables[parent].states
        self.most_cells = max(self.most_cells, table.cells)

    cdef void find_cells(self, MemberTable* table) noexcept nogil:
        cdef int axis
        memset(self.cells, 0, self.rows * sizeof(int))
        for axis in table.family[:table.parent_count + 1]:
            extend_cells(self.cells, self.tables[axis].codes, self.rows, self.tables[axis].states)

    cdef void move_to_logs(self, int feature, double* logs) noexcept nogil:
        """After every few features, and after the last, empty the products into the logs."""
        cdef int64_t i
        if (feature + 1) % TABLES_PER_LOG == 0 or feature + 1 == self.features:
            for i in range(<int64_t>self.rows * self.classes):
                logs[i] += log(self.products[i])
                self.products[i] = 1


@cython.final
@cython.internal
cdef class Scorer(Member):
    """Finds ln P(row | class). Its fields are of the one row whose gaps are being summed out."""

    cdef int* states  # by feature; an empty one counts through its states, and rests at 0
    cdef uint8_t* is_empty
    cdef uint8_t* has_belief  # whether anything filled lies below this empty feature
    cdef double** beliefs  # laid out as the tables: a table times the messages from below it
    cdef double* peaks  # by class

    cdef int add_filled_tables(self, double* logs) except -1 nogil:
        """Add to each row's logs the entries of those tables whose variables it has all filled."""
        cdef int feature, row, k, classes = self.classes
        cdef double* entries
        self.products = self.lines(self.rows)
        fill(self.products, <int64_t>self.rows * classes, 1)
        for feature in range(self.features):
            self.find_cells(self.tables + feature)
            for row in range(self.rows):
                if self.cells[row] >= 0:
                    entries = line_of(self.tables[feature].entries, self.cells[row], classes)
                    for k in range(classes):
                        line_of(self.products, row, classes)[k] *= entries[k]
            self.move_to_logs(feature, logs)
        return 0

    cdef int add_gapped_tables(self, double* logs) except -1 nogil:
        """Add the others, summed over the states of their empty variables."""
        cdef int feature, row, code, gaps
        self.states, self.peaks = self.pool.integers(self.features, 0), self.lines(1)
        self.is_empty = <uint8_t*>self.pool.take(self.features, 1)
        self.has_belief = <uint8_t*>self.pool.take(self.features, 1)
        self.beliefs = <double**>self.pool.zeros(self.features, sizeof(double*))
        for row in range(self.rows):
            gaps = 0
            for feature in range(self.features):
                code = self.tables[feature].codes[row]
                self.states[feature], self.is_empty[feature] = max(code, 0), code < 0
                self.has_belief[feature], gaps = False, gaps + (code < 0)
                if code < 0 and self.beliefs[feature] == NULL:
                    self.beliefs[feature] = self.lines(self.tables[feature].cells)
            if gaps:
                for feature in range(self.features - 1, -1, -1):
                    self.send(feature, line_of(logs, row, self.classes))
        return 0

    cdef inline double* line_in(self, int feature, double* lines) noexcept nogil:
        """The line for the present `states`, in an array laid out as the feature's table."""
        cdef MemberTable* table = self.tables + feature
        cdef int parent, cell = 0
        for parent in table.family[:table.parent_count]:
            cell = cell * self.tables[parent].states + self.states[parent]
        return line_of(lines, cell * table.states + self.states[feature], self.classes)

    cdef inline bint next_parent_states(self, MemberTable* table) noexcept nogil:
        """Step to the next configuration of the empty parents. False when all are back at 0."""
        cdef int feature
        for feature in table.family[:table.parent_count]:
            if self.is_empty[feature]:
                self.states[feature] += 1
                if self.states[feature] < self.tables[feature].states:
                    return True
                self.states[feature] = 0
        return False

    cdef inline void send(self, int feature, double* logs) noexcept nogil:
        """Send a message to the last empty parent, whose table spans all the other empty ones."""
        cdef MemberTable* table = self.tables + feature
        cdef double* message = table.entries
        cdef int parent, k, host = -1
        if self.is_empty[feature]:
            if not self.has_belief[feature]:
                return  # its table sums to 1
            message = self.summed_belief(feature)
        for parent in table.family[:table.parent_count]:
            if self.is_empty[parent]:
                host = max(host, parent)
        if host >= 0:
            self.absorb(host, feature, message, logs)
        elif self.is_empty[feature]:
            message = self.line_in(feature, message)
            for k in range(self.classes):
                logs[k] += log(message[k])

    cdef inline double* summed_belief(self, int feature) noexcept nogil:
        """The belief, summed over the feature's states into the cells of its first state."""
        cdef double* total
        cdef int state
        while True:
            total = self.line_in(feature, self.beliefs[feature])
            for state in range(1, self.tables[feature].states):
                add_to(total, line_of(total, state, self.classes), self.classes)
            if not self.next_parent_states(self.tables + feature):
                return self.beliefs[feature]

    cdef void absorb(self, int host, int sender, double* message, double* logs) noexcept nogil:
        """Multiply the host's belief by a message that is laid out as the sender's table."""
        cdef MemberTable* table = self.tables + host
        cdef double* belief = self.beliefs[host]
        cdef double* before = belief if self.has_belief[host] else table.entries
        cdef double* factor
        cdef double* peaks = self.peaks
        cdef int64_t k, at, classes = self.classes
        self.has_belief[host], self.states[host] = True, 1
        factor = self.line_in(sender, message)
        self.states[host] = 0
        cdef int64_t stride = factor - self.line_in(sender, message)  # by a state of the host
        fill(peaks, classes, 1e-300)
        while True:
            at, factor = self.line_in(host, belief) - belief, self.line_in(sender, message)
            for _ in range(table.states):
                for k in range(classes):
                    belief[at + k] = before[at + k] * factor[k]
                    peaks[k] = max(peaks[k], belief[at + k])
                at, factor = at + classes, factor + stride
            if not self.next_parent_states(table):
                break
        for k in range(classes):
            if not FAINT_BELIEF < peaks[k] < STRONG_BELIEF:
                logs[k] += log(peaks[k])
                for at in range(table.cells):
                    belief[at * classes + k] /= peaks[k]


def member_log_likelihoods(codes, sizes, parents, cnp.ndarray entries, int classes):
    """ln P(row | class) by row and class, with the empty cells summed out."""
    cdef Scorer scorer = Scorer()
    scorer.read(codes, sizes, classes)
    scorer.attach(parents, entries)
    cdef cnp.ndarray result = np.zeros((scorer.rows, classes))
    cdef double* logs = floats_of(result)
    cdef bint has_gaps = scorer.codes.min(initial=0) < 0
    with nogil:
        scorer.add_filled_tables(logs)
        if has_gaps:
            scorer.add_gapped_tables(logs)
    return result
