# Three ways to do out += left × right, all of which keep their sums in registers.
#
# Loops are unrolled into lists of offsets, so the order of the axes matters little. Everything here
# is inlined into each copy of the arithmetic that `contraction` makes.

cdef extern from "base/platform.h":
    const int VECTOR
    ctypedef double Vector
    Vector spread(double number) nogil
    Vector gather(const double* at, int64_t stride) nogil
    Vector pick(const double* at, const int64_t* offsets) nogil

cdef enum:
    LISTED = 256  # the most turns in a list of offsets
    TILE_TERMS = 128
    TILE_COLUMNS = 4
    MOST_TILE_ROWS = 8  # two vectors
    PACKED_GROUPS = 2048  # of TILE_COLUMNS numbers of the right operand


cdef struct Offsets:  # some loops unrolled: for each of their turns, an offset in each factor
    int count
    int64_t out[LISTED]
    int64_t left[LISTED]
    int64_t right[LISTED]


cdef enum Group:  # which of a step's loops to unroll
    TERMS  # those that are summed over
    ROWS  # those of the output that the right operand lacks
    COLUMNS  # those that the left one lacks
    OUTPUT  # any of the output's


cdef inline bint is_in(Group group, const Loop* loop) noexcept nogil:
    if loop.out == 0 or group == TERMS:
        return loop.out == 0 and group == TERMS
    if loop.right == 0 or group == ROWS:
        return loop.right == 0 and group != COLUMNS
    return loop.left == 0 or group == OUTPUT


cdef inline Loop in_blocks(Loop loop, int64_t turns) noexcept nogil:
    """The loop over blocks of so many of its turns."""
    return Loop(loop.length // turns, loop.out * turns, loop.left * turns, loop.right * turns)


cdef void unroll(Offsets* offsets, Step* step, Group group, int most) noexcept nogil:
    """Move as many turns of these loops as will fit from the step into the list."""
    cdef int i, at, turns, count = 1, remaining = 0
    cdef Loop loop
    offsets.out[0] = offsets.left[0] = offsets.right[0] = 0
    for i in range(step.count):
        loop = step.loops[i]
        if is_in(group, &loop) and 2 * count <= most:
            turns = loop.length if loop.length * count <= most else most // count
            while turns < loop.length and loop.length % turns:
                turns -= 1
            for at in range(count, count * turns):
                offsets.out[at] = offsets.out[at - count] + loop.out
                offsets.left[at] = offsets.left[at - count] + loop.left
                offsets.right[at] = offsets.right[at - count] + loop.right
            count *= turns
            if turns == loop.length:
                continue
            loop = in_blocks(loop, turns)
        step.loops[remaining] = loop
        remaining += 1
    offsets.count, step.count = count, remaining


cdef inline Vector* vector_at(const double* entries) noexcept nogil:
    return <Vector*>entries


# Dot products: for steps with no long axis that is contiguous.

cdef inline void add_dots(Step* step) noexcept nogil:
    cdef Offsets rows, terms
    cdef Cursor at
    unroll(&terms, step, TERMS, LISTED)
    unroll(&rows, step, OUTPUT, 64)
    start_cursor(&at, step)
    while True:
        add_rows(step.out + at.out, step.left + at.left, step.right + at.right, &rows, &terms)
        if not advance(&at, step, 0):
            return


cdef inline void add_rows(
    double* out, const double* left, const double* right, const Offsets* rows, const Offsets* terms
) noexcept nogil:
    """Four rows at a time, so that their sums overlap."""
    cdef int i = 0, t, j
    cdef double sums[4]
    cdef const double* lefts[4]
    cdef const double* rights[4]
    while i + 4 <= rows.count:
        for j in range(4):
            sums[j], lefts[j], rights[j] = 0, left + rows.left[i + j], right + rows.right[i + j]
        for t in range(terms.count):
            for j in range(4):
                sums[j] += lefts[j][terms.left[t]] * rights[j][terms.right[t]]
        for j in range(4):
            out[rows.out[i + j]] += sums[j]
        i += 4
    for j in range(i, rows.count):
        sums[0] = 0
        for t in range(terms.count):
            sums[0] += left[rows.left[j] + terms.left[t]] * right[rows.right[j] + terms.right[t]]
        out[rows.out[j]] += sums[0]


# Runs: vectors along a loop in which the left operand is contiguous, or constant.

cdef inline void add_runs(Step* step, Loop run) noexcept nogil:
    """Each pattern of strides is spelled out, so that it compiles to a loop of its own."""
    cdef Offsets terms
    unroll(&terms, step, TERMS, LISTED)
    if run.left == 0:
        add_runs_with(step, &terms, Loop(run.length, run.out, 0, 0))
    elif run.right == 0:
        add_runs_with(step, &terms, Loop(run.length, run.out, 1, 0))
    elif run.right == 1:
        add_runs_with(step, &terms, Loop(run.length, run.out, 1, 1))
    else:
        add_runs_with(step, &terms, Loop(run.length, run.out, 1, run.right))


cdef inline void add_runs_with(const Step* step, const Offsets* terms, Loop run) noexcept nogil:
    cdef Cursor at
    cdef int64_t i, last
    cdef double* out
    cdef const double* left
    cdef const double* right
    start_cursor(&at, step)
    while True:
        out, left, right, i = step.out + at.out, step.left + at.left, step.right + at.right, 0
        while i + 4 * VECTOR <= run.length:
            add_vectors(out, left, right, terms, run, i, 4, 0)
            i += 4 * VECTOR
        while i + VECTOR <= run.length:
            add_vectors(out, left, right, terms, run, i, 1, 0)
            i += VECTOR
        if i < run.length:  # the last vector overlaps the one before it
            last = run.length - VECTOR
            add_vectors(out, left, right, terms, run, last, 1, i - last)
        if not advance(&at, step, 0):
            return


cdef inline void add_vectors(
    double* out, const double* left, const double* right, const Offsets* terms, Loop run,
    int64_t start, int count, int skipped,
) noexcept nogil:
    """Add `count` vectors of the run from `start`, but for their first `skipped` numbers."""
    cdef Vector sums[4]
    cdef Vector one, other
    cdef const double* in_left
    cdef const double* in_right
    cdef double total = 0
    cdef int t, j
    for j in range(count):
        sums[j] = spread(0)
    for t in range(terms.count):
        in_left = left + start * run.left + terms.left[t]
        in_right = right + start * run.right + terms.right[t]
        for j in range(count):
            one = vector_at(in_left)[j] if run.left else spread(in_left[0])
            if run.right == 1:
                other = vector_at(in_right)[j]
            else:
                other = gather(in_right + j * VECTOR * run.right, run.right)
            sums[j] += one * other
    out += start * run.out
    if run.out == 1 and not skipped:
        for j in range(count):
            vector_at(out)[j] += sums[j]
    elif run.out == 0:
        for j in range(1, count):
            sums[0] += sums[j]
        add_apart(&total, 0, &sums[0], skipped)
        out[0] += total
    else:
        for j in range(count):
            add_apart(out + j * VECTOR * run.out, run.out, &sums[j], skipped)


cdef inline void add_apart(
    double* out, int64_t stride, const Vector* vector, int skipped
) noexcept nogil:
    cdef Vector copy = vector[0]
    cdef int i
    for i in range(skipped, VECTOR):
        out[i * stride] += (<double*>&copy)[i]


# Tiles: a matrix product, for steps in which both operands have axes of their own. The operands are
# packed into small contiguous buffers first, and the zeros of the right one are left out.

cdef struct Packed:  # the right operand, a few columns at a time
    int ends[LISTED]  # by block of columns: where its groups end
    int term[PACKED_GROUPS]  # by group: where its term starts in the panel of the left operand
    double numbers[PACKED_GROUPS][TILE_COLUMNS]


cdef inline void add_tiles(Step* step) noexcept nogil:
    cdef Offsets rows, columns, terms
    cdef Packed packed
    cdef Cursor at
    cdef int64_t packed_at = -1
    unroll(&terms, step, TERMS, TILE_TERMS)
    unroll(&rows, step, ROWS, LISTED)
    unroll(&columns, step, COLUMNS, min(<int>LISTED, PACKED_GROUPS // terms.count * TILE_COLUMNS))
    move_rows_inward(step)
    start_cursor(&at, step)
    while True:
        if at.right != packed_at:
            pack_right(&packed, step.right + at.right, &columns, &terms)
            packed_at = at.right
        add_panels(step.out + at.out, step.left + at.left, &packed, &rows, &columns, &terms)
        if not advance(&at, step, 0):
            return


cdef void move_rows_inward(Step* step) noexcept nogil:
    """So that the right operand is packed as seldom as can be."""
    cdef int i, inner = 0
    for i in range(step.count):
        if step.loops[i].right == 0:
            step.loops[i], step.loops[inner] = step.loops[inner], step.loops[i]
            inner += 1


cdef inline void pack_right(
    Packed* packed, const double* right, const Offsets* columns, const Offsets* terms
) noexcept nogil:
    cdef int block, t, j, groups = 0
    cdef const double* starts[TILE_COLUMNS]
    cdef double total
    for block in range((columns.count + TILE_COLUMNS - 1) // TILE_COLUMNS):
        for j in range(TILE_COLUMNS):
            starts[j] = right + columns.right[min(block * TILE_COLUMNS + j, columns.count - 1)]
        for t in range(terms.count):
            total, packed.term[groups] = 0, 2 * t
            for j in range(TILE_COLUMNS):
                packed.numbers[groups][j] = starts[j][terms.right[t]]
                total += packed.numbers[groups][j]
            groups += total != 0  # no number is negative
        packed.ends[block] = groups


cdef inline void add_panels(
    double* out, const double* left, const Packed* packed,
    const Offsets* rows, const Offsets* columns, const Offsets* terms,
) noexcept nogil:
    """A panel is two vectors of rows. The last may repeat the last row."""
    cdef Vector panel[2 * TILE_TERMS]
    cdef Vector sums[TILE_COLUMNS][2]
    cdef int first = 0, count, block, group, j
    cdef bint in_line
    while first < rows.count:
        count, group = min(2 * VECTOR, rows.count - first), 0
        pack_left(panel, left, rows.left + first, count, terms)
        in_line = are_vectors(rows.out + first, count)
        for block in range((columns.count + TILE_COLUMNS - 1) // TILE_COLUMNS):
            if group == packed.ends[block]:
                continue
            multiply_tile(sums, panel, packed, group, packed.ends[block])
            group = packed.ends[block]
            for j in range(TILE_COLUMNS):
                if block * TILE_COLUMNS + j < columns.count:
                    add_column(
                        out + columns.out[block * TILE_COLUMNS + j], rows.out + first, count,
                        in_line, sums[j],
                    )
        first += count


cdef inline bint are_vectors(const int64_t* offsets, int count) noexcept nogil:
    """Whether a panel's rows are two whole vectors of neighbours."""
    cdef bint in_line = True
    cdef int i
    if count < 2 * VECTOR:
        return False
    for i in range(1, VECTOR):
        in_line &= (offsets[i] == offsets[0] + i) & (offsets[VECTOR + i] == offsets[VECTOR] + i)
    return in_line


cdef inline void pack_left(
    Vector* panel, const double* left, const int64_t* rows, int count, const Offsets* terms
) noexcept nogil:
    cdef int64_t offsets[MOST_TILE_ROWS]
    cdef int t, i
    if are_vectors(rows, count):
        for t in range(terms.count):
            panel[2 * t] = vector_at(left + terms.left[t] + rows[0])[0]
            panel[2 * t + 1] = vector_at(left + terms.left[t] + rows[VECTOR])[0]
        return
    for i in range(2 * VECTOR):
        offsets[i] = rows[min(i, count - 1)]
    for t in range(terms.count):
        panel[2 * t] = pick(left + terms.left[t], offsets)
        panel[2 * t + 1] = pick(left + terms.left[t], offsets + VECTOR)


cdef inline void multiply_tile(
    Vector (*sums)[2], const Vector* panel, const Packed* packed, int start, int end
) noexcept nogil:
    cdef int group, j
    cdef Vector upper, lower, number
    for j in range(TILE_COLUMNS):
        sums[j][0] = sums[j][1] = spread(0)
    for group in range(start, end):
        upper, lower = panel[packed.term[group]], panel[packed.term[group] + 1]
        for j in range(TILE_COLUMNS):
            number = spread(packed.numbers[group][j])
            sums[j][0] += upper * number
            sums[j][1] += lower * number


cdef inline void add_column(
    double* out, const int64_t* rows, int count, bint in_line, const Vector* sums
) noexcept nogil:
    cdef Vector copy[2]
    cdef int i
    if in_line:
        vector_at(out + rows[0])[0] += sums[0]
        vector_at(out + rows[VECTOR])[0] += sums[1]
        return
    copy[0], copy[1] = sums[0], sums[1]
    for i in range(count):
        out[rows[i]] += (<double*>copy)[i]


# Spans: for a sparse table, each of whose entries is used about once.

cdef bint contract_sparsely(Step* step, const SparseTable* table) noexcept nogil:
    """out += left × right, where `left` lies in the table. False if no loop runs along its rows."""
    cdef int i = 0
    while i < step.count and not (step.loops[i].left == 1 and step.loops[i].length > 1):
        i += 1
    if i == step.count or step.loops[i].length % table.columns:
        return False
    if (step.left - table.entries) % table.columns:
        return False
    cdef Loop along = step.loops[i]
    cdef Cursor at
    cdef Span span
    cdef int64_t columns = table.columns, first_row = (step.left - table.entries) // columns, j
    step.loops[i] = in_blocks(along, columns)
    for i in range(step.count):
        step.loops[i].left //= columns  # from here on they count rows
    cdef const double* row
    cdef const double* right
    cdef double* out
    start_cursor(&at, step)
    while True:
        span, row = table.spans[first_row + at.left], step.left + at.left * columns
        out, right = step.out + at.out, step.right + at.right
        if along.right or right[0]:
            for j in range(span.first, span.end):
                out[j * along.out] += row[j] * right[j * along.right]
        if not advance(&at, step, 0):
            return True
