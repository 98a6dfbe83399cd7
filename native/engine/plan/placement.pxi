# Putting a tree of products in sequence, and giving each factor its place in the arena.
#
# A factor and its operands lie on opposite stacks, which grow from the arena's two ends. Operands
# are then always on top when they die, so the arena is no larger than what is alive at the peak.
# Places are counted in entries per lane. Just before each factor is the scale it was divided by.

cdef int64_t CEILING = 1LL << 60  # sums of sizes stop here rather than overflow


cdef struct Pending:
    int factor
    int direction  # in which the other stack grows: 1 or -1
    int64_t own_top  # the free end of the stack on which the factor lies
    int64_t other_top


cdef inline int64_t room_for(const Factor* factor) noexcept nogil:
    return factor.entries + 1 if is_stored(factor) else 0


cdef inline (int, int) operands_in_turn(Factor* factors, int64_t* peaks, int f) noexcept nogil:
    """First the operand that needs more room to compute than to hold."""
    cdef int left = factors[f].of.product.left, right = factors[f].of.product.right
    if peaks[left] - room_for(&factors[left]) >= peaks[right] - room_for(&factors[right]):
        return left, right
    return right, left


cdef void measure(Program program, int64_t* peaks) noexcept nogil:
    """Add up the costs, and note the room that computing each factor takes."""
    cdef Factor* factors = program.factors
    cdef int f, first, second
    cdef int64_t held, all_three
    program.operations = 0
    for f in range(program.n_leaves):
        peaks[f] = room_for(&factors[f])
    for f in range(program.n_leaves, program.n_factors):
        first, second = operands_in_turn(factors, peaks, f)
        held = room_for(&factors[first])
        all_three = held + room_for(&factors[second]) + room_for(&factors[f])
        peaks[f] = min(max(peaks[first], held + peaks[second], all_three), CEILING)
        program.operations += factors[f].of.product.work


cdef void place(Program program, Pool scratch):
    """Sequence the tree depth first. It is written backward: a product, then its operands."""
    cdef Factor* factors = program.factors
    cdef int64_t* peaks = <int64_t*>scratch.take(program.n_factors, sizeof(int64_t))
    measure(program, peaks)
    cdef int result = program.n_factors - 1, height = 1, step, turn
    cdef int64_t total = peaks[result], kept = room_for(&factors[result]), room, top
    cdef int operands[2]
    program.n_steps = program.n_factors - program.n_leaves
    program.steps = <int*>program.pool.take(program.n_steps, sizeof(int))
    cdef Pending* pending = <Pending*>scratch.take(program.n_steps + 1, sizeof(Pending))
    cdef Pending product
    cdef Factor* operand
    factors[result].stacked, factors[result].kept = 1, total + 1
    pending[0] = Pending(result, -1, 0, total)
    for step in range(program.n_steps - 1, -1, -1):
        height -= 1
        product = pending[height]
        program.steps[step], top = product.factor, product.other_top
        operands[0], operands[1] = operands_in_turn(factors, peaks, product.factor)
        for turn in range(2):
            operand = &factors[operands[turn]]
            room = room_for(operand)
            operand.stacked = 1 + (top if product.direction > 0 else top - room)
            operand.kept = 1 + total + kept
            pending[height] = Pending(operands[turn], -product.direction, top, product.own_top)
            height += is_product(operand)
            top, kept = top + product.direction * room, min(kept + room, CEILING)
    program.stack_entries, program.kept_entries = total, kept


cdef void choose_homes(Program program, int visible, Pool scratch):
    """Give each wanted variable the factor from which its marginal is cheapest to read.

    A product's gradient is most likely computed anyway, but a leaf's costs one more step.
    """
    cdef Factor* factors = program.factors
    cdef double* costs = <double*>scratch.take(program.n_variables, sizeof(double))
    cdef Product* product
    cdef Variable* variable
    cdef int f, v
    fill(costs, program.n_variables, INFINITY)
    for f in range(program.n_leaves, program.n_factors):
        product = &factors[f].of.product
        offer_home(program, product.left, product.work, costs)
        offer_home(program, product.right, product.work, costs)
    for v in range(program.n_variables):
        variable = &program.variables[v]
        if not variable.wanted or variable.node >= visible:
            variable.home = -1
        elif variable.home >= 0:
            factors[variable.home].leads_home = True
    for f in range(program.n_leaves, program.n_factors):
        product = &factors[f].of.product
        if factors[product.left].leads_home or factors[product.right].leads_home:
            factors[f].leads_home = True


cdef inline void offer_home(Program program, int f, double step_work, double* costs) noexcept:
    cdef Factor* factor = &program.factors[f]
    cdef double cost = factor.entries + (0 if is_product(factor) else step_work)
    cdef int i, v
    if is_stored(factor):
        for i in range(factor.width):
            v = factor.axes[i].variable
            if cost < costs[v]:
                costs[v], program.variables[v].home = cost, f
