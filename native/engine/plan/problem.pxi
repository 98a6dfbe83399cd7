# A pruned request as variables and factors: what the planner orders and schedules.

cdef enum Phase:  # in the order in which they are eliminated
    SUMMED
    MAXED
    NEVER


cdef enum Kind:
    UNIT  # the number 1
    SUM_RULE  # 1 where a total is the sum of two terms. Its product's loops skip the zeros
    TABLE
    LIKELIHOOD
    MASK
    SUM_PRODUCT
    MAX_PRODUCT


cdef struct Variable:
    int node
    int states
    Phase phase
    bint wanted  # whether its marginal is
    bint may_slice  # a kept node, a masked one and one in a sum must keep their axes
    int home  # the factor from which that marginal is cheapest to read, or -1


cdef struct Axis:
    int variable
    int states
    int64_t stride  # of a table or a likelihood, where that lies outside the arena


cdef struct Leaf:
    int source  # a table's factor in the graph, or the finding of a likelihood or a mask
    int n_fixed
    int64_t start  # in the values, or in the likelihoods
    Axis* fixed  # those that are fixed, each with its finding in place of a variable


cdef struct SumRule:
    int first, second, total  # variables


cdef struct Product:
    int left, right  # factors. Only the right one may be a sum rule
    int dropped  # the last variable that it eliminates, or -1
    double work  # multiplications


cdef union Origin:
    Leaf leaf
    SumRule rule
    Product product


cdef struct Factor:
    Kind kind
    int width
    Axis* axes  # once scheduled, by ascending variable; the last varies fastest in the arena
    int64_t entries
    Origin of
    int64_t stacked  # its place in the arena in a pass that keeps nothing, and its gradient's
    int64_t kept  # its place in a pass that keeps every factor
    bint leads_home  # whether marginals need its gradient


cdef inline bint is_product(const Factor* factor) noexcept nogil:
    return factor.kind >= SUM_PRODUCT


cdef inline bint is_stored(const Factor* factor) noexcept nogil:
    return factor.kind >= TABLE


cdef void pose(Program program, Graph graph, Pruned* pruned, Pool scratch):
    """Give a program its variables and leaves. A node that is fixed, or has one state, is none."""
    cdef Request* request = &program.request
    cdef int leaves = 1 + pruned.count + request.findings, rules = 0, i, f
    pruned.variable_of = <int*>scratch.take(graph.nodes, sizeof(int))
    number_variables(program, graph, request, pruned)
    for f in pruned.factors[:pruned.count]:
        rules += graph.is_sum[f]
    # A product joins two factors, or eliminates a variable from one, or writes out a sum rule.
    program.most_factors = 2 * (leaves + rules) + program.n_variables + rules
    program.factors = <Factor*>program.pool.take(program.most_factors, sizeof(Factor))
    new_factor(program, UNIT, 0)
    for f in pruned.factors[:pruned.count]:
        if not (graph.directed and pruned.notes[f].given):
            add_table(program, graph, pruned, f)
    for i in range(request.findings):
        if not is_fixed(request.named[i].role):
            add_weights(program, graph, pruned, i)
    program.n_leaves = program.n_factors
    for f in range(program.n_leaves):
        program.dense_entries += entries_over(&program.factors[f])


cdef void number_variables(Program program, Graph graph, Request* request, Pruned* pruned):
    cdef int* variable_of = pruned.variable_of
    cdef int candidates = pruned.count if graph.directed else graph.nodes, count = 0, i, node, v
    cdef bint all_wanted = request.extent == EVERYTHING
    program.variables = <Variable*>program.pool.take(candidates, sizeof(Variable))
    for i in range(request.count):
        variable_of[request.named[i].node] = -1
    for i in range(candidates):
        node = pruned.factors[i] if graph.directed else i
        variable_of[node] = -1
        if graph.sizes[node] > 1 and not is_fixed(pruned.notes[node].role):
            program.variables[count] = Variable(
                node, graph.sizes[node], SUMMED, all_wanted, may_slice(graph, pruned, node), -1
            )
            variable_of[node] = count
            count += 1
    program.n_variables = count
    program.targets = <int*>program.pool.take(request.count - request.findings, sizeof(int))
    for i in range(request.findings, request.count):
        v = variable_of[request.named[i].node]
        if v < 0 or program.variables[v].phase == NEVER:
            continue
        if request.named[i].role == WANTED:
            program.variables[v].wanted = True
        elif request.named[i].role == MAXIMISED:
            program.variables[v].phase = MAXED
        else:
            program.variables[v].phase, program.targets[program.n_targets] = NEVER, v
            program.variables[v].may_slice = False
            program.n_targets += 1


cdef inline bint may_slice(Graph graph, const Pruned* pruned, int node) noexcept nogil:
    return not graph.in_sum[node] and pruned.notes[node].role in (UNNAMED, WEIGHTED)


cdef inline Factor* new_factor(Program program, Kind kind, int room) except NULL:
    cdef Factor* factor = &program.factors[program.n_factors]
    program.n_factors += 1
    factor.kind, factor.width, factor.entries, factor.leads_home = kind, 0, 1, False
    factor.axes = <Axis*>program.pool.take(room, sizeof(Axis))
    return factor


cdef inline void add_axis(Factor* factor, int variable, int states, int64_t stride) noexcept nogil:
    factor.axes[factor.width] = Axis(variable, states, stride)
    factor.width += 1
    factor.entries *= states


cdef Leaf* add_leaf(
    Program program, Kind kind, Graph graph, Pruned* pruned, int* scope, int width
) except NULL:
    """A leaf over these nodes, with an axis for each variable and a fixed one for each finding."""
    cdef Factor* factor = new_factor(program, kind, width)
    cdef Leaf* leaf = &factor.of.leaf
    cdef int64_t stride = 1
    cdef int i, node
    leaf.n_fixed, leaf.fixed = 0, factor.axes + width  # they take the rest of the room
    for i in range(width - 1, -1, -1):
        node = scope[i]
        if pruned.variable_of[node] >= 0:
            add_axis(factor, pruned.variable_of[node], graph.sizes[node], stride)
        elif is_fixed(pruned.notes[node].role):
            leaf.n_fixed, leaf.fixed = leaf.n_fixed + 1, leaf.fixed - 1
            leaf.fixed[0] = Axis(pruned.finding_of[node], graph.sizes[node], stride)
        stride *= graph.sizes[node]
    return leaf


cdef inline void add_table(Program program, Graph graph, Pruned* pruned, int f):
    """That of a sum is over its total alone, and a rule ties the total to its terms."""
    cdef int* scope = graph.scope(f)
    cdef int terms = 2 * graph.is_sum[f], width = graph.width(f) - terms, i
    cdef Leaf* leaf = add_leaf(program, TABLE, graph, pruned, scope + terms, width)
    leaf.source, leaf.start = f, graph.tables[graph.table_of[f]].start
    if not terms:
        return
    cdef Factor* rule = new_factor(program, SUM_RULE, 3)
    for i in range(3):
        rule.axes[i] = Axis(pruned.variable_of[scope[i]], graph.sizes[scope[i]], 0)
    rule.of.rule = SumRule(rule.axes[0].variable, rule.axes[1].variable, rule.axes[2].variable)
    rule.width = 3


cdef void add_weights(Program program, Graph graph, Pruned* pruned, int finding):
    """The factor of a finding that leaves its node an axis."""
    cdef Named named = program.findings[finding]
    cdef Kind kind = LIKELIHOOD if named.role == WEIGHTED else MASK
    cdef Leaf* leaf = add_leaf(program, kind, graph, pruned, &named.node, 1)
    leaf.source, leaf.start = finding, program.n_likelihoods
    if kind == LIKELIHOOD:
        program.n_likelihoods += graph.sizes[named.node]


cdef double entries_over(const Factor* factor) noexcept nogil:
    """How many entries a factor has, or a sum rule would have if it were stored."""
    cdef double entries = 1
    cdef int i
    for i in range(factor.width):
        entries *= factor.axes[i].states
    return entries
