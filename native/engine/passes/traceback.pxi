# Choosing a state for each eliminated variable, last first: the best one, or one at random.

cdef double TIE = 1e-13  # the first state wins unless another beats it by more than rounding can


cdef struct Choices:
    int64_t* states  # by variable, and then by column
    int64_t columns
    const double* uniforms  # laid out alike, to draw with; NULL for the best states
    double* weights  # room for any variable's states


cdef void trace_back(Pass sweep, Choices* choices) noexcept nogil:
    """A column is a lane or, if there is only one lane, one of the draws from it."""
    cdef const Factor* product
    cdef int step, v, count
    cdef int64_t column, at
    for step in range(sweep.program.n_steps - 1, -1, -1):
        product = &sweep.program.factors[sweep.program.steps[step]]
        v = product.of.product.dropped
        if v < 0 or (choices.uniforms == NULL and product.kind != MAX_PRODUCT):
            continue
        count = sweep.program.variables[v].states
        for column in range(choices.columns):
            at = v * choices.columns + column
            if choices.uniforms != NULL and -count <= choices.uniforms[at] < 0:
                choices.states[at] = <int64_t>(-1 - choices.uniforms[at])
                continue
            weigh_states(sweep, product, choices, column)
            choices.states[at] = heaviest(choices.weights, count, sweep.logs)
            if choices.uniforms != NULL:
                choices.states[at] = drawn(
                    choices.weights, count, sweep.logs, choices.states[at], choices.uniforms[at]
                )
        if sweep.watch.spend(20.0 * count * choices.columns):
            return


cdef inline (double*, int64_t) line_through(
    Pass sweep, const Factor* operand, int v, const Choices* choices, int64_t column
) noexcept nogil:
    """The operand's entries at the states chosen so far, and their stride along the variable."""
    cdef View view = view_of(sweep, operand)
    cdef double* start = view.entries + (column if sweep.lanes > 1 and not view.in_place else 0)
    cdef int64_t dense = sweep.lanes, stride, along = 0
    cdef int i
    if not is_stored(operand):
        return start, along
    for i in range(operand.width - 1, -1, -1):
        stride = operand.axes[i].stride if view.in_place else dense
        if operand.axes[i].variable == v:
            along = stride
        else:
            start += choices.states[operand.axes[i].variable * choices.columns + column] * stride
        dense *= operand.axes[i].states
    return start, along


cdef void weigh_states(
    Pass sweep, const Factor* product, Choices* choices, int64_t column
) noexcept nogil:
    """The product of the two operands for each state of the variable that the step eliminated."""
    cdef const Factor* right = &sweep.program.factors[product.of.product.right]
    cdef const Factor* left = &sweep.program.factors[product.of.product.left]
    cdef const SumRule* rule = &right.of.rule
    cdef int v = product.of.product.dropped, candidate
    cdef int64_t* chosen = choices.states + column
    cdef int64_t along_one, along_other, total, columns = choices.columns
    cdef double* one
    cdef double* other
    cdef double a, b
    one, along_one = line_through(sweep, left, v, choices, column)
    other, along_other = line_through(sweep, right, v, choices, column)
    for candidate in range(sweep.program.variables[v].states):
        a, b = one[candidate * along_one], other[candidate * along_other]
        choices.weights[candidate] = a + b if sweep.logs else a * b
        if right.kind == SUM_RULE:
            chosen[v * columns] = candidate
            total = chosen[rule.first * columns] + chosen[rule.second * columns]
            if total != chosen[rule.total * columns]:
                choices.weights[candidate] = -INFINITY if sweep.logs else 0.0


cdef inline int heaviest(const double* weights, int count, bint logs) noexcept nogil:
    cdef int best = 0, i
    for i in range(1, count):
        if weights[i] > (weights[best] + TIE if logs else weights[best] * (1 + TIE)):
            best = i
    return best


cdef inline int drawn(double* weights, int count, bint logs, int best, double share) noexcept nogil:
    """The state at this share of the total weight."""
    cdef double top = weights[best], total = 0
    cdef int i
    for i in range(count):
        weights[i] = exp(weights[i] - top) if logs else weights[i]
        total += weights[i]
    total *= share
    for i in range(count):
        total -= weights[i]
        if total < 0:
            return i
    return best
