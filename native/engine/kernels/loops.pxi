# A step as nested loops, each with a stride in the output and in the two operands.

cdef enum:
    MOST_LOOPS = 72  # a feasible step has under 2⁵⁸ turns


cdef enum Semiring:  # how products are formed and accumulated
    SUM
    MAX
    LOG_SUM
    LOG_MAX


cdef struct Loop:
    int64_t length
    int64_t out, left, right  # strides


cdef struct Step:
    double* out
    const double* left
    const double* right
    Semiring semiring
    int count
    Loop loops[MOST_LOOPS]  # the innermost first


cdef struct Cursor:  # an odometer over some of a step's loops
    int64_t out, left, right  # offsets
    int64_t turns[MOST_LOOPS]


cdef struct View:  # a factor's entries, wherever they lie
    double* entries
    bint in_place  # outside the arena: with the strides of its axes, and the same in every lane


cdef inline void start_loops(Step* step, Loop first) noexcept nogil:
    step.loops[0], step.count = first, 1


cdef inline void push_loop(Step* step, Loop loop) noexcept nogil:
    """Add an outer loop, or lengthen the last one if this carries straight on from it."""
    cdef Loop* last = &step.loops[step.count - 1]
    if last.length == 1:
        last[0] = loop
    elif (
        (last.out * last.length == loop.out)
        & (last.left * last.length == loop.left)
        & (last.right * last.length == loop.right)
    ):
        last.length *= loop.length
    else:
        step.loops[step.count] = loop
        step.count += 1


cdef inline void skip_turns(Step* step, int loop, int64_t turns) noexcept nogil:
    step.out += turns * step.loops[loop].out
    step.left += turns * step.loops[loop].left
    step.right += turns * step.loops[loop].right
    step.loops[loop].length -= turns


cdef inline void swap_operands(Step* step) noexcept nogil:
    cdef int i
    step.left, step.right = step.right, step.left
    for i in range(step.count):
        step.loops[i].left, step.loops[i].right = step.loops[i].right, step.loops[i].left


cdef inline double turns_of(const Step* step) noexcept nogil:
    cdef double turns = 1
    cdef int i
    for i in range(step.count):
        turns *= step.loops[i].length
    return turns


cdef inline void start_cursor(Cursor* cursor, const Step* step) noexcept nogil:
    cdef int i
    cursor.out = cursor.left = cursor.right = 0
    for i in range(step.count):
        cursor.turns[i] = step.loops[i].length


cdef inline bint advance(Cursor* cursor, const Step* step, int first) noexcept nogil:
    """One tick on the loops from `first` outward. False after the last."""
    cdef const Loop* loop
    cdef int i
    for i in range(first, step.count):
        loop = &step.loops[i]
        cursor.turns[i] -= 1
        if cursor.turns[i]:
            cursor.out += loop.out
            cursor.left += loop.left
            cursor.right += loop.right
            return True
        cursor.turns[i] = loop.length
        cursor.out -= (loop.length - 1) * loop.out
        cursor.left -= (loop.length - 1) * loop.left
        cursor.right -= (loop.length - 1) * loop.right
    return False


cdef void describe_product(
    Step* step, const Factor* product, const Factor* left, const Factor* right, int64_t lanes,
    bint left_in_place, bint right_in_place,
) noexcept nogil:
    """Set the loops of a product: one over the lanes, and one for each variable of its operands."""
    cdef int i = left.width - 1, j = right.width - 1, k = product.width - 1, of_left, of_right, v
    cdef int64_t in_product = lanes, in_left = lanes, in_right = lanes
    cdef Loop loop
    start_loops(step, Loop(lanes, 1, not left_in_place, not right_in_place))
    while i >= 0 or j >= 0:
        of_left = left.axes[i].variable if i >= 0 else -1
        of_right = right.axes[j].variable if j >= 0 else -1
        v = max(of_left, of_right)
        loop = Loop(left.axes[i].states if of_left == v else right.axes[j].states, 0, 0, 0)
        if k >= 0 and product.axes[k].variable == v:
            loop.out, in_product, k = in_product, in_product * loop.length, k - 1
        if of_left == v:
            loop.left = left.axes[i].stride if left_in_place else in_left
            in_left, i = in_left * loop.length, i - 1
        if of_right == v:
            loop.right = right.axes[j].stride if right_in_place else in_right
            in_right, j = in_right * loop.length, j - 1
            if right.kind == SUM_RULE:  # its total has no loop: it moves whenever a term does
                if v == right.of.rule.total:
                    continue
                loop.out += stride_along(product, right.of.rule.total, lanes, False)
                loop.left += stride_along(left, right.of.rule.total, lanes, left_in_place)
        push_loop(step, loop)


cdef int64_t stride_along(
    const Factor* factor, int variable, int64_t lanes, bint in_place
) noexcept nogil:
    """0 if the variable is not in the factor's scope."""
    cdef int64_t stride = lanes
    cdef int i
    for i in range(factor.width - 1, -1, -1):
        if factor.axes[i].variable == variable:
            return factor.axes[i].stride if in_place else stride
        stride *= factor.axes[i].states
    return 0
