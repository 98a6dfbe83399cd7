# A variable's parents among those allowed: add the best while that helps, then drop the useless.
#
# Every step is remembered, in a tree for each variable, so a choice costs a walk down that tree
# (the grow-shrink trees of Andrews and others, 2023).

cdef enum:  # what the user demands of an arc
    ARC_FORBIDDEN = -1
    ARC_FREE = 0
    ARC_REQUIRED = 1


cdef struct Branching:
    int* grown  # the parents added so far, ascending
    int* kept  # those that are left once the useless are dropped
    int* helpful  # the variables that would raise the score as one more parent, the best first
    int grown_count, helpful_count
    int kept_count  # -1 until the family has been shrunk
    double score  # with the kept parents


cdef struct Allowed:
    # The variables that stand before `bound` in an order, with `flipped` put in or taken out.
    const int* places
    Py_ssize_t bound
    int flipped


cdef struct RankedParent:
    double score
    int variable


cdef int better_parent_first(const void* first, const void* second) noexcept nogil:
    cdef const RankedParent* one = <const RankedParent*>first
    cdef const RankedParent* other = <const RankedParent*>second
    if one.score != other.score:
        return -1 if one.score > other.score else 1
    return one.variable - other.variable


cdef int copy_with(int* into, const int* members, int count, int added) noexcept nogil:
    """Copy an ascending list with one more member, and return its length. It may be in place."""
    cdef int i = count
    while i > 0 and members[i - 1] > added:
        into[i] = members[i - 1]
        i -= 1
    into[i] = added
    for i in range(i):
        into[i] = members[i]
    return count + 1


cdef int copy_without(int* into, const int* members, int count, int place) noexcept nogil:
    """Copy a list without the member at that place, and return its length. It may be in place."""
    cdef int i
    for i in range(count - 1):
        into[i] = members[i + (i >= place)]
    return count - 1


@cython.final
cdef class Families:
    """Chooses parents within the constraints, for one search on one thread.

    `demands[child, parent]` is 1 for a required arc, -1 for a forbidden one, and otherwise 0.
    A table may have `most_entries`, and no more rows than the data. Scores that are closer than
    `tie` are equal. A family with bins scores by its table or by a regression, whichever is better.
    `bins` are the further arguments of Regressions, or empty.
    """

    cdef Pool pool
    cdef JointScores joint
    cdef Regressions regressions  # None if no variable is binned
    cdef CodedRows data
    cdef const int8_t* demands
    cdef Py_ssize_t max_parents, most_entries
    cdef double tie
    cdef Memo branchings  # by child and grown parents
    cdef int* parents  # this and the next four are scratch lists
    cdef int* fewer
    cdef int* family
    cdef int* given
    cdef RankedParent* ranked

    def __cinit__(
        self,
        CodedRows data not None,
        double penalty,
        double strength,
        demands,
        Py_ssize_t max_parents,
        Py_ssize_t most_entries,
        double tie,
        tuple bins,
    ):
        cdef Py_ssize_t child, count = data.variables
        require(0 < most_entries <= MOST_CELLS and tie > 0, "most_entries or tie is out of range")
        self.pool, self.data, self.branchings = new_pool(), data, Memo()
        self.demands = <int8_t*>checked_matrix(self.pool, demands, np.int8, count, count)
        for child in range(count):
            require(self.demand(child, child) != ARC_REQUIRED, "a variable is its own parent")
        self.joint = JointScores(data, penalty, strength)
        self.regressions = Regressions(data, *bins) if bins else None
        self.max_parents, self.most_entries, self.tie = max_parents, most_entries, tie
        self.parents = self.pool.integers(count, 0)
        self.fewer = self.pool.integers(count, 0)
        self.family = self.pool.integers(count, 0)
        self.given = self.pool.integers(count + 1, 0)
        self.ranked = <RankedParent*>self.pool.take(count, sizeof(RankedParent))

    def score_of(self, int child, parents):
        """Minus infinity if the table would be too large for its bins."""
        cdef Pool pool = new_pool()
        cdef int count = len(parents), variables = self.data.variables
        require(count < variables, "there are too many parents")
        cdef const int* family = checked_copy(pool, [*parents, child], count + 1, 0, variables)
        if self.regressions is None or self.regressions.fits(family, count, child):
            return self.score(child, family, count)
        return -INFINITY

    cdef inline int8_t demand(self, Py_ssize_t child, Py_ssize_t parent) noexcept nogil:
        return self.demands[child * self.data.variables + parent]

    cdef Branching* best(self, int child, Allowed allowed, uint8_t* hinges) except NULL nogil:
        """The family that the child gets from the allowed variables.

        Unless it is NULL, `hinges` gets a bit for each variable that could change that family by
        joining or leaving those allowed.
        """
        cdef uint64_t key = variable_key(self.data.variables + child)
        cdef Branching* here = <Branching*>self.branchings.find(key)
        cdef Branching* before
        cdef int added
        if here == NULL:
            here = self.branch(key, child, self.list_required(child))
        if hinges != NULL:
            memset(hinges, 0, (self.data.variables + 7) // 8)
        added = first_allowed(here, allowed, hinges)
        while added >= 0:
            key ^= variable_key(added)
            before, here = here, <Branching*>self.branchings.find(key)
            if here == NULL:
                copy_with(self.parents, before.grown, before.grown_count, added)
                here = self.branch(key, child, before.grown_count + 1)
            added = first_allowed(here, allowed, hinges)
        if here.kept_count < 0:
            self.shrink(child, here)
        return here

    cdef int list_required(self, int child) noexcept nogil:
        cdef int parent, count = 0
        for parent in range(self.data.variables):
            if self.demand(child, parent) == ARC_REQUIRED:
                self.parents[count] = parent
                count += 1
        return count

    cdef double score(self, int child, const int* parents, int count) except? -1 nogil:
        return max(self.as_table(child, parents, count), self.as_regression(child, parents, count))

    cdef double as_table(self, int child, const int* parents, int count) except? -1 nogil:
        copy_with(self.family, parents, count, child)
        if self.data.table_size(self.family, count + 1) > MOST_CELLS:
            return 0  # these parents are all required, so every graph has this family
        return self.joint.score(self.family, count + 1) - self.joint.score(parents, count)

    cdef double as_regression(self, int child, const int* parents, int count) except? -1 nogil:
        """By Bayes' rule, a child without bins gains from binned parents what they gain from it."""
        if self.regressions is None or count == 0:
            return -INFINITY
        if self.regressions.lines[child] != NULL:
            return self.as_table(child, parents, 0) + self.regressions.gain(child, parents, count)
        cdef int* given = self.given
        cdef int parent, known = 0
        given[0] = child
        for parent in parents[:count]:
            if self.regressions.lines[parent] == NULL:
                given[known + 1], known = parent, known + 1
        if known == count:
            return -INFINITY
        cdef double score = self.as_table(child, given + 1, known)
        for parent in parents[:count]:
            if self.regressions.lines[parent] != NULL:
                score += self.regressions.gain(parent, given, known + 1)
                score -= self.regressions.gain(parent, given + 1, known)
                given[known + 1], known = parent, known + 1
        return min(score, -self.regressions.penalty * count)

    cdef Branching* branch(self, uint64_t key, int child, int count) except NULL nogil:
        """A new node of the tree, for the first so many of `self.parents`."""
        cdef int i, helpful = self.rank_additions(child, self.parents, count)
        cdef int* lists = self.pool.integers(2 * count + helpful + 1, 0)
        cdef Branching* here = <Branching*>self.branchings.add(key, sizeof(Branching))
        here[0] = Branching(lists, lists + count, lists + 2 * count, count, helpful, -1, 0)
        memcpy(here.grown, self.parents, count * sizeof(int))
        for i in range(helpful):
            here.helpful[i] = self.ranked[i].variable
        return here

    cdef int rank_additions(self, int child, const int* parents, int count) except -1 nogil:
        """Put the variables that would help as one more parent in `ranked`, and count them."""
        cdef RankedParent* ranked = self.ranked
        cdef int i, helpful = 0, candidates = self.list_candidates(child, parents, count)
        if candidates == 0:
            return 0
        memcpy(self.family, parents, count * sizeof(int))
        self.family[count] = child
        cdef const double* with_child = self.joint.extended(self.family, count + 1, True)
        cdef const double* without = self.joint.extended(parents, count, False)
        cdef double score, now = self.score(child, parents, count)
        for i in range(candidates):
            score = with_child[ranked[i].variable] - without[ranked[i].variable]
            if self.regressions is not None:
                copy_with(self.fewer, parents, count, ranked[i].variable)
                if not self.regressions.fits(self.fewer, count + 1, child):
                    continue
                score = max(score, self.as_regression(child, self.fewer, count + 1))
            if score > now + self.tie:
                ranked[helpful] = RankedParent(score, ranked[i].variable)
                helpful += 1
        qsort(ranked, helpful, sizeof(RankedParent), better_parent_first)
        return helpful

    cdef int list_candidates(self, int child, const int* parents, int count) noexcept nogil:
        # Growing one past max_parents lets a later parent replace an earlier one.
        if count > self.max_parents:
            return 0
        # A table may have no more rows than the data. Without that bound, BDeu would go on adding
        # parents to a child that they already determine.
        cdef double most_rows = self.most_entries // self.data.sizes[child]
        cdef double room = min(self.data.total, most_rows) / self.data.table_size(parents, count)
        cdef int variable, passed = 0, candidates = 0
        for variable in range(self.data.variables):
            if passed < count and variable == parents[passed]:
                passed += 1
            elif variable != child and self.data.sizes[variable] <= room:
                self.ranked[candidates].variable = variable
                candidates += self.demand(child, variable) == ARC_FREE
        return candidates

    cdef int shrink(self, int child, Branching* here) except -1 nogil:
        cdef int* kept = here.kept
        cdef int* fewer = self.fewer
        cdef int i, dropped, count = here.grown_count
        cdef double score, best = 0
        memcpy(kept, here.grown, count * sizeof(int))
        here.score = self.score(child, kept, count)
        while True:
            dropped = -1
            for i in range(count):
                if self.demand(child, kept[i]) != ARC_REQUIRED:
                    score = self.score(child, fewer, copy_without(fewer, kept, count, i))
                    if dropped < 0 or score > best:
                        dropped, best = i, score
            if dropped < 0 or (best < here.score - self.tie and count <= self.max_parents):
                here.kept_count = count
                return 0
            count, here.score = copy_without(kept, kept, count, dropped), best


cdef inline int first_allowed(Branching* here, Allowed allowed, uint8_t* hinges) noexcept nogil:
    """The most helpful variable that is allowed, or -1."""
    cdef int i, variable
    for i in range(here.helpful_count):
        variable = here.helpful[i]
        if hinges != NULL:
            hinges[variable >> 3] |= 1 << (variable & 7)
        if (allowed.places[variable] < allowed.bound) != (variable == allowed.flipped):
            return variable
    return -1
