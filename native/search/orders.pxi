# Searching over orders of the variables, in which each takes its parents from those before it.
#
# Moving one variable turns, adds and removes many arcs at once, which gets past the points where
# changing one arc at a time sticks (the best order score search of Andrews and others, 2023).
# Turning an arc moves the child's ancestors along with it (the tuck of Lam and others, 2022).


@cython.final
cdef class OrderSearch:
    """An order of the variables, with required parents first, and the family that it gives each."""

    cdef Pool pool
    cdef Families families
    cdef int count
    cdef int* variables  # by place
    cdef int* places  # by variable
    cdef double* scores  # by variable, of its family
    cdef double* gains  # by place, if the moving variable went there
    cdef int* origins  # by place, where the variable that a turn put there came from
    cdef uint8_t* is_carried  # by variable, in a turn
    cdef uint8_t* hinges  # a row for each variable, as Families.best gives it, and one for trials
    cdef Py_ssize_t hinge_bytes  # in a row

    def __cinit__(self, Families families not None, order):
        cdef int place, count = families.data.variables
        self.pool, self.families, self.count = new_pool(), families, count
        self.variables = checked_copy(self.pool, order, count, 0, count)
        self.places = self.pool.integers(count, -1)
        for place in range(count):
            require(self.places[self.variables[place]] < 0, "an order holds each variable once")
            self.places[self.variables[place]] = place
        self.scores = <double*>self.pool.zeros(count, sizeof(double))
        self.gains = <double*>self.pool.zeros(count, sizeof(double))
        self.origins = self.pool.integers(count, 0)
        self.is_carried = <uint8_t*>self.pool.zeros(count, 1)
        self.hinge_bytes = (count + 7) // 8
        self.hinges = <uint8_t*>self.pool.zeros(count + 1, self.hinge_bytes)
        with nogil:
            for place in range(count):
                self.choose(self.variables[place])

    @property
    def order(self):
        return [variable for variable in self.variables[:self.count]]

    @property
    def family_scores(self):
        return copied_floats(self.scores, self.count)

    def parents(self):
        """Each variable's parents, ascending."""
        cdef Branching* family
        cdef int child
        graph = []
        for child in range(self.count):
            family = self.family_of(child)
            graph.append(tuple([parent for parent in family.kept[:family.kept_count]]))
        return graph

    def move(self, variables, shares, double slack):
        """Move each of these variables to its best place, and return what the score has gained.

        A variable slides on until the score has fallen by `slack`. Its share, from 0 to 1, picks
        among places that are equally good.
        """
        cdef Pool pool = new_pool()
        cdef Py_ssize_t i, count = len(variables)
        cdef const int* moving = checked_copy(pool, variables, count, 0, self.count)
        cdef const double* picks = <double*>checked_matrix(pool, [shares], np.float64, 1, count)
        cdef double gained = 0
        with nogil:
            for i in range(count):
                gained += self.move_to_best_place(moving[i], picks[i], slack)
        return gained

    def turn(self, variables, allowances):
        """Try turning each arc into these variables, and return what the score has gained.

        A turn stands unless it loses more than the variable's allowance.
        """
        cdef Pool pool = new_pool()
        cdef Py_ssize_t i, parent, count = len(variables)
        cdef const int* children = checked_copy(pool, variables, count, 0, self.count)
        cdef const double* most = <double*>checked_matrix(pool, [allowances], np.float64, 1, count)
        cdef Branching* family
        cdef double gained = 0
        with nogil:
            for i in range(count):
                family = self.family_of(children[i])
                for parent in family.kept[:family.kept_count]:
                    gained += self.try_turning(parent, children[i], most[i])
        return gained

    cdef inline Branching* family_of(self, int child) except NULL nogil:
        return self.families.best(child, Allowed(self.places, self.places[child], -1), NULL)

    cdef inline uint8_t* hinges_of(self, int row) noexcept nogil:
        return self.hinges + row * self.hinge_bytes

    cdef inline bint hinges_on(self, int row, int variable) noexcept nogil:
        return self.hinges_of(row)[variable >> 3] >> (variable & 7) & 1

    cdef int choose(self, int child) except -1 nogil:
        cdef Allowed allowed = Allowed(self.places, self.places[child], -1)
        self.scores[child] = self.families.best(child, allowed, self.hinges_of(child)).score
        return 0

    cdef double move_to_best_place(self, int variable, double share, double slack) except -1 nogil:
        cdef int place, ties = 0, chosen = self.places[variable]
        cdef int first = self.slide(variable, -1, slack), last = self.slide(variable, 1, slack)
        cdef double top = 0
        self.gains[chosen] = 0
        for place in range(first, last + 1):
            top = max(top, self.gains[place])
        # A move that gains nothing turns arcs into an equivalent graph, which may lead on.
        for place in range(first, last + 1):
            ties += self.gains[place] > top - self.families.tie
        share *= ties
        for place in range(first, last + 1):
            if self.gains[place] > top - self.families.tie and share >= 0:
                chosen, share = place, share - 1
        self.put(variable, chosen)
        return top

    cdef int slide(self, int variable, int step, double slack) except -1 nogil:
        """Fill `gains` as the variable slides one way, and return the last place reached."""
        cdef int passed, place = self.places[variable]
        cdef double gain = 0, before, own = self.scores[variable]
        cdef Allowed allowed
        cdef uint8_t* own_hinges = self.hinges_of(self.count)
        memcpy(own_hinges, self.hinges_of(variable), self.hinge_bytes)
        while 0 <= place + step < self.count and gain >= -slack:
            passed = self.variables[place + step]
            if ARC_REQUIRED in (
                self.families.demand(passed, variable), self.families.demand(variable, passed)
            ):
                break
            place += step
            if self.hinges_on(passed, variable):
                allowed = Allowed(self.places, place, variable)
                gain += self.families.best(passed, allowed, NULL).score - self.scores[passed]
            if self.hinges_on(self.count, passed):
                allowed = Allowed(self.places, place + (step > 0), -1)
                before, own = own, self.families.best(variable, allowed, own_hinges).score
                gain += own - before
            self.gains[place] = gain
        return place

    cdef double try_turning(self, int parent, int child, double allowance) except? -1 nogil:
        """Put the child before the parent, with those of its ancestors that stand between them."""
        cdef int place, first = self.places[parent], last = self.places[child], free = first
        if last < first or not self.mark_ancestors(parent, child):
            return 0
        cdef double gain = -self.score_between(first, last)
        for place in range(first + 1, last + 1):
            if self.is_carried[self.variables[place]]:
                self.put(self.variables[place], free)
                self.origins[free], free = place, free + 1
        gain += self.score_between(first, last)
        if gain > -allowance - self.families.tie:
            return gain
        for place in range(free - 1, first - 1, -1):
            self.put(self.variables[place], self.origins[place])
        return 0

    cdef bint mark_ancestors(self, int parent, int child) except -1 nogil:
        """Set `is_carried` back to the parent's place. False if one of them requires it."""
        cdef int place, above, variable
        cdef Branching* family
        memset(self.is_carried, 0, self.count)
        self.is_carried[child] = True
        for place in range(self.places[child], self.places[parent], -1):
            variable = self.variables[place]
            if self.is_carried[variable]:
                if self.families.demand(variable, parent) == ARC_REQUIRED:
                    return False
                family = self.family_of(variable)
                for above in family.kept[:family.kept_count]:
                    self.is_carried[above] = True
        return True

    cdef double score_between(self, int first, int last) noexcept nogil:
        cdef double total = 0
        cdef int variable
        for variable in self.variables[first:last + 1]:
            total += self.scores[variable]
        return total

    cdef int put(self, int variable, int target) except -1 nogil:
        """Move the variable, and choose again for it and for those passed that hinge on it."""
        cdef int start = self.places[variable], place = start, step = 1 if target > start else -1
        while place != target:
            self.variables[place] = self.variables[place + step]
            self.places[self.variables[place]] = place
            place += step
        self.variables[target], self.places[variable] = variable, target
        for place in range(min(start, target), max(start, target) + 1):
            if place == target or self.hinges_on(self.variables[place], variable):
                self.choose(self.variables[place])
        return 0
