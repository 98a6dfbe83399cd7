# One step that moves a member's tables toward a lower log loss of the whole ensemble.
#
# Each table proposes a Newton step on the logarithms of its entries. The step is shrunk by the
# share of its promised gain that chance alone would promise, as James and Stein shrink a mean, so
# a table that would only fit noise stays as it is. One line search then scales all the steps.

cdef double TUNING_RIDGE = 5  # added to each curvature, so that a cell of few rows moves little
cdef double TUNING_RATE = 0.5  # the share of the line search's step that is taken
cdef double CHANCE_MARGIN = 1  # times the root sum of squares of the entries' gains by chance
cdef double LONGEST_MOVE = 1  # of an entry's logarithm, in one step


cdef struct Slope:
    double gradient  # of the log likelihood of the classes
    double curvature
    double noise  # the variance that the gradient would have by chance


@cython.final
@cython.internal
cdef class Tuner(Member):
    cdef const int* labels  # each row's class
    cdef const double* weights
    cdef double* scores  # by row and class: the ensemble's log posterior, but for a constant
    cdef double share  # what this member's log likelihood is multiplied by in the scores
    cdef double* posteriors  # by row and class
    cdef Slope* row_slopes  # by row and class
    cdef Slope* slopes  # by cell and class, of one table

    cdef void find_row_slopes(self) noexcept nogil:
        cdef int64_t row, k, classes = self.classes
        cdef double chance, miss, weight
        memcpy(self.posteriors, self.scores, self.rows * classes * sizeof(double))
        normalise_rows(self.posteriors, self.rows * classes, classes, True)
        for row in range(self.rows):
            for k in range(classes):
                chance, weight = self.posteriors[row * classes + k], self.weights[row]
                miss = (k == self.labels[row]) - chance
                self.row_slopes[row * classes + k] = Slope(
                    weight * miss, weight * chance * (1 - chance), weight * miss * miss
                )

    cdef void sum_slopes(self, MemberTable* table) noexcept nogil:
        """Sum the rows' slopes by their cells in the table."""
        cdef int row, width = self.classes * (sizeof(Slope) // sizeof(double))
        cdef double* by_cell = <double*>self.slopes
        cdef double* by_row = <double*>self.row_slopes
        self.find_cells(table)
        fill(by_cell, <int64_t>table.cells * width, 0)
        for row in range(self.rows):
            if self.cells[row] >= 0:
                add_to(line_of(by_cell, self.cells[row], width), line_of(by_row, row, width), width)

    cdef double propose(self, MemberTable* table, double* step) noexcept nogil:
        """Write the table's Newton step, and return the share of it that is not chance.

        An entry rises at the cost of the other states, so its slope is taken against theirs.
        """
        cdef int64_t classes = self.classes, configuration, k, state, first, at
        cdef double promised = 0, by_chance = 0, squares = 0, chance, p, gradient, stiffness, mean
        cdef Slope total
        cdef Slope* slopes = self.slopes
        fill(step, table.cells * classes, 0)
        for configuration in range(table.cells // table.states):
            for k in range(classes):
                first, total, mean = configuration * table.states * classes + k, Slope(0, 0, 0), 0
                for state in range(table.states):
                    add_to(<double*>&total, <double*>&slopes[first + state * classes], 3)
                if total.noise < 1e-8:
                    continue
                for state in range(table.states):
                    at = first + state * classes
                    p = table.entries[at]
                    gradient = slopes[at].gradient - p * total.gradient
                    stiffness = slopes[at].curvature * (1 - 2 * p) + p * p * total.curvature
                    stiffness = max(stiffness, 0.0) + TUNING_RIDGE
                    step[at] = gradient / stiffness
                    promised += gradient * step[at]
                    chance = (slopes[at].noise * (1 - 2 * p) + p * p * total.noise) / stiffness
                    by_chance, squares = by_chance + chance, squares + chance * chance
                    mean += p * step[at]
                for state in range(table.states):
                    step[first + state * classes] -= mean
        by_chance += CHANCE_MARGIN * sqrt(squares)
        return 1 - by_chance / promised if promised > by_chance + 1e-9 else 0

    cdef void add_by_cell(self, double* by_cell, double* by_row) noexcept nogil:
        cdef int row, width = self.classes
        for row in range(self.rows):
            if self.cells[row] >= 0:
                add_to(line_of(by_row, row, width), line_of(by_cell, self.cells[row], width), width)

    cdef double line_search(self, double* direction) noexcept nogil:
        """Newton's step along a direction of the scores."""
        cdef int64_t row, at, classes = self.classes
        cdef double mean, square, gradient = 0, curvature = 1e-9
        for row in range(self.rows):
            mean = square = 0
            for at in range(row * classes, (row + 1) * classes):
                mean += self.posteriors[at] * direction[at]
                square += self.posteriors[at] * direction[at] * direction[at]
            gradient += self.weights[row] * (direction[row * classes + self.labels[row]] - mean)
            curvature += self.weights[row] * max(square - mean * mean, 0.0)
        return gradient / curvature

    cdef void take(self, MemberTable* table, double* step, double length) noexcept nogil:
        """Move the entries, and the scores with them."""
        cdef int64_t classes = self.classes, configuration, k, state, first, at
        cdef double total, log_total
        for configuration in range(table.cells // table.states):
            for k in range(classes):
                first, total = configuration * table.states * classes + k, 0
                if step[first] == 0 and step[first + (table.states - 1) * classes] == 0:
                    continue
                for state in range(table.states):
                    at = first + state * classes
                    step[at] = min(max(step[at] * length / self.share, -LONGEST_MOVE), LONGEST_MOVE)
                    table.entries[at] *= exp(step[at])
                    total += table.entries[at]
                log_total = log(total)
                for state in range(table.states):
                    at = first + state * classes
                    table.entries[at] = max(table.entries[at] / total, LEAST_ENTRY)
                    step[at] = self.share * (step[at] - log_total)
        self.find_cells(table)
        self.add_by_cell(step, self.scores)

    cdef int tune(self) except -1 nogil:
        cdef double** steps = <double**>self.pool.zeros(self.features, sizeof(double*))
        cdef double* direction = self.lines(self.rows)  # how the scores move with all the steps
        cdef double* step = self.lines(self.most_cells)
        cdef int64_t feature, cells
        cdef double trusted
        fill(direction, <int64_t>self.rows * self.classes, 0)
        self.posteriors = self.lines(self.rows)
        self.row_slopes = <Slope*>self.pool.take(self.rows, self.classes * sizeof(Slope))
        self.slopes = <Slope*>self.pool.take(self.most_cells, self.classes * sizeof(Slope))
        self.find_row_slopes()
        for feature in range(self.features):
            self.sum_slopes(self.tables + feature)
            trusted, cells = self.propose(self.tables + feature, step), self.tables[feature].cells
            if trusted > 0:
                steps[feature] = <double*>self.pool.zeros(cells, self.classes * sizeof(double))
                add_scaled(steps[feature], step, trusted, cells * self.classes)
                self.add_by_cell(steps[feature], direction)
        cdef double length = min(TUNING_RATE * self.line_search(direction), 1.0)
        for feature in range(self.features):
            if length > 0 and steps[feature] != NULL:
                self.take(self.tables + feature, steps[feature], length)
        return 0


def tune_member(
    codes, sizes, parents, cnp.ndarray entries, labels, weights, cnp.ndarray scores, double share
):
    """Move the entries one step toward a lower log loss, in place.

    `scores` include `share` times this member's log likelihoods, and change with the entries.
    """
    cdef Tuner tuner = Tuner()
    require(cnp.PyArray_ISCARRAY(scores) and cnp.PyArray_ISCARRAY(entries), "cannot write in place")
    rows, classes = np.shape(scores)
    tuner.read(codes, sizes, classes)
    tuner.attach(parents, entries)
    require(scores.dtype == float and rows == tuner.rows, "wrong scores")
    tuner.scores, tuner.share = floats_of(scores), share
    tuner.labels = checked_copy(tuner.pool, labels, rows, 0, classes)
    tuner.weights = <double*>checked_matrix(tuner.pool, [weights], np.float64, 1, rows)
    with nogil:
        tuner.tune()
