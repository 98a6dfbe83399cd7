# Forward-backward over the rows of a long table, each of which has its own number of states.
#
# A row's transitions are a matrix from the states of the row before to its own. The matrices lie in
# one array of logarithms, where rows that are alike share one, and a row may have several copies
# one after another. A path is a range of rows and the copy that it uses in each.

cdef double FAINT_SUM = 1e-200  # below this, terms that underflowed may have mattered


cdef struct Cell:  # one state of one row of a path
    double total  # the sum over the transitions into it
    double share  # that total, divided by the largest in the row
    double log_total, log_share  # the same in logarithms, set only in a row that has a faint total


@cython.final
@cython.internal
cdef class Trellis:
    cdef const double* logs  # of the transitions
    cdef const double* transitions
    cdef const int64_t* offsets  # by row: where its first matrix starts
    cdef const int64_t* widths  # by row: its number of states
    cdef Cell* cells  # a start with one state, then the states of each row of the path
    cdef double* posterior  # of the states of a row, on the way back
    cdef double* earlier  # the same for the row before
    cdef double* weights  # by transition: how often it is expected
    cdef double* beliefs  # by row: the posterior of its state's remainder by `states`
    cdef int64_t states
    cdef const int64_t* seen  # by row: the target's state or -1. NULL unless it is filtered
    cdef bint by_copy  # the target is the copies' last axis
    cdef Watch watch

    cdef double forward(self, int64_t first, int64_t stop, int64_t copy) noexcept nogil:
        """ln P(path)."""
        cdef Cell* before = self.cells
        cdef Cell* here
        cdef int64_t row, a, b, at, width, height = 1
        cdef double total, least, top, scale = 1, log_scale = 0
        cdef const double* into
        before.share = 1
        for row in range(first, stop):
            here, width = before + height, self.widths[row]
            at, least, top = self.offsets[row] + copy * height * width, INFINITY, 0
            for b in range(width):
                into, total = self.transitions + at + b, 0
                for a in range(height):
                    total += before[a].share * into[a * width]
                here[b].total, least, top = total, min(least, total), max(top, total)
            if least > FAINT_SUM and self.seen == NULL:
                for b in range(width):
                    here[b].share = here[b].total / top
                scale *= top
            else:
                for b in range(width):
                    here[b].log_total = log_inflow(before, height, here, b, width, self.logs + at)
                if self.seen != NULL:
                    self.observe(row, copy, here, log_scale)
                log_scale += share_in_logs(here, width)
            if not 1e-100 < scale < 1e100:
                scale, log_scale = 1, log_scale + log(scale)
            self.watch.spend(height * width + 20)
            if log_scale == -INFINITY or self.watch.stopped:
                return -INFINITY
            before, height = here, width
        return log_scale + log(scale * sum_of_shares(before, height))

    cdef void backward(
        self, int64_t first, int64_t stop, int64_t copy, double weight
    ) noexcept nogil:
        """After `forward`: share each state's posterior among the transitions into it."""
        cdef Cell* here = self.cells + 1
        cdef Cell* before
        cdef int64_t row, a, b, at, entry, height, width = self.widths[stop - 1]
        cdef double part, total
        for row in range(first, stop - 1):
            here += self.widths[row]
        total = sum_of_shares(here, width)
        for b in range(width):
            self.posterior[b] = here[b].share / total
        for row in range(stop - 1, first - 1, -1):
            height = self.widths[row - 1] if row > first else 1
            before, at = here - height, self.offsets[row] + copy * height * width
            for b in range(width):
                if self.states:
                    self.beliefs[row * self.states + b % self.states] += weight * self.posterior[b]
                if here[b].total > FAINT_SUM:
                    self.posterior[b] /= here[b].total
            for a in range(height):
                total = 0
                for b in range(width):
                    part, entry = self.posterior[b], at + a * width + b
                    if here[b].total > FAINT_SUM:
                        part *= before[a].share * self.transitions[entry]
                    elif part > 0:
                        part *= exp(log_share(before + a) + self.logs[entry] - here[b].log_total)
                    self.weights[entry] += weight * part
                    total += part
                self.earlier[a] = total
            self.posterior, self.earlier = self.earlier, self.posterior
            here, width = before, height
            if self.watch.spend(height * width + 20):
                return

    cdef void observe(self, int64_t row, int64_t copy, Cell* here, double log_scale) noexcept nogil:
        """Add to the row's beliefs ln P(the path so far, the target), then observe the target."""
        cdef double* beliefs = self.beliefs + row * self.states
        cdef int64_t b, state
        for b in range(self.widths[row]):
            state = (copy if self.by_copy else b) % self.states
            beliefs[state] = log_add(beliefs[state], log_scale + here[b].log_total)
            if 0 <= self.seen[row] != state:
                here[b].log_total = -INFINITY


cdef inline double log_share(const Cell* cell) noexcept nogil:
    return log(cell.share) if cell.share > 1e-290 else cell.log_share


cdef double share_in_logs(Cell* here, int64_t width) noexcept nogil:
    """Finish a row from the logarithms of its totals, and give the largest of those."""
    cdef double top = -INFINITY
    cdef int64_t b
    for b in range(width):
        top = max(top, here[b].log_total)
    for b in range(width):
        here[b].log_share = here[b].log_total - top
        here[b].share = exp(here[b].log_share)
    return top


cdef double log_inflow(
    Cell* before, int64_t height, Cell* here, int64_t b, int64_t width, const double* logs
) noexcept nogil:
    """ln of the total of state b. One that is faint is added up again, in logarithms throughout."""
    cdef double total = -INFINITY
    cdef int64_t a
    if here[b].total > FAINT_SUM:
        return log(here[b].total)
    for a in range(height):
        total = log_add(total, log_share(before + a) + logs[a * width + b])
    return total


cdef double sum_of_shares(Cell* cells, int64_t width) noexcept nogil:
    cdef double total = 0
    cdef int64_t b
    for b in range(width):
        total += cells[b].share
    return total


cdef int64_t checked_path(Trellis trellis, int64_t* path, int64_t rows, int64_t entries) except -1:
    """How many cells the path needs, once it is known to stay within the arrays."""
    cdef int64_t row, width, height = 1, needed = 1
    require(0 <= path[0] < path[1] <= rows and path[2] >= 0, "a path is out of range")
    for row in range(path[0], path[1]):
        width = trellis.widths[row]
        require(width > 0 and trellis.offsets[row] >= 0, "a row is out of range")
        require(
            trellis.offsets[row] + (path[2] + 1.0) * height * width <= entries,
            "a row's transitions are out of range",
        )
        needed, height = needed + width, width
    return needed


def forward_backward(
    logs, offsets, widths, paths, weights, int64_t states, seen=None, bint by_copy=False
):
    """Go forward along each path and, if the paths have `weights`, back again.

    A row has `widths[row]` states. Its matrices start at `logs[offsets[row]]`, and none of their
    entries is above 0. Returns ln P(path), how often each transition is expected, and each row's
    beliefs. The target is the joint state's last axis, so beliefs sum over `state % states`.

    Given `seen`, the target's state in each row or -1, the paths only go forward, and the beliefs
    are the logarithms that `observe` gives. With `by_copy` the target is the copies' last axis.
    """
    cdef cnp.ndarray log_array = float_array(logs, 1), transitions = np.exp(log_array)
    cdef int64_t i, rows = len(offsets), count = len(paths), longest = 1
    cdef cnp.ndarray shares = np.zeros(count) if weights is None else checked_floats(weights, count)
    cdef cnp.ndarray log_totals = new_floats(count), expected = np.zeros(len(log_array))
    cdef cnp.ndarray beliefs = np.full((rows, states), 0.0 if seen is None else -INFINITY)
    cdef Pool pool = new_pool()
    cdef Watch watch = Watch()

    cdef Trellis trellis = Trellis.__new__(Trellis)
    trellis.logs, trellis.transitions = floats_of(log_array), floats_of(transitions)
    trellis.weights, trellis.beliefs = floats_of(expected), floats_of(beliefs)
    trellis.states, trellis.by_copy, trellis.watch = states, by_copy, watch
    # Copies, which no other thread can change once they are checked.
    trellis.offsets = <int64_t*>checked_matrix(pool, offsets[None], np.int64, 1, rows)
    trellis.widths = <int64_t*>checked_matrix(pool, widths[None], np.int64, 1, rows)
    if seen is not None:
        require(states > 0, "the target has no states")
        trellis.seen = <int64_t*>checked_matrix(pool, seen[None], np.int64, 1, rows)
    cdef int64_t* path = <int64_t*>checked_matrix(pool, paths, np.int64, count, 3)
    for i in range(count):
        longest = max(longest, checked_path(trellis, path + 3 * i, rows, len(log_array)))
    cdef int64_t widest = min(longest, len(log_array) + 1)
    trellis.cells = <Cell*>pool.take(longest, sizeof(Cell))
    trellis.posterior = <double*>pool.take(widest, sizeof(double))
    trellis.earlier = <double*>pool.take(widest, sizeof(double))

    cdef double* totals = floats_of(log_totals)
    cdef double* weight = floats_of(shares)
    with nogil:
        for i in range(count):
            totals[i] = trellis.forward(path[0], path[1], path[2])
            if weight[i] > 0 and totals[i] > -INFINITY:
                trellis.backward(path[0], path[1], path[2], weight[i])
            path += 3
    watch.raise_if_stopped()
    return log_totals, expected, beliefs
