# Improving a tree of products by simulated annealing, and choosing variables to slice.
#
# A move re-solves a subtree of three parts: (a × b) × c becomes (a × c) × b. It is judged by the
# ratio of the two steps' costs after and before, so steps of every size improve together
# (Kalachev, Panteleev and Yung, 2021). Scopes are sets of bits, and each word of such a set holds
# variables with the same number of states, so that a size takes one count of bits per word.

cdef double ENTRY_COST = 12  # writing an entry and reading it back, in multiplications


cdef struct Branch:
    int left, right  # -1 for a leaf
    double entries  # log2 of the size of its scope
    double work  # log2 of the size of its operands' scopes together


cdef inline int bits_in(uint64_t word) noexcept nogil:
    word -= (word >> 1) & 0x5555555555555555ULL
    word = (word & 0x3333333333333333ULL) + ((word >> 2) & 0x3333333333333333ULL)
    return (((word + (word >> 4)) & 0x0F0F0F0F0F0F0F0FULL) * 0x0101010101010101ULL) >> 56


@cython.final
cdef class Tree:
    """The products of a feasible program, for one thread to rearrange. Leaves keep their numbers.

    Each of the `tallies` is a node that stands for the running count of a gate's inputs. A product
    that keeps one from both its operands must add two counts, which takes one more axis.
    """

    cdef Program program
    cdef Pool pool
    cdef int n_leaves, n_branches, root, words
    cdef Branch* branches
    cdef Branch* best
    cdef uint64_t* scopes  # by branch
    cdef uint64_t* tallies
    cdef double* bits  # by word: log2 of its variables' numbers of states
    cdef int* place  # by variable: its position in a set
    cdef int* sequence  # the branches, each before its operands
    cdef int* is_sliced  # by variable
    cdef uint64_t seed
    cdef readonly double sweep_cost  # what one sweep of annealing takes, in multiplications

    def __cinit__(self, Program program not None, tallies=()):
        require(program.feasible and not program.is_sliced(), "a tree needs a whole program")
        self.program, self.pool, self.n_leaves = program, new_pool(), program.n_leaves
        self.is_sliced = self.pool.integers(program.n_variables, False)
        self.place_variables()
        cdef size_t most = 2 * program.n_leaves
        self.branches = <Branch*>self.pool.zeros(most, sizeof(Branch))
        self.best = <Branch*>self.pool.take(most, sizeof(Branch))
        self.sequence = <int*>self.pool.take(most, sizeof(int))
        self.scopes = <uint64_t*>self.pool.take(most * self.words, sizeof(uint64_t))
        self.tallies = <uint64_t*>self.pool.zeros(self.words, sizeof(uint64_t))
        for v in range(program.n_variables):
            if program.variables[v].node in tallies:
                self.add(self.tallies, v)
        self.copy_products()
        self.measure()
        self.sweep_cost = (self.n_branches - self.n_leaves) * (400 + 50 * self.words)

    cdef void place_variables(self):
        cdef dict next_place = {}  # by number of states
        cdef int v, states, at
        self.place = <int*>self.pool.take(self.program.n_variables, sizeof(int))
        self.bits = <double*>self.pool.take(self.program.n_variables, sizeof(double))
        for v in range(self.program.n_variables):
            states = self.program.variables[v].states
            at = next_place.get(states, 0)
            if at % 64 == 0:
                at, self.bits[self.words] = 64 * self.words, log2(states)
                self.words += 1
            self.place[v], next_place[states] = at, at + 1

    cdef void copy_products(self):
        """A product with the unit has no branch of its own."""
        cdef int* branch_of = <int*>self.pool.take(self.program.n_factors, sizeof(int))
        cdef int f, left, right
        self.n_branches = self.n_leaves
        for f in range(self.n_leaves):
            branch_of[f], self.branches[f].left, self.branches[f].right = f, -1, -1
        for f in range(self.n_leaves, self.program.n_factors):
            left = branch_of[self.program.factors[f].of.product.left]
            right = branch_of[self.program.factors[f].of.product.right]
            branch_of[f] = self.n_branches if left and right else left + right
            if left and right:
                self.branches[self.n_branches] = Branch(left, right, 0, 0)
                self.n_branches += 1
        self.root = branch_of[self.program.n_factors - 1]

    cdef inline uint64_t* scope(self, int branch) noexcept nogil:
        return self.scopes + <size_t>branch * self.words

    cdef inline bint has(self, const uint64_t* scope, int v) noexcept nogil:
        return scope[self.place[v] >> 6] >> (self.place[v] & 63) & 1

    cdef inline void add(self, uint64_t* scope, int v) noexcept nogil:
        if not self.is_sliced[v]:
            scope[self.place[v] >> 6] |= 1ULL << (self.place[v] & 63)

    cdef inline double work_in(
        self, int w, uint64_t one, uint64_t other, uint64_t kept
    ) noexcept nogil:
        """One word's part of log2 of the multiplications in a product."""
        cdef uint64_t added = one & other & kept & self.tallies[w]
        return (bits_in(one | other) + (bits_in(added) if added else 0)) * self.bits[w]

    cdef int list_branches(self) noexcept nogil:
        """Fill `sequence`, depth first. Its far end serves as the stack. Returns the count."""
        cdef int count = 0, top = self.n_branches - 1, b
        self.sequence[top] = self.root
        while top < self.n_branches:
            b = self.sequence[count] = self.sequence[top]
            count, top = count + 1, top + 1
            if self.branches[b].left >= 0:
                top -= 2
                self.sequence[top + 1] = self.branches[b].left
                self.sequence[top] = self.branches[b].right
        return count

    cdef void measure(self) noexcept nogil:
        """Work out every scope and size from the leaves."""
        cdef int count = self.list_branches(), i, w, b
        cdef Branch* branch
        memset(self.scopes, 0, <size_t>self.n_branches * self.words * sizeof(uint64_t))
        for i in range(count - 1, -1, -1):  # first, all that lies below each branch
            b, branch = self.sequence[i], &self.branches[self.sequence[i]]
            if branch.left < 0:
                for w in range(self.program.factors[b].width):
                    self.add(self.scope(b), self.program.factors[b].axes[w].variable)
            else:
                for w in range(self.words):
                    self.scope(b)[w] = self.scope(branch.left)[w] | self.scope(branch.right)[w]
        if count > 1:
            memset(self.scope(self.root), 0, self.words * sizeof(uint64_t))
            for i in range(self.program.n_targets):
                self.add(self.scope(self.root), self.program.targets[i])
        for b in self.sequence[:count]:
            self.measure_branch(b)

    cdef inline void measure_branch(self, int b) noexcept nogil:
        """Its scope is final. An operand that is a product keeps what is needed above or beside."""
        cdef Branch* branch = &self.branches[b]
        cdef uint64_t* scope = self.scope(b)
        cdef uint64_t* left = self.scope(max(branch.left, 0))  # for a leaf, the unit's
        cdef uint64_t* right = self.scope(max(branch.right, 0))
        cdef int w
        branch.entries = branch.work = 0
        for w in range(self.words):
            branch.entries += bits_in(scope[w]) * self.bits[w]
            if branch.left >= self.n_leaves:
                left[w] &= scope[w] | right[w]
            if branch.right >= self.n_leaves:
                right[w] &= scope[w] | left[w]
            branch.work += self.work_in(w, left[w], right[w], scope[w])

    cdef double total_cost(self, double most_bits) noexcept nogil:
        """A product of more than `most_bits` would have to be sliced, which repeats some work."""
        cdef double cost = 0, widest = most_bits
        cdef int b
        for b in range(self.n_leaves, self.n_branches):
            cost += exp2(self.branches[b].work) + ENTRY_COST * exp2(self.branches[b].entries)
            widest = max(widest, self.branches[b].entries)
        return cost * exp2((widest - most_bits) / 2) if widest > most_bits else cost

    @property
    def cost(self):
        """Of one slice, in multiplications, with the cost of memory counted in."""
        return self.total_cost(INFINITY)

    def anneal(self, int sweeps, double first_coldness, double last_coldness, double most_entries):
        """Offer each product `sweeps` moves, and keep the best tree that is met on the way."""
        cdef Watch watch = Watch()
        cdef double most_bits = log2(min(max(most_entries, 2.0), 1e300)), cost, coldness
        cdef double least = self.total_cost(most_bits)
        cdef size_t size = self.n_branches * sizeof(Branch)
        cdef int sweep, b
        with nogil:
            memcpy(self.best, self.branches, size)
            for sweep in range(sweeps):
                coldness = first_coldness + (last_coldness - first_coldness) * sweep / sweeps
                for b in range(self.n_leaves, self.n_branches):
                    self.try_move(b, coldness, most_bits)
                if sweep % 4 == 3 and (cost := self.total_cost(most_bits)) < least:
                    least = cost
                    memcpy(self.best, self.branches, size)
                if watch.spend(500.0 * self.n_branches):
                    break
            memcpy(self.branches, self.best, size)
            self.measure()
        watch.raise_if_stopped()

    cdef inline void try_move(self, int top, double coldness, double most_bits) noexcept nogil:
        cdef Branch* upper = &self.branches[top]
        cdef uint32_t random = next_random(&self.seed)
        cdef int inner = upper.left, c = upper.right, w
        if self.branches[inner].left < 0 or (random & 1 and self.branches[c].left >= 0):
            inner, c = c, inner
        cdef Branch* lower = &self.branches[inner]
        cdef int a = lower.left if random & 2 else lower.right, b = lower.left + lower.right - a
        if a < 0:
            return
        cdef double entries = 0, lower_work = 0, upper_work = 0
        cdef uint64_t* in_a = self.scope(a)
        cdef uint64_t* in_b = self.scope(b)
        cdef uint64_t* in_c = self.scope(c)
        cdef uint64_t* in_top = self.scope(top)
        cdef uint64_t kept
        for w in range(self.words):
            if in_a[w] | in_b[w] | in_c[w]:  # in a large tree, few words hold anything
                kept = (in_a[w] | in_c[w]) & (in_b[w] | in_top[w])
                entries += bits_in(kept) * self.bits[w]
                lower_work += self.work_in(w, in_a[w], in_c[w], kept)
                upper_work += self.work_in(w, kept, in_b[w], in_top[w])
        cdef double before = exp2(lower.work) + exp2(upper.work) + ENTRY_COST * exp2(lower.entries)
        cdef double after = exp2(lower_work) + exp2(upper_work) + ENTRY_COST * exp2(entries)
        cdef double overflow = max(entries, most_bits) - max(lower.entries, most_bits)
        cdef double loss = log2(after / before) + overflow
        if loss <= 0 or (random >> 2) < exp(-coldness * loss) * 2.0 ** 30:
            lower[0] = Branch(a, c, entries, lower_work)
            upper[0] = Branch(inner, b, upper.entries, upper_work)
            for w in range(self.words):
                self.scope(inner)[w] = (in_a[w] | in_c[w]) & (in_b[w] | in_top[w])

    def slice_one(self, bint only_maxed):
        """Fix the variable that takes most from the large factors and repeats the least work.

        Returns whether there was one that may be fixed.
        """
        cdef const Variable* variables = self.program.variables
        cdef int v, best = -1
        cdef double worth, most = 0
        for v in range(self.program.n_variables):
            if variables[v].may_slice and (variables[v].phase == MAXED or not only_maxed):
                if (worth := self.worth_of_slicing(v)) > most:
                    best, most = v, worth
        if best >= 0:
            self.is_sliced[best] = True
            self.measure()
        return best >= 0

    cdef double worth_of_slicing(self, int v) noexcept:
        """0 if it is sliced already, since no scope has it then."""
        cdef double states = self.program.variables[v].states
        cdef double memory = 0, saved = 0, work = 0, repeated = 0, amount
        cdef Branch* branch
        cdef int b
        for b in range(1, self.n_branches):
            branch = &self.branches[b]
            amount = exp2(2 * branch.entries)  # squared, so that the largest factors count most
            memory += amount
            saved += amount * self.has(self.scope(b), v)
            if branch.left >= 0:
                amount = exp2(branch.work) + ENTRY_COST * exp2(branch.entries)
                work += amount
                if not self.has(self.scope(branch.left), v):
                    repeated += amount * (not self.has(self.scope(branch.right), v))
        cdef double slowdown = log1p((states - 1) * repeated / max(work, 1.0))
        return saved / memory * log(states) / (0.02 + slowdown)

    def recipe(self):
        """The nodes in an order of elimination, the pairs of factors to multiply, and the slices.

        The product of the i-th pair has the number of the leaves plus i.
        """
        cdef int* number = <int*>self.pool.take(self.n_branches, sizeof(int))
        cdef list pairs = [], order = []
        cdef const Variable* variables = self.program.variables
        cdef int count = self.program.n_variables, i, b, v, w, left, right
        cdef dict variable_at_place = {self.place[v]: v for v in range(count)}
        cdef uint64_t dropped
        for i in range(self.list_branches() - 1, -1, -1):
            b = self.sequence[i]
            left, right = self.branches[b].left, self.branches[b].right
            number[b] = b if left < 0 else self.n_leaves + len(pairs)
            if left < 0:
                continue
            pairs.append((number[left], number[right]))
            for w in range(self.words):
                dropped = (self.scope(left)[w] | self.scope(right)[w]) & ~self.scope(b)[w]
                while dropped:
                    order.append(variable_at_place[64 * w + bits_in((dropped - 1) & ~dropped)])
                    dropped &= dropped - 1
        seen = set(order)
        order += [v for v in range(count) if v not in seen and not self.is_sliced[v]]
        sliced = {variables[v].node: variables[v].states for v in range(count) if self.is_sliced[v]}
        return self.program.nodes_of(order), pairs, sliced
