# Choosing a member's parents and counting its tables, one feature and one parent at a time.
#
# The table with one parent more is smoothed toward the table so far. Beside each entry goes what it
# would be without one of its own rows. On the *searched* rows, that leave-one-out estimate chooses
# the parent and the smoothing. It gives each of the other rows a likelihood as if it were new.

cdef enum:
    CANDIDATE_PARENTS = 8  # drawn at random for each place, which keeps the members different

# Smoothing is the number of rows that the table so far counts for.
cdef double SEARCH_SMOOTHING = 8, FIRST_SMOOTHING = 4, LEAST_SMOOTHING = 1, MOST_SMOOTHING = 1024


cdef struct Estimate:
    double* entries
    double* left_out  # each entry without one of the rows that it counts


cdef inline double smoothed(
    double count, double total, double coarser, double smoothing, bint leaves_out
) noexcept nogil:
    cdef double own = min(count, 1.0) if leaves_out else 0
    return max((count - own + smoothing * coarser) / (total - own + smoothing), LEAST_ENTRY)


@cython.final
@cython.internal
cdef class Grower(Member):
    """Its `cells` are the configurations of the parents so far. At a gap, a row leaves a table."""

    cdef const int* labels  # each row's class
    cdef const double* weights
    cdef const int* order  # of the rows: the searched ones, and then the others
    cdef int searched
    cdef int cell_limit  # no parent is added that takes a table past this
    cdef uint64_t seed
    cdef MemberTable* table  # the one that is growing
    cdef MemberTable* added  # that of the parent which the counts have beyond the table's
    cdef double* counts
    cdef double* totals  # by class: the rows in one configuration
    cdef Estimate so_far, finer
    cdef IntList earlier  # the finished features that have more than one state, in any order
    cdef IntList* children  # by feature
    cdef int* linked  # the features that could be the next parent

    cdef void add_counts(self, int start, int stop) noexcept nogil:
        cdef const int* own = self.table.codes
        cdef const int* added = self.added.codes
        cdef int64_t row, cell, states = self.table.states, branches = self.added.states
        for row in self.order[start:stop]:
            if (self.cells[row] | added[row]) >= 0:
                cell = (self.cells[row] * branches + added[row]) * states + own[row]
                self.counts[cell * self.classes + self.labels[row]] += self.weights[row]

    cdef void count_searched(self, MemberTable* added) noexcept nogil:
        self.added = added
        fill(self.counts, <int64_t>self.table.cells * added.states * self.classes, 0)
        self.add_counts(0, self.searched)

    cdef inline bint find_totals(self, const double* counts, int states) noexcept nogil:
        """Set the totals of one configuration. False if it has no rows."""
        cdef int state, k, classes = self.classes
        cdef double total, rows = 0
        for k in range(classes):
            total = 0
            for state in range(states):
                total += counts[state * classes + k]
            self.totals[k], rows = total, rows + total
        return rows > 0

    cdef double left_out_gain(self, double smoothing) noexcept nogil:
        """How much the counts raise the leave-one-out log likelihood over the table so far."""
        cdef int classes = self.classes, states = self.table.states, configuration, state, k
        cdef int width = states * classes, branches = self.added.states
        cdef double gain = 0, singles = 1, count, before, after
        cdef double* counts
        cdef double* coarser
        for configuration in range(self.table.cells // states * branches):
            counts = line_of(self.counts, configuration, width)
            coarser = line_of(self.so_far.left_out, configuration // branches, width)
            self.find_totals(counts, states)
            for k in range(classes):
                if self.totals[k] > 0:
                    for state in range(states):
                        count, before = counts[state * classes + k], coarser[state * classes + k]
                        if count == 1:  # the commonest case needs no logarithm of its own
                            singles *= smoothing / (self.totals[k] - 1 + smoothing)
                            if singles < 1e-100:
                                gain, singles = gain + log(singles), 1
                        elif count > 0:
                            after = smoothed(count, self.totals[k], before, smoothing, True)
                            gain += count * log(after / before)
        return gain + log(singles)

    cdef double best_smoothing(self) noexcept nogil:
        """Climb by factors of 4, upward or else downward, for as long as the gain rises."""
        cdef double smoothing = FIRST_SMOOTHING, factor = 4, gain
        cdef double best = self.left_out_gain(smoothing)
        while LEAST_SMOOTHING <= smoothing * factor <= MOST_SMOOTHING:
            gain = self.left_out_gain(smoothing * factor)
            if gain > best + 1e-9:
                best, smoothing = gain, smoothing * factor
            elif smoothing == FIRST_SMOOTHING and factor > 1:
                factor = 1 / factor
            else:
                break
        return smoothing

    cdef void refine(self, MemberTable* added) noexcept nogil:
        """Give the table so far one more parent."""
        cdef Estimate old = self.so_far, new = self.finer
        cdef int64_t width = self.table.states * self.classes, configuration, fine, coarse, k
        self.count_searched(added)
        cdef double smoothing = self.best_smoothing(), count, total, prior
        self.add_counts(self.searched, self.rows)
        for configuration in range(self.table.cells // self.table.states * added.states):
            fine, coarse = configuration * width, configuration // added.states * width
            if not self.find_totals(self.counts + fine, self.table.states):
                memcpy(new.entries + fine, old.entries + coarse, width * sizeof(double))
                continue  # no row will look at `left_out` here
            for _ in range(self.table.states):
                for k in range(self.classes):
                    count, total, prior = self.counts[fine], self.totals[k], old.entries[coarse]
                    new.entries[fine] = smoothed(count, total, prior, smoothing, False)
                    if count > 0:
                        prior = old.left_out[coarse]
                        new.left_out[fine] = smoothed(count, total, prior, smoothing, True)
                    fine, coarse = fine + 1, coarse + 1
        self.so_far, self.finer = new, old

    cdef void start_estimate(self) noexcept nogil:
        """The table given the class alone, smoothed toward the feature's own distribution."""
        cdef MemberTable no_parent
        cdef int row, state, classes = self.classes
        fill(self.counts, self.table.states, 1)
        for row in range(self.rows):
            self.cells[row] = min(self.table.codes[row], 0)
            if self.cells[row] >= 0:
                self.counts[self.table.codes[row]] += self.weights[row]
        normalise_rows(self.counts, self.table.states, self.table.states, False)
        for state in range(self.table.states):
            fill(line_of(self.so_far.entries, state, classes), classes, self.counts[state])
            fill(line_of(self.so_far.left_out, state, classes), classes, self.counts[state])
        no_parent.states, no_parent.codes = 1, self.cells
        self.refine(&no_parent)

    cdef int list_linked(self) noexcept nogil:
        """List the features that are linked to all the table's parents, and count them."""
        cdef MemberTable* first = self.tables + self.table.family[0]
        cdef IntList children = self.children[self.table.family[0]]
        cdef int feature, i, count = 0
        for feature in first.family[:first.parent_count]:
            self.linked[count], count = feature, count + self.may_join(self.table, feature)
        for i in reversed(range(children.count)):
            feature = children.items[i]
            self.linked[count], count = feature, count + self.may_join(self.table, feature)
        return count

    cdef int best_parent(self) noexcept nogil:
        """The best of a few random candidates, or -1 if none fits.

        It need not gain anything: it may matter together with the next, and smoothing mutes it.
        """
        cdef int* candidates = self.linked if self.table.parent_count else self.earlier.items
        cdef int count = self.list_linked() if self.table.parent_count else self.earlier.count
        cdef int turn, drawn, best = -1
        cdef double gain, best_gain = -INFINITY
        for turn in range(min(count, CANDIDATE_PARENTS)):
            drawn = turn + next_random(&self.seed) % (count - turn)
            candidates[turn], candidates[drawn] = candidates[drawn], candidates[turn]
            if self.tables[candidates[turn]].states > self.cell_limit // self.table.cells:
                continue
            if best < 0 and turn + 1 == min(count, CANDIDATE_PARENTS):
                return candidates[turn]  # it has no rival
            self.count_searched(self.tables + candidates[turn])
            gain = self.left_out_gain(SEARCH_SMOOTHING)
            if gain > best_gain + 1e-9:
                best, best_gain = candidates[turn], gain
        return best

    cdef void score_leavers(self, int parent) noexcept nogil:
        """Score by the table so far the rows in which the next parent is empty or, for -1, all."""
        cdef int64_t row, k, first, label, classes = self.classes
        cdef double* product
        cdef double of_label
        for row in range(self.rows):
            if self.cells[row] >= 0 and (parent < 0 or self.tables[parent].codes[row] < 0):
                first = (self.cells[row] * self.table.states + self.table.codes[row]) * classes
                product, label = self.products + row * classes, self.labels[row]
                of_label = product[label] * self.so_far.left_out[first + label]
                for k in range(classes):
                    product[k] *= self.so_far.entries[first + k]
                product[label] = of_label

    cdef int grow(self, int feature) except -1 nogil:
        cdef MemberTable* table = self.tables + feature
        cdef int parent
        self.table = table
        self.start_estimate()
        while table.states > 1 and table.parent_count < MEMBER_PARENTS:
            parent = self.best_parent()
            if parent < 0:
                break
            self.score_leavers(parent)
            self.refine(self.tables + parent)
            extend_cells(self.cells, self.added.codes, self.rows, self.added.states)
            self.add_parent(table, parent)
        self.score_leavers(-1)
        table.entries = <double*>self.pool.copy(
            self.so_far.entries, table.cells, self.classes * sizeof(double)
        )
        for parent in table.family[:table.parent_count]:
            append_int(self.children + parent, feature, self.pool)
        if table.states > 1:
            append_int(&self.earlier, feature, self.pool)
        return 0

    cdef int grow_all(self, double* logs, Watch watch) except -1 nogil:
        cdef int feature, cells = max(self.cell_limit, self.most_cells)
        self.counts, self.totals = self.lines(cells), self.lines(1)
        self.so_far = Estimate(self.lines(cells), self.lines(cells))
        self.finer = Estimate(self.lines(cells), self.lines(cells))
        self.products, self.linked = self.lines(self.rows), self.pool.integers(self.features, 0)
        fill(self.products, <int64_t>self.rows * self.classes, 1)
        self.children = <IntList*>self.pool.zeros(self.features, sizeof(IntList))
        for feature in range(self.features):
            self.grow(feature)
            self.move_to_logs(feature, logs)
            if watch.spend(50.0 * self.rows + 50.0 * cells * self.classes):
                break
        return 0


def grow_member(
    codes, sizes, labels, weights, is_searched, *, int classes, int cell_limit, uint64_t seed
):
    """The tables, as sizes, parents and entries, and each row's leave-one-out ln P(row | class).

    Only the searched rows have a say in the parents and the smoothing; all rows are counted.
    No parent is added that gives a table more than `cell_limit` entries for one class.
    """
    cdef Grower grower = Grower()
    cdef Watch watch = Watch()
    cdef MemberTable* table
    grower.read(codes, sizes, classes)
    cdef int feature, rows = grower.rows
    require(0 < cell_limit < 2**30, "the limit is out of range")
    grower.labels = checked_copy(grower.pool, labels, rows, 0, classes)
    grower.weights = <double*>checked_matrix(grower.pool, [weights], np.float64, 1, rows)
    grower.order = checked_copy(grower.pool, np.argsort(~is_searched, kind="stable"), rows, 0, rows)
    grower.searched, grower.cell_limit, grower.seed = np.sum(is_searched), cell_limit, seed
    cdef cnp.ndarray left_out = np.zeros((rows, classes))
    with nogil:
        grower.grow_all(<double*>cnp.PyArray_DATA(left_out), watch)
    watch.raise_if_stopped()
    parents, entries = np.full((grower.features, MEMBER_PARENTS), -1), []
    for feature in range(grower.features):
        table = grower.tables + feature
        parents[feature, :table.parent_count] = [p for p in table.family[:table.parent_count]]
        entries.append(copied_floats(table.entries, <int64_t>table.cells * classes))
    return (sizes, parents, np.concatenate(entries).reshape(-1, classes)), left_out
