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


cdef struct FixedAxis:
    int finding
    int64_t stride


cdef struct Leaf:
    int source  # a table's factor in the graph, or the finding of a likelihood or a mask
    int n_fixed
    int64_t start  # in the values, or in the likelihoods
    FixedAxis* fixed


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


cdef struct Problem:
    Variable* variables  # once scheduled, in the order of elimination
    int n_variables
    Factor* factors  # the unit, the leaves, and then the products
    int n_leaves  # with the unit
    int n_factors, most_factors
    Named* findings  # those of the request, and then the sliced nodes
    int n_findings
    int64_t n_likelihoods
    int* targets  # the variables that are axes of the result
    int n_targets
    double dense_entries  # of the leaves, if they were all written out


cdef inline bint is_product(const Factor* factor) noexcept nogil:
    return factor.kind >= SUM_PRODUCT


cdef inline bint is_stored(const Factor* factor) noexcept nogil:
    return factor.kind >= TABLE


cdef void pose(Problem* problem, Graph graph, Request* request, Pruned* pruned, Pool pool):
    """Fill the problem. A node that is fixed, or has one state, is no variable."""
    cdef int leaves = 1 + pruned.count + request.findings, rules = 0, i, f
    number_variables(problem, graph, request, pruned, pool)
    for f in pruned.factors[:pruned.count]:
        rules += graph.is_sum[f]
    # A product joins two factors, or eliminates a variable from one, or writes out a sum rule.
    problem.most_factors = 2 * (leaves + rules) + problem.n_variables + rules
    problem.factors = <Factor*>pool.take(problem.most_factors, sizeof(Factor))
    new_factor(problem, UNIT, 0, pool)
    for f in pruned.factors[:pruned.count]:
        if not (graph.directed and pruned.notes[f].given):
            add_table(problem, graph, pruned, f, pool)
    for i in range(request.findings):
        if not is_fixed(request.named[i].role):
            add_weights(problem, graph, pruned, i, pool)
    problem.n_leaves = problem.n_factors
    for f in range(problem.n_leaves):
        problem.dense_entries += entries_over(&problem.factors[f])


cdef void number_variables(
    Problem* problem, Graph graph, Request* request, Pruned* pruned, Pool pool
):
    cdef int* variable_of = pruned.variable_of
    cdef int candidates = pruned.count if graph.directed else graph.nodes, count = 0, i, node, v
    cdef bint all_wanted = request.extent == EVERYTHING
    problem.variables = <Variable*>pool.take(candidates, sizeof(Variable))
    for i in range(request.count):
        variable_of[request.named[i].node] = -1
    for i in range(candidates):
        node = pruned.factors[i] if graph.directed else i
        variable_of[node] = -1
        if graph.sizes[node] > 1 and not is_fixed(pruned.notes[node].role):
            problem.variables[count] = Variable(
                node, graph.sizes[node], SUMMED, all_wanted, may_slice(graph, pruned, node), -1
            )
            variable_of[node] = count
            count += 1
    problem.n_variables = count
    problem.targets = <int*>pool.take(request.count - request.findings, sizeof(int))
    for i in range(request.findings, request.count):
        v = variable_of[request.named[i].node]
        if v < 0 or problem.variables[v].phase == NEVER:
            continue
        if request.named[i].role == WANTED:
            problem.variables[v].wanted = True
        elif request.named[i].role == MAXIMISED:
            problem.variables[v].phase = MAXED
        else:
            problem.variables[v].phase, problem.targets[problem.n_targets] = NEVER, v
            problem.variables[v].may_slice = False
            problem.n_targets += 1


cdef inline bint may_slice(Graph graph, const Pruned* pruned, int node) noexcept nogil:
    return not graph.in_sum[node] and pruned.notes[node].role in (UNNAMED, WEIGHTED)


cdef inline Factor* new_factor(Problem* problem, Kind kind, int room, Pool pool) except NULL nogil:
    cdef Factor* factor = &problem.factors[problem.n_factors]
    problem.n_factors += 1
    factor.kind, factor.width, factor.entries, factor.leads_home = kind, 0, 1, False
    factor.axes = <Axis*>pool.take(room, sizeof(Axis))
    return factor


cdef inline void add_axis(Factor* factor, int variable, int states, int64_t stride) noexcept nogil:
    factor.axes[factor.width] = Axis(variable, states, stride)
    factor.width += 1
    factor.entries *= states


cdef Leaf* add_leaf(
    Problem* problem, Kind kind, Graph graph, Pruned* pruned, int* scope, int width, Pool pool
) except NULL:
    """A leaf over these nodes, with an axis for each variable and a fixed one for each finding."""
    cdef Factor* factor = new_factor(problem, kind, width, pool)
    cdef Leaf* leaf = &factor.of.leaf
    cdef int64_t stride = 1
    cdef int i, node
    leaf.n_fixed, leaf.fixed = 0, NULL
    for i in range(width - 1, -1, -1):
        node = scope[i]
        if pruned.variable_of[node] >= 0:
            add_axis(factor, pruned.variable_of[node], graph.sizes[node], stride)
        elif is_fixed(pruned.notes[node].role):
            if leaf.fixed == NULL:
                leaf.fixed = <FixedAxis*>pool.take(i + 1, sizeof(FixedAxis))
            leaf.fixed[leaf.n_fixed] = FixedAxis(pruned.finding_of[node], stride)
            leaf.n_fixed += 1
        stride *= graph.sizes[node]
    return leaf


cdef inline void add_table(Problem* problem, Graph graph, Pruned* pruned, int f, Pool pool):
    """That of a sum is over its total alone, and a rule ties the total to its terms."""
    cdef int* scope = graph.scope(f)
    cdef int terms = 2 * graph.is_sum[f], width = graph.width(f) - terms, i
    cdef Leaf* leaf = add_leaf(problem, TABLE, graph, pruned, scope + terms, width, pool)
    leaf.source, leaf.start = f, graph.tables[graph.table_of[f]].start
    if not terms:
        return
    cdef Factor* rule = new_factor(problem, SUM_RULE, 3, pool)
    for i in range(3):
        rule.axes[i] = Axis(pruned.variable_of[scope[i]], graph.sizes[scope[i]], 0)
    rule.of.rule = SumRule(rule.axes[0].variable, rule.axes[1].variable, rule.axes[2].variable)
    rule.width = 3


cdef void add_weights(Problem* problem, Graph graph, Pruned* pruned, int finding, Pool pool):
    """The factor of a finding that leaves its node an axis."""
    cdef Named named = problem.findings[finding]
    cdef Kind kind = LIKELIHOOD if named.role == WEIGHTED else MASK
    cdef Leaf* leaf = add_leaf(problem, kind, graph, pruned, &named.node, 1, pool)
    leaf.source, leaf.start = finding, problem.n_likelihoods
    if kind == LIKELIHOOD:
        problem.n_likelihoods += graph.sizes[named.node]


cdef double entries_over(const Factor* factor) noexcept nogil:
    """How many entries a factor has, or a sum rule would have if it were stored."""
    cdef double entries = 1
    cdef int i
    for i in range(factor.width):
        entries *= factor.axes[i].states
    return entries
