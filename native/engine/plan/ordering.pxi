# Choosing the order of elimination: greedy heuristics, tried for as long as the cost repays it.

cdef double HOPELESS = 2.0 ** 58  # multiplications; a plan that needs more is not worth describing
cdef double DOUBTFUL = 2.0 ** 40  # multiplications; a long search gives up orders that need more
cdef int64_t LONG_EFFORT = 40_000_000, LONG_EFFORT_EACH = 1000  # in all, and for each variable
cdef double QUICK_EFFORT = 3e5  # some milliseconds of searching
cdef double WORK_PER_EFFORT = 100  # search until that has taken a fraction of the plan's own time
cdef int64_t LAST = (1ULL << 63) - 1  # the key of a variable that has been eliminated
cdef int64_t SCORES = 1LL << 36

cdef enum:
    BIT = 1024  # widths are counted in this fraction of a bit
    MOST_MASS = 256
    MOST_ATTEMPTS = 200
    MOST_IN_MATRIX = 1024  # variables whose edges are kept as bits


cdef enum Heuristic:  # in the order in which they are tried
    MIN_SIZE
    WEIGHTED_FILL
    WAVE
    MIN_FILL
    SWEEP


cdef struct Vertex:
    IntList neighbours  # may still list some that have been eliminated
    int degree  # -1 once it is eliminated
    int bits  # log2 of its number of states
    int mass  # what it weighs in a count of missing edges
    int noise  # a multiplier of that count
    int touched  # one more than the last variable whose elimination gave it a neighbour
    int64_t reached  # the number of edges when one first did
    int64_t around  # the mass of its neighbours
    int64_t width  # their bits
    int64_t gaps  # the sum, over pairs of them that are not joined, of their masses' product


@cython.final
@cython.internal
@cython.no_gc
cdef class Greedy:
    """The graph that joins variables which share a factor, as it is while they are eliminated."""

    cdef Pool pool  # emptied for each attempt
    cdef Program program
    cdef Heuristic heuristic
    cdef Vertex* vertices
    cdef uint64_t* matrix  # a bit for each edge, so that no step has to scan a hub's long list
    cdef int row_words  # of the matrix; 0 if there are too many variables for one
    cdef Memo hashed  # the edges, in that case
    cdef int64_t n_edges
    cdef int64_t* tournament  # a tree of the least keys, whose second half has the variables'
    cdef int64_t effort  # roughly, the edges looked at so far

    cdef double choose(self, int* best, double most_effort, Watch watch) except -1 nogil:
        """Fill `best`, and return its cost."""
        cdef double least = HOPELESS, cost
        cdef int attempt = 0, count = self.program.n_variables
        cdef int64_t before
        cdef int* order
        while True:
            before = self.effort
            self.start(attempt)
            order = <int*>self.pool.take(count, sizeof(int))
            cost = self.eliminate_all(order, least)
            if cost < least:
                least = cost
                memcpy(best, order, count * sizeof(int))
            watch.spend(10 * (self.effort - before))
            attempt += 1
            if self.effort * (attempt + 1.0) / attempt > least / WORK_PER_EFFORT or watch.stopped:
                return least
            if attempt >= (MOST_ATTEMPTS if least < HOPELESS else 8):
                return least
            if self.effort > most_effort and (attempt > SWEEP or most_effort < 1e6):
                return least

    cdef int start(self, int attempt) except -1 nogil:
        """After one attempt by each heuristic come the two kinds of min-fill, with noise."""
        cdef int count = self.program.n_variables, v, states, at
        cdef uint64_t seed = attempt
        cdef Vertex* vertex
        self.heuristic = (
            <Heuristic>attempt if attempt <= SWEEP else MIN_FILL if attempt % 2 else WEIGHTED_FILL
        )
        self.pool.empty()
        self.effort += 20 * count + 100
        self.vertices = <Vertex*>self.pool.zeros(count, sizeof(Vertex))
        for v in range(count):
            vertex, states = &self.vertices[v], self.program.variables[v].states
            vertex.bits = BIT if states == 2 else <int>(log2(states) * BIT + 0.5)
            vertex.mass = min(states, <int>MOST_MASS) if self.heuristic == WEIGHTED_FILL else 1
            vertex.noise = 32 + (next_random(&seed) >> 27 if attempt > SWEEP else 0)
        self.join_factors()
        self.tournament = <int64_t*>self.pool.take(2 * count, sizeof(int64_t))
        for v in range(count):
            self.tournament[count + v] = self.key(v)
        for at in range(count - 1, 0, -1):
            self.tournament[at] = min(self.tournament[2 * at], self.tournament[2 * at + 1])

    cdef int join_factors(self) except -1 nogil:
        cdef Factor* factor
        cdef int f, i, j
        self.n_edges = 0
        if self.row_words:
            self.matrix = <uint64_t*>self.pool.zeros(self.program.n_variables, 8 * self.row_words)
        else:
            self.hashed.clear(max(self.hashed.capacity, 4096))
        for f in range(self.program.n_leaves):
            factor = &self.program.factors[f]
            for i in range(1, factor.width):
                for j in range(i):
                    self.join(factor.axes[i].variable, factor.axes[j].variable, -1)

    cdef double eliminate_all(self, int* order, double bound) except -1 nogil:
        """Fill `order` and return its cost, giving up once that reaches `bound`."""
        cdef double cost = 0, entries
        cdef int step, v
        cdef uint64_t least
        for step in range(self.program.n_variables):
            least = self.tournament[1]
            v = order[step] = tie_break(least & (MOST_NODES - 1), <Phase>(least >> 61))
            if self.program.variables[v].phase != NEVER:
                entries = exp2(min(self.vertices[v].width, 99 * BIT) / <double>BIT)
                cost += entries * (self.program.variables[v].states + 2.0)  # writing costs two
                if cost >= bound or (self.effort > LONG_EFFORT and self.is_lost(cost, bound)):
                    return bound
                self.eliminate(v)
            self.rank(v, LAST)
        return cost

    cdef inline bint is_lost(self, double cost, double bound) noexcept nogil:
        """For a long search. Min-fill is slow where the graph grows dense, which dooms it too."""
        if bound == HOPELESS and self.heuristic in (MIN_FILL, WEIGHTED_FILL):
            if self.effort > LONG_EFFORT + LONG_EFFORT_EACH * self.program.n_variables:
                return True
        return cost > DOUBTFUL

    cdef inline int64_t key(self, int v) noexcept nogil:
        """The phase, the score and the number in one integer. The least goes first."""
        cdef Vertex* vertex = &self.vertices[v]
        cdef int64_t score = vertex.width, gaps = min(vertex.gaps, 1 << 30)
        cdef Phase phase = self.program.variables[v].phase
        if self.heuristic == SWEEP or self.heuristic == WAVE:  # one front, as suits coupled chains
            if self.heuristic == WAVE:  # it stays straight, because those reached first go first
                score = vertex.reached * 64 + score // BIT
            score = 0 if gaps == 0 else score if vertex.touched else SCORES // 2 + gaps
        elif self.heuristic != MIN_SIZE:
            score = gaps * vertex.noise * 1024 + score * 16 // BIT
        return (<int64_t>phase << 61) + (min(score, SCORES - 1) << 25) + tie_break(v, phase)

    cdef inline void rank(self, int v, int64_t key) noexcept nogil:
        cdef int64_t* tree = self.tournament
        cdef int at = self.program.n_variables + v
        tree[at] = key
        while at > 1:
            key = min(key, tree[at ^ 1])
            at >>= 1
            tree[at] = key

    cdef inline bint has_edge(self, int a, int b) noexcept nogil:
        if self.row_words:
            return self.matrix[a * self.row_words + (b >> 6)] >> (b & 63) & 1
        return self.hashed.find(edge_key(a, b)) != NULL

    cdef inline int join(self, int a, int b, int leaving) except -1 nogil:
        """Add an edge unless it exists, while eliminating `leaving`."""
        self.effort += 1
        if self.has_edge(a, b):
            return 0
        if self.heuristic != MIN_SIZE:
            self.update_gaps(a, b, leaving)
        if self.row_words:
            self.matrix[a * self.row_words + (b >> 6)] |= 1ULL << (b & 63)
            self.matrix[b * self.row_words + (a >> 6)] |= 1ULL << (a & 63)
        else:
            self.hashed.add(edge_key(a, b), 0)
        self.add_neighbour(&self.vertices[a], b)
        self.add_neighbour(&self.vertices[b], a)
        self.n_edges += 1
        self.effort += 3

    cdef inline int add_neighbour(self, Vertex* vertex, int other) except -1 nogil:
        append_int(&vertex.neighbours, other, self.pool)
        vertex.degree += 1
        vertex.around += self.vertices[other].mass
        vertex.width += self.vertices[other].bits

    cdef inline void forget_eliminated(self, Vertex* vertex) noexcept nogil:
        cdef int i, kept = 0
        if vertex.neighbours.count == vertex.degree:
            return
        for i in range(vertex.neighbours.count):
            vertex.neighbours.items[kept] = vertex.neighbours.items[i]
            kept += self.vertices[vertex.neighbours.items[i]].degree >= 0
        vertex.neighbours.count = kept

    cdef void update_gaps(self, int a, int b, int leaving) noexcept nogil:
        """A new edge fills a gap for each common neighbour, and opens gaps for its two ends."""
        if self.vertices[a].degree > self.vertices[b].degree:
            a, b = b, a
        cdef Vertex* few = &self.vertices[a]
        cdef Vertex* many = &self.vertices[b]
        cdef int64_t common = 0
        cdef int i, other
        self.effort += 2 * few.degree
        self.forget_eliminated(few)
        for i in range(few.neighbours.count):
            other = few.neighbours.items[i]
            if self.has_edge(other, b):
                common += self.vertices[other].mass
                self.vertices[other].gaps -= few.mass * many.mass
                if leaving not in (-1, other, self.vertices[other].touched - 1):
                    self.rank(other, self.key(other))
        few.gaps += many.mass * (few.around - common)
        many.gaps += few.mass * (many.around - common)

    cdef int eliminate(self, int v) except -1 nogil:
        """Join the variable's neighbours to one another, and take it out of the graph."""
        cdef Vertex* vertex = &self.vertices[v]
        cdef Vertex* other
        cdef int i, j, degree = vertex.degree
        cdef int64_t strangers  # the mass of another's neighbours that are not this one's
        self.forget_eliminated(vertex)
        cdef int* clique = vertex.neighbours.items
        if self.heuristic == MIN_SIZE or vertex.gaps > 0:
            for i in range(degree):
                other = &self.vertices[clique[i]]
                other.touched, other.reached = v + 1, other.reached or self.n_edges
            for i in range(1, degree):
                for j in range(i):
                    self.join(clique[i], clique[j], v)
        vertex.degree = -1
        for i in range(degree):
            other = &self.vertices[clique[i]]
            if self.heuristic != MIN_SIZE:
                strangers = other.around - vertex.mass - vertex.around + other.mass
                other.gaps -= vertex.mass * strangers
            other.around -= vertex.mass
            other.width -= vertex.bits
            other.degree -= 1
            self.rank(clique[i], self.key(clique[i]))
        self.effort += 4 * degree


cdef inline uint64_t edge_key(int a, int b) noexcept nogil:
    return <uint64_t>max(a, b) << 32 | min(a, b)


cdef inline int tie_break(int v, Phase phase) noexcept nogil:
    """Ties go to the first declared. A traceback runs in reverse, so for max to the last."""
    return MOST_NODES - 1 - v if phase == MAXED else v


cdef int* greedy_order(Program program, double effort, Pool scratch) except? NULL:
    """The variables in the best order that turns up, or NULL if every one is hopeless."""
    cdef Greedy greedy = Greedy.__new__(Greedy)
    cdef Watch watch = Watch.__new__(Watch)
    cdef int* order = <int*>scratch.take(program.n_variables, sizeof(int))
    cdef double cost
    greedy.pool, greedy.program = new_pool(), program
    if program.n_variables <= MOST_IN_MATRIX:
        greedy.row_words = program.n_variables // 64 + 1
    else:
        greedy.hashed = Memo()
    if program.n_variables < 300 and effort <= QUICK_EFFORT:
        cost = greedy.choose(order, effort, watch)
    else:
        with nogil:
            cost = greedy.choose(order, effort, watch)
    watch.raise_if_stopped()
    return order if cost < HOPELESS else NULL
