# Solving an influence diagram by backward induction (Zhang, 1998).
#
# From the last decision to the first: collect the utilities below it, find what each option can
# expect of them given what is known, and put the best of that in their place as one new utility.

cdef double WORTH_REFINING = 1e8  # multiplications
cdef int MOST_REPEATS = 50  # how often the utilities of one step may go over the same nodes


class OverBudget(Exception):
    """Its arguments are the bytes needed, and the decision's node or -1."""


@cython.final
@cython.internal
cdef class Induction:
    cdef Diagram diagram
    cdef Graph graph
    cdef BayesBall ball
    cdef Pool pool, scratch  # the second is emptied for each decision
    cdef Utility* utilities  # the diagram's, and then those that stand for decisions
    cdef int n_utilities
    cdef uint8_t* is_collected  # by utility
    cdef Utility** collected  # by the present decision
    cdef int n_collected
    cdef IntList* uses  # by node: the utilities that depend on it
    cdef uint8_t* is_passed  # by node: it lies below a decision that has been solved
    cdef int* stack
    cdef int decision  # the present one, or -1
    cdef double held, max_memory  # bytes
    cdef bint rehearsing  # plan every step, and work none out
    cdef int threads
    cdef object helper  # see `solve`
    cdef bint refining

    cdef int start(self, Diagram diagram, dict findings) except -1:
        cdef int u, most = diagram.n_utilities + diagram.tiers * diagram.n_decisions
        self.diagram, self.graph = diagram, diagram.factors.graph
        self.pool, self.scratch, self.ball = new_pool(), new_pool(), BayesBall.__new__(BayesBall)
        self.ball.start(diagram, findings)
        self.utilities = <Utility*>self.pool.take(most, sizeof(Utility))
        self.is_collected = <uint8_t*>self.pool.zeros(most, 1)
        self.collected = <Utility**>self.pool.take(most, sizeof(Utility*))
        self.uses = <IntList*>self.pool.zeros(self.graph.nodes, sizeof(IntList))
        self.is_passed = <uint8_t*>self.pool.zeros(self.graph.nodes, 1)
        self.stack = <int*>self.pool.take(self.graph.nodes, sizeof(int))
        for u in range(diagram.n_utilities):
            self.add_utility(diagram.utilities[u])
        return 0

    cdef int add_utility(self, Utility utility) except -1:
        cdef int node
        for node in utility.scope[:utility.width]:
            append_int(&self.uses[node], self.n_utilities, self.pool)
        self.utilities[self.n_utilities] = utility
        self.n_utilities += 1
        return 0

    cdef tuple solve_decision(self, int turn):
        """Its node, the conditions that it goes by, and what each option loses against the best."""
        cdef QValues q_values
        self.ball.turn, self.decision = turn, self.diagram.decisions[turn]
        self.collect_below(self.decision)
        self.find_q_values(&q_values)
        known = tuple([q_values.scope[i] for i in range(q_values.width - 1)])
        return self.decision, known, self.choose(&q_values)

    cdef double expected_utility(self) except *:
        """Once every decision is solved, of all the utilities that are left."""
        cdef QValues q_values
        cdef double total = 0
        cdef int u, tier
        self.ball.turn, self.decision, self.n_collected = -1, -1, 0
        for u in range(self.n_utilities):
            self.collect(u)
        self.find_q_values(&q_values)
        if not self.rehearsing:
            for tier in range(self.diagram.tiers):
                total += denoised(q_values.expected[tier][0], q_values.magnitude[tier][0])
        return total

    cdef void collect_below(self, int decision) noexcept:
        cdef const IntList* children = self.ball.children
        cdef int height = 1, node, child, at
        self.n_collected, self.stack[0], self.is_passed[decision] = 0, decision, True
        while height:
            height -= 1
            node = self.stack[height]
            for at in range(self.uses[node].count - 1, -1, -1):
                self.collect(self.uses[node].items[at])
            for child in children[node].items[:children[node].count]:
                if not self.is_passed[child]:
                    self.is_passed[child], self.stack[height] = True, child
                    height += 1

    cdef inline void collect(self, int u) noexcept:
        if not self.is_collected[u]:
            self.is_collected[u], self.collected[self.n_collected] = True, &self.utilities[u]
            self.n_collected += 1

    cdef int find_q_values(self, QValues* q_values) except -1:
        cdef int tier, i
        self.scratch.empty()
        self.ball.gather(self.collected, self.n_collected)
        self.find_conditions(q_values)
        cdef bint one_by_one = not self.would_repeat_work()
        if not self.rehearsing:
            for tier in range(self.diagram.tiers):
                q_values.expected[tier] = <double*>self.scratch.zeros(q_values.entries, 8)
                q_values.magnitude[tier] = <double*>self.scratch.zeros(q_values.entries, 8)
                if not one_by_one:
                    self.expect_at_once(q_values, tier)
        if one_by_one:
            for i in range(self.n_collected):
                self.expect(q_values, self.collected[i])
        return 0

    cdef int find_conditions(self, QValues* q_values) except -1:
        """What is known and requisite, in the order in which it became known."""
        cdef BayesBall ball = self.ball
        cdef int i, node
        for i in range(self.n_collected):
            for node in self.collected[i].scope[:self.collected[i].width]:
                ball.meet(node)
        cdef double entries = 1 if self.decision < 0 else self.graph.sizes[self.decision]
        cdef list ranked = []
        for node in ball.requisite.factors[:ball.requisite.count]:
            if node != self.decision and ball.is_condition(node):
                entries *= self.graph.sizes[node]
                ranked.append(self.rank(node))
        self.check_memory(self.bytes_for(entries) if entries < HOPELESS else INFINITY)
        ranked.sort()
        q_values.entries, q_values.width = <int64_t>entries, len(ranked)
        for i in range(q_values.width):
            q_values.scope[i] = <int64_t>ranked[i] % MOST_NODES
        if self.decision >= 0:
            q_values.scope[q_values.width] = self.decision
            q_values.width += 1
        return 0

    cdef inline int64_t rank(self, int node) noexcept:
        """A decision comes after what it knows, and before what the next one learns."""
        cdef int turn = self.ball.known_from[node]
        return (2 * turn + (self.diagram.decisions[turn] == node)) * MOST_NODES + node

    cdef inline double bytes_for(self, double entries) noexcept:
        """The Q-values, the losses, and at most as much for the new utilities."""
        return 8 * entries * (3 * self.diagram.tiers + 1)

    cdef int check_memory(self, double needed) except -1:
        if not self.held + needed < min(self.max_memory, HOPELESS):
            raise OverBudget(self.held + needed, self.decision)
        return 0

    cdef bint would_repeat_work(self) noexcept:
        """Each utility has its own pass, which is quadratic where many lie along one chain."""
        cdef int64_t allowed = MOST_REPEATS * <int64_t>self.ball.requisite.count
        cdef int i
        if self.n_collected > MOST_REPEATS:
            for i in range(self.n_collected):
                self.ball.gather(&self.collected[i], 1)
                allowed -= self.ball.requisite.count - 1
                if allowed < 0:
                    return True
        return False

    cdef int expect(self, QValues* q_values, Utility* utility) except -1:
        """Add what one utility is expected to give."""
        cdef double certain = 1
        cdef Joint joint = Joint(&certain, IntList(NULL, 0, 0), False)
        cdef Pool scratch = new_pool()
        self.ball.gather(&utility, 1)
        if self.ball.requisite.count:
            _owner = self.find_joint(&joint, utility, self.bytes_for(q_values.entries), scratch)
        if not self.rehearsing:
            add_expectation(q_values, utility, &joint, self.ball)
        return 0

    cdef object find_joint(self, Joint* joint, Utility* utility, double in_use, Pool scratch):
        """Fill in the joint, and return the object that owns it."""
        cdef list findings = []
        cdef Program program = self.ball.plan_joint(utility, findings, &joint.scope, scratch)
        cdef double needed = in_use + program.peak_bytes(False)
        if self.refining and (
            self.held + needed > self.max_memory or program.operations > WORTH_REFINING
        ):
            self.check_memory(in_use + 8 * joint_entries(joint, self.graph))
            return None if self.rehearsing else self.refined(joint)
        self.check_memory(needed)
        if self.rehearsing:
            return None
        cdef Pass made = new_pass(self.diagram.factors, program, 1)
        read_findings(made, findings)
        made.threads = 1 if made.is_brief() else self.threads
        finished_pass(made, False)
        joint.entries, joint.logs = <double*>made.result_entries(), made.logs
        return made

    cdef cnp.ndarray refined(self, Joint* joint):
        """A costly joint goes the way of any query, which simplifies, searches and slices."""
        keep = tuple([node for node in joint.scope.items[:joint.scope.count]])
        entries = <int64_t>joint_entries(joint, self.graph)
        cdef cnp.ndarray logs = checked_floats(np.array(self.helper.log_joint(keep)), entries)
        joint.entries, joint.logs = floats_of(logs), True
        return logs

    cdef int expect_at_once(self, QValues* q_values, int tier) except -1:
        """Hand all the utilities of a tier to Python's buckets, which add as they multiply."""
        cdef Pruned* requisite = &self.ball.requisite
        cdef Utility* utility
        cdef int64_t i
        utilities = []
        for utility in self.collected[:self.n_collected]:
            if utility.tier == tier:
                entries = <int64_t>joint_states(self.graph.sizes, utility.scope, utility.width)
                scope = tuple([utility.scope[at] for at in range(utility.width)])
                utilities.append((scope, copied_floats(utility.values, entries)))
        self.ball.gather(self.collected, self.n_collected)
        nodes = [requisite.factors[i] for i in range(requisite.count)]
        tables = [node for node in nodes if not requisite.notes[<int>node].given]
        keep = tuple([q_values.scope[i] for i in range(q_values.width)])
        expected = checked_floats(self.helper.at_once(tables, utilities, keep), q_values.entries)
        for i in range(q_values.entries):
            q_values.expected[tier][i] = floats_of(expected)[i]
            q_values.magnitude[tier][i] = fabs(floats_of(expected)[i])
        return 0

    cdef cnp.ndarray choose(self, QValues* q_values):
        """The losses. What the best options give takes the place of the collected utilities."""
        cdef int options = self.graph.sizes[self.decision], tiers = self.diagram.tiers, tier
        cdef int64_t rows = q_values.entries // options, row, first, best, entry
        cdef double* values[MOST_TIERS]
        self.held += 8.0 * (q_values.entries + tiers * rows)
        for tier in range(tiers):
            values[tier] = self.new_utility(q_values, rows, tier)
        if self.rehearsing:
            return None
        cdef cnp.ndarray losses = new_floats(q_values.entries)
        for row in range(rows):
            best = first = row * options
            for entry in range(first + 1, first + options):
                if advantage(q_values, tiers, entry, best) > 0:
                    best = entry
            for entry in range(first, first + options):
                floats_of(losses)[entry] = max(0, advantage(q_values, tiers, best, entry))
            for tier in range(tiers):
                values[tier][row] = denoised(
                    q_values.expected[tier][best], q_values.magnitude[tier][best]
                )
        return losses

    cdef double* new_utility(self, QValues* q_values, int64_t rows, int tier) except NULL:
        """Room for its values. Nothing depends on it if the tier had no utility to collect."""
        cdef int width = q_values.width - 1, i
        cdef double* values = <double*>self.pool.take(0 if self.rehearsing else rows, 8)
        cdef int* scope = <int*>self.pool.copy(q_values.scope, width, sizeof(int))
        for i in range(self.n_collected):
            if self.collected[i].tier == tier:
                self.add_utility(Utility(width, scope, values, tier))
                break
        return values


def solve(
    Diagram diagram not None, findings, helper, double max_memory, *, int threads, bint refining,
    bint rehearsing,
):
    """The greatest expected utility, and the open decisions from the last to the first.

    Each comes with the nodes that it goes by and, flat over those and itself, how much each option
    loses against the best. The findings are possible, and depend on no open decision.

    `helper` does the steps that are large: see `Solution` in bayesnet/inference/decisions/. It is
    asked for a joint only when `refining`. A rehearsal checks each step's memory, and no more.
    """
    cdef Induction induction = Induction.__new__(Induction)
    cdef int turn
    induction.start(diagram, dict(findings))
    induction.helper, induction.max_memory, induction.threads = helper, max_memory, threads
    induction.refining, induction.rehearsing = refining, rehearsing
    policies = []
    for turn in range(diagram.n_decisions - 1, -1, -1):
        PyErr_CheckSignals()
        if induction.ball.states[diagram.decisions[turn]] < 0:
            policies.append(induction.solve_decision(turn))
    return induction.expected_utility(), policies
