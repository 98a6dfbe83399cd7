# A logistic regression of a table's counts on its parents.

cdef enum:
    REMEMBERED_STEPS = 8
    MOST_DESCENTS = 150


def regressed_shares(counts, scores, terms, ridges):
    """The table that a logistic regression of these counts gives.

    `scores[axis, state]` has a last line of ones, for an axis that stands for none. A row of
    `terms` is a group's axis, two parents' axes, and a power. The term has a coefficient for each
    state of the group, which multiplies the two parents' scores and that power of the child's. For
    the power 0, each of the child's states has its own. `ridges` are the terms' prior precisions.
    """
    cdef Logits logits = Logits(counts, scores, terms, ridges)
    cdef cnp.ndarray table = new_floats(logits.rows * logits.states)
    cdef double* shares = floats_of(table)
    cdef Py_ssize_t row
    with nogil:
        logits.fit()
        for row in range(logits.rows):
            logits.predict(row, logits.coefficients, shares + row * logits.states)
    return table.reshape(np.shape(counts))


def log_rising(starts, steps):
    """For each line of `starts`, the sum of ln Γ(start + step) − ln Γ(start)."""
    cdef cnp.ndarray lines = float_array(starts, 2), sums = np.zeros(len(lines))
    cdef cnp.ndarray added = checked_floats(steps, np.shape(lines)[1])
    cdef Py_ssize_t i, width = len(added)
    cdef double start
    for i in range(len(lines) * width):
        start = floats_of(lines)[i]
        floats_of(sums)[i // width] += lgamma(start + floats_of(added)[i % width]) - lgamma(start)
    return sums


@cython.final
@cython.internal
cdef class Logits:
    cdef Pool pool
    cdef int axes, states, terms, longest
    cdef Py_ssize_t rows, size  # of the table, and of the coefficients
    cdef const int* shape
    cdef const int* factors  # four for each term
    cdef const double* counts
    cdef const double* scores
    cdef double* totals  # by row
    cdef double* powers  # of the child's scores, by power and state
    cdef Py_ssize_t* starts  # by term, of its coefficients
    cdef double* coefficients
    cdef double* ridges  # by coefficient
    cdef int* digits  # this and the next three are of the latest row: its state on each axis,
    cdef Py_ssize_t* places  # each term's coefficient,
    cdef double* features  # and what multiplies that
    cdef double* shares

    def __cinit__(self, counts, scores, terms, ridges):
        cdef Pool pool = new_pool()
        cdef int term, i
        shape = np.shape(counts)
        self.pool, self.axes, self.longest = pool, len(shape), max(shape)
        self.states = shape[self.axes - 1]
        self.shape = checked_copy(pool, (*shape, 1), self.axes + 1, 1, 2**31)
        self.rows, self.terms = np.size(counts) // self.states, len(terms)
        table = np.reshape(counts, (self.rows, self.states))
        self.counts = <double*>checked_matrix(pool, table, np.float64, self.rows, self.states)
        self.totals = <double*>checked_matrix(pool, table.sum(1)[None], np.float64, 1, self.rows)
        self.scores = <double*>checked_matrix(pool, scores, np.float64, self.axes + 1, self.longest)
        self.factors = checked_copy(pool, np.ravel(terms), 4 * self.terms, 0, max(self.axes + 1, 3))
        self.starts = <Py_ssize_t*>pool.zeros(self.terms + 1, sizeof(Py_ssize_t))
        for term in range(self.terms):
            require(max(terms[term][:3]) <= self.axes and terms[term][3] < 3, "a term is unknown")
            i = self.shape[self.factors[4 * term]]
            self.starts[term + 1] = self.starts[term] + <Py_ssize_t>i * self.width(term)
        self.size = self.starts[self.terms]
        self.coefficients = <double*>pool.zeros(self.size, sizeof(double))
        self.ridges = <double*>pool.take(self.size, sizeof(double))
        for term in range(self.terms):
            fill(self.ridges + self.starts[term], self.size - self.starts[term], ridges[term])
        self.powers = <double*>pool.take(3 * self.states, sizeof(double))
        for i in range(self.states):
            self.powers[self.states + i] = self.scores[(self.axes - 1) * self.longest + i]
            self.powers[2 * self.states + i] = (self.powers[self.states + i] ** 2 - 1) / 2
        self.digits = pool.integers(self.axes + 1, 0)
        self.places = <Py_ssize_t*>pool.take(self.terms, sizeof(Py_ssize_t))
        self.features = <double*>pool.take(self.terms, sizeof(double))
        self.shares = <double*>pool.take(self.states, sizeof(double))

    cdef inline int width(self, int term) noexcept nogil:
        return 1 if self.factors[4 * term + 3] else self.states

    cdef inline double score(self, int axis) noexcept nogil:
        return self.scores[axis * self.longest + self.digits[axis]]

    cdef void predict(
        self, Py_ssize_t row, const double* coefficients, double* into
    ) noexcept nogil:
        """The shares of the child's states in one row."""
        cdef int axis, term, states = self.states
        cdef double[3] slopes = [0, 0, 0]  # by power
        cdef const int* factors = self.factors
        for axis in range(self.axes - 2, -1, -1):
            row, self.digits[axis] = row // self.shape[axis], row % self.shape[axis]
        fill(into, states, 0)
        for term in range(self.terms):
            self.places[term] = self.starts[term] + self.digits[factors[0]] * self.width(term)
            self.features[term] = self.score(factors[1]) * self.score(factors[2])
            if factors[3]:
                slopes[factors[3]] += coefficients[self.places[term]] * self.features[term]
            else:
                add_scaled(into, coefficients + self.places[term], self.features[term], states)
            factors += 4
        add_scaled(into, self.powers + states, slopes[1], states)
        add_scaled(into, self.powers + 2 * states, slopes[2], states)
        normalise_rows(into, states, states, True)

    cdef double loss(self, const double* coefficients, double* gradient) noexcept nogil:
        """Minus the log posterior, and its gradient."""
        cdef Py_ssize_t i, row
        cdef int term, power, states = self.states
        cdef double loss = 0
        cdef double[3] by_power
        cdef double* excess = self.shares
        for i in range(self.size):
            gradient[i] = self.ridges[i] * coefficients[i]
            loss += gradient[i] * coefficients[i] / 2
        for row in range(self.rows):
            if self.totals[row] > 0:
                self.predict(row, coefficients, self.shares)
                for i in range(states):
                    if self.counts[row * states + i] > 0:
                        loss -= self.counts[row * states + i] * log(self.shares[i] + 1e-300)
                    excess[i] = self.totals[row] * self.shares[i] - self.counts[row * states + i]
                for power in range(1, 3):
                    by_power[power] = inner_product(excess, self.powers + power * states, states)
                for term in range(self.terms):
                    power, i = self.factors[4 * term + 3], self.places[term]
                    if power:
                        gradient[i] += self.features[term] * by_power[power]
                    else:
                        add_scaled(gradient + i, excess, self.features[term], states)
        return loss

    cdef double* curvatures(self) except NULL nogil:
        """Roughly the diagonal of the loss's Hessian, which evens out the coefficients' scales."""
        cdef double* curvatures = <double*>self.pool.copy(self.ridges, self.size, sizeof(double))
        cdef Py_ssize_t row, term, i
        cdef double each
        for row in range(self.rows):
            if self.totals[row] > 0:
                self.predict(row, self.coefficients, self.shares)
                for term in range(self.terms):
                    each = self.totals[row] * self.features[term] ** 2 / self.width(term)
                    for i in range(self.width(term)):
                        curvatures[self.places[term] + i] += each
        return curvatures

    cdef int fit(self) except -1 nogil:
        """Minimise the loss by L-BFGS (Nocedal, 1980)."""
        cdef Py_ssize_t i, size = self.size
        cdef double* curvatures = self.curvatures()
        cdef double* gradient = <double*>self.pool.take(4 * size, sizeof(double))
        cdef double* direction = gradient + size
        cdef double* trial = gradient + 2 * size
        cdef double* there = gradient + 3 * size  # the gradient at the trial
        cdef double* moves = <double*>self.pool.take(REMEMBERED_STEPS * size, sizeof(double))
        cdef double* changes = <double*>self.pool.take(REMEMBERED_STEPS * size, sizeof(double))
        cdef double[REMEMBERED_STEPS] bends, parts
        cdef double loss = self.loss(self.coefficients, gradient), scale = 1, step, slope, lower
        cdef int descent, past, k
        for descent in range(MOST_DESCENTS):
            memcpy(direction, gradient, size * sizeof(double))
            for past in range(descent - 1, max(descent - REMEMBERED_STEPS, 0) - 1, -1):
                k = past % REMEMBERED_STEPS
                parts[k] = inner_product(moves + k * size, direction, size) / bends[k]
                add_scaled(direction, changes + k * size, -parts[k], size)
            for i in range(size):
                direction[i] *= scale / curvatures[i]
            for past in range(max(descent - REMEMBERED_STEPS, 0), descent):
                k = past % REMEMBERED_STEPS
                step = parts[k] - inner_product(changes + k * size, direction, size) / bends[k]
                add_scaled(direction, moves + k * size, step, size)
            step, slope = 2, inner_product(gradient, direction, size)
            if not slope > 1e-3 + 1e-6 * loss:
                break
            lower = INFINITY
            while not lower <= loss - 1e-4 * step * slope and step > 1e-9:
                step /= 2
                memcpy(trial, self.coefficients, size * sizeof(double))
                add_scaled(trial, direction, -step, size)
                lower = self.loss(trial, there)
            k, loss, scale = descent % REMEMBERED_STEPS, lower, 0
            for i in range(size):
                moves[k * size + i] = trial[i] - self.coefficients[i]
                changes[k * size + i] = there[i] - gradient[i]
                scale += changes[k * size + i] ** 2 / curvatures[i]
                self.coefficients[i], gradient[i] = trial[i], there[i]
            bends[k] = inner_product(moves + k * size, changes + k * size, size)
            scale = bends[k] / scale
        return 0


cdef inline double inner_product(
    const double* one, const double* other, Py_ssize_t count
) noexcept nogil:
    cdef double total = 0
    cdef Py_ssize_t i
    for i in range(count):
        total += one[i] * other[i]
    return total
