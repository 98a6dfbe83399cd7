# Filling the gaps in rows, so that the search can count them.

cdef struct GapFamily:
    int* members  # the parents, then the child
    int count
    double* table
    Py_ssize_t entries


@cython.final
cdef class GapSampler:
    """Draws gaps again from a graph's distribution, given the rest of their rows.

    This is Gibbs sampling, with the tables estimated anew at each sweep: stochastic EM.
    `families` lists, for each table that bears on a gap, its parents and then its child.
    """

    cdef Pool pool
    cdef CodedRows data  # with a state in every gap
    cdef const uint8_t* empty  # laid out as the codes
    cdef readonly Py_ssize_t gaps
    cdef int count  # of the families
    cdef GapFamily* families
    cdef GapFamily** touched  # those of the variable being drawn
    cdef double* odds

    def __cinit__(self, codes, weights, sizes, empty, tuple families not None):
        cdef CodedRows data = CodedRows(codes, weights, sizes)
        cdef Py_ssize_t i
        require(not data.has_gaps, "the codes need a state in every gap")
        self.pool, self.data, self.count = new_pool(), data, len(families)
        self.empty = <uint8_t*>checked_matrix(self.pool, empty, bool, data.variables, data.rows)
        self.gaps = np.count_nonzero(empty)
        self.odds = <double*>self.pool.take(data.most_states, sizeof(double))
        self.touched = <GapFamily**>self.pool.take(self.count + 1, sizeof(GapFamily*))
        self.families = <GapFamily*>self.pool.take(self.count + 1, sizeof(GapFamily))
        for i, members in enumerate(families):
            self.read_family(members, self.families + i)

    cdef int read_family(self, members, GapFamily* family) except -1:
        family.count = len(members)
        family.members = checked_copy(self.pool, members, family.count, 0, self.data.variables)
        cdef double entries = self.data.table_size(family.members, family.count)
        require(family.count > 0 and entries < 1e9, "a family is empty, or too large")
        family.entries = <Py_ssize_t>entries
        family.table = <double*>self.pool.take(family.entries, sizeof(double))
        return 0

    @property
    def codes(self):
        cdef cnp.ndarray codes = np.empty((self.data.variables, self.data.rows), np.int16)
        memcpy(cnp.PyArray_DATA(codes), self.data.codes, cnp.PyArray_NBYTES(codes))
        return codes

    def sweep(self, shares):
        """Draw every gap once for each row of `shares`, which has a random number for each gap."""
        cdef Pool pool = new_pool()
        cdef Py_ssize_t _sweep, i, sweeps = len(shares)
        cdef const double* remaining = <double*>checked_matrix(
            pool, shares, np.float64, sweeps, self.gaps
        )
        with nogil:
            for _sweep in range(sweeps):
                for i in range(self.count):
                    self.estimate(self.families + i)
                for i in range(self.data.variables):
                    remaining += self.draw_line(i, remaining)

    cdef inline double* entry(
        self, GapFamily* family, Py_ssize_t row, int variable, Py_ssize_t* stride
    ) noexcept nogil:
        """The row's entry with a variable in its first state, and the step to that one's next."""
        cdef Py_ssize_t i, member, cell = 0
        stride[0] = 0
        for i in range(family.count):
            member = family.members[i]
            cell *= self.data.sizes[member]
            stride[0] *= self.data.sizes[member]
            if member == variable:
                stride[0] += 1
            else:
                cell += self.data.line(member)[row]
        return family.table + cell

    cdef void estimate(self, GapFamily* family) noexcept nogil:
        cdef Py_ssize_t row, stride, states = self.data.sizes[family.members[family.count - 1]]
        fill(family.table, family.entries, 1.0 / states)
        for row in range(self.data.rows):
            self.entry(family, row, -1, &stride)[0] += self.data.weights[row]
        normalise_rows(family.table, family.entries, states, False)

    cdef Py_ssize_t draw_line(self, int variable, const double* shares) noexcept nogil:
        """Draw one variable's gaps, and return how many it has."""
        cdef const uint8_t* empty = self.empty + variable * self.data.rows
        cdef Py_ssize_t i, family, row, touched = 0, drawn = 0
        for family in range(self.count):
            for i in range(self.families[family].count):
                if self.families[family].members[i] == variable:
                    self.touched[touched] = self.families + family
                    touched += 1
                    break
        for row in range(self.data.rows):
            if empty[row]:
                self.data.line(variable)[row] = self.draw(variable, row, touched, shares[drawn])
                drawn += 1
        return drawn

    cdef int16_t draw(
        self, int variable, Py_ssize_t row, Py_ssize_t touched, double share
    ) noexcept nogil:
        cdef Py_ssize_t i, state, stride, states = self.data.sizes[variable]
        cdef double* odds = self.odds
        cdef const double* entry
        cdef double scale, total = states
        fill(odds, states, 1)
        for i in range(touched):
            entry = self.entry(self.touched[i], row, variable, &stride)
            scale, total = 1 / total, 0  # so that many children cannot make the odds underflow
            for state in range(states):
                odds[state] *= scale * entry[state * stride]
                total += odds[state]
        share *= total
        for state in range(states - 1):
            share -= odds[state]
            if share <= 0:
                return state
        return states - 1
