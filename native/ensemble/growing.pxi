# Choosing a member's parents and counting its tables, one feature and one parent at a time.
#
# The table with one parent more is smoothed toward the table so far. Beside each entry goes what it
# would be without one of its own rows. On the *searched* rows, that leave-one-out estimate chooses
# the parent and the smoothing. It gives each of the other rows a likelihood as if it were new.

cdef enum:
    CANDIDATE_PARENTS = 8  # drawn at random for each place, which keeps the members different

# Smoothing is the number of rows that the table so far counts for.
cdef double SEARCH_SMOOTHING = 8, FIRST_SMOOTHING = 4, LEAST_SMOOTHING = 1, MOST_SMOOTHING = 1024


cdef struct Estimate:
    double* entries
    double* left_out  # each entry without one of the rows that it counts


cdef struct Grower:
    Member* member
    const int* labels  # each row's class
    const double* weights
    const int* rows  # the searched ones, and then the others
    int searched
    int cell_limit  # no parent is added that takes a table past this
    uint64_t seed
    int* configurations  # by row: of the parents so far, or -1 if it has left this table
    double* counts
    double* totals  # by class: the rows in one configuration
    Estimate so_far
    Estimate finer
    double* products  # by row and class: left-out entries that are not yet in the logs
    int* earlier  # the finished features that have more than one state, in any order
    int earlier_count
    int* linked  # the features that could be the next parent
    int* last_arc  # by feature: its latest arc out, as child * MEMBER_PARENTS + slot, or -1
    int* previous_arc  # by arc: the one before it out of the same feature, or -1


cdef void add_counts(Grower* grower, int feature, int parent, int start, int stop) noexcept nogil:
    """Count the feature's table with one more parent or, for -1, with the class alone."""
    cdef Member* member = grower.member
    cdef const int* own = codes_of(member, feature)
    cdef const int* added = grower.configurations
    if parent >= 0:
        added = codes_of(member, parent)
    cdef int states = member.tables[feature].states, classes = member.classes, row
    cdef int branches = 1 if parent < 0 else member.tables[parent].states
    cdef int64_t cell
    for row in grower.rows[start:stop]:
        if (grower.configurations[row] | added[row]) >= 0:
            cell = (grower.configurations[row] * branches + added[row]) * states + own[row]
            grower.counts[cell * classes + grower.labels[row]] += grower.weights[row]


cdef void count_searched(Grower* grower, int feature, int parent) noexcept nogil:
    cdef Member* member = grower.member
    cdef int64_t cells = member.tables[feature].cells
    cells *= 1 if parent < 0 else member.tables[parent].states
    memset(grower.counts, 0, cells * member.classes * sizeof(double))
    add_counts(grower, feature, parent, 0, grower.searched)


cdef inline bint total_counts(Grower* grower, const double* counts, int states) noexcept nogil:
    """Set the totals of one configuration. False if it has no rows."""
    cdef int state, k, classes = grower.member.classes
    cdef double total, rows = 0
    for k in range(classes):
        total = 0
        for state in range(states):
            total += counts[state * classes + k]
        grower.totals[k] = total
        rows += total
    return rows > 0


cdef inline double without_one(
    double count, double total, double coarser, double smoothing
) noexcept nogil:
    cdef double own = min(count, 1.0)
    return (count - own + smoothing * coarser) / (total - own + smoothing)


cdef double left_out_gain(
    Grower* grower, MemberTable* table, int branches, double smoothing
) noexcept nogil:
    """How much the counted table raises the leave-one-out log likelihood over the table so far."""
    cdef int classes = grower.member.classes, configuration, state, k
    cdef int width = table.states * classes
    cdef double gain = 0, singles = 1, count, before, ratio
    cdef double* counts
    cdef double* coarser
    for configuration in range(table.cells // table.states * branches):
        counts = line_of(grower.counts, configuration, width)
        coarser = line_of(grower.so_far.left_out, configuration // branches, width)
        total_counts(grower, counts, table.states)
        for k in range(classes):
            if grower.totals[k] > 0:
                for state in range(table.states):
                    count, before = counts[state * classes + k], coarser[state * classes + k]
                    if count == 1:  # the commonest case needs no logarithm of its own
                        singles *= smoothing / (grower.totals[k] - 1 + smoothing)
                        if singles < 1e-100:
                            gain, singles = gain + log(singles), 1
                    elif count > 0:
                        ratio = without_one(count, grower.totals[k], before, smoothing) / before
                        gain += count * log(ratio)
    return gain + log(singles)


cdef double best_smoothing(Grower* grower, MemberTable* table, int branches) noexcept nogil:
    """Climb by factors of 4, upward or else downward, for as long as the gain rises."""
    cdef double smoothing = FIRST_SMOOTHING, factor = 4, gain
    cdef double best = left_out_gain(grower, table, branches, smoothing)
    while LEAST_SMOOTHING <= smoothing * factor <= MOST_SMOOTHING:
        gain = left_out_gain(grower, table, branches, smoothing * factor)
        if gain > best + 1e-9:
            best, smoothing = gain, smoothing * factor
        elif smoothing == FIRST_SMOOTHING and factor > 1:
            factor = 1 / factor
        else:
            break
    return smoothing


cdef void refine_estimate(
    Grower* grower, MemberTable* table, int branches, double smoothing
) noexcept nogil:
    """Make the counted table, smoothed, the table so far."""
    cdef double count, total
    cdef int classes = grower.member.classes, configuration, k
    cdef int64_t width = table.states * classes, fine, coarse
    for configuration in range(table.cells // table.states * branches):
        fine, coarse = configuration * width, configuration // branches * width
        if not total_counts(grower, grower.counts + fine, table.states):
            memcpy(
                grower.finer.entries + fine, grower.so_far.entries + coarse, width * sizeof(double)
            )
            continue  # no row will look at `left_out` here
        for _ in range(table.states):
            for k in range(classes):
                count, total = grower.counts[fine], grower.totals[k]
                grower.finer.entries[fine] = max(
                    (count + smoothing * grower.so_far.entries[coarse]) / (total + smoothing),
                    LEAST_ENTRY,
                )
                if count > 0:
                    grower.finer.left_out[fine] = max(
                        without_one(count, total, grower.so_far.left_out[coarse], smoothing),
                        LEAST_ENTRY,
                    )
                fine, coarse = fine + 1, coarse + 1
    grower.so_far, grower.finer = grower.finer, grower.so_far


cdef void add_to_estimate(Grower* grower, int feature, int parent) noexcept nogil:
    """Give the table so far one more parent or, for -1, the class."""
    cdef MemberTable* table = &grower.member.tables[feature]
    cdef int branches = 1 if parent < 0 else grower.member.tables[parent].states
    count_searched(grower, feature, parent)
    cdef double smoothing = best_smoothing(grower, table, branches)
    add_counts(grower, feature, parent, grower.searched, grower.member.rows)
    refine_estimate(grower, table, branches, smoothing)


cdef void start_estimate(Grower* grower, int feature) noexcept nogil:
    """The table given the class alone, smoothed toward the feature's own distribution."""
    cdef MemberTable* table = &grower.member.tables[feature]
    cdef const int* own = codes_of(grower.member, feature)
    cdef int classes = grower.member.classes, row, state, k
    cdef double total = table.states, count
    for row in range(grower.member.rows):
        grower.configurations[row] = -1 if own[row] < 0 else 0
    count_searched(grower, feature, -1)
    add_counts(grower, feature, -1, grower.searched, grower.member.rows)
    total_counts(grower, grower.counts, table.states)
    for k in range(classes):
        total += grower.totals[k]
    for state in range(table.states):
        count = 1
        for k in range(classes):
            count += line_of(grower.counts, state, classes)[k]
        fill(line_of(grower.so_far.entries, state, classes), classes, count / total)
        fill(line_of(grower.so_far.left_out, state, classes), classes, count / total)
    add_to_estimate(grower, feature, -1)


cdef int list_linked(Grower* grower, MemberTable* table) noexcept nogil:
    """List the features that are linked to all the table's parents, and say how many they are."""
    cdef MemberTable* first = &grower.member.tables[table.parents[0]]
    cdef int slot, count = 0, arc = grower.last_arc[table.parents[0]]
    for slot in range(first.parent_count):
        grower.linked[count] = first.parents[slot]
        count += joins_parents(grower.member, table, first.parents[slot])
    while arc >= 0:
        grower.linked[count] = arc // MEMBER_PARENTS
        count += joins_parents(grower.member, table, arc // MEMBER_PARENTS)
        arc = grower.previous_arc[arc]
    return count


cdef int best_parent(Grower* grower, int feature) noexcept nogil:
    """The best of a few random candidates, or -1 if none fits.

    It need not gain anything: it may yet matter together with the next, and smoothing mutes it.
    """
    cdef Member* member = grower.member
    cdef MemberTable* table = &member.tables[feature]
    cdef int* candidates = grower.linked if table.parent_count else grower.earlier
    cdef int count = list_linked(grower, table) if table.parent_count else grower.earlier_count
    cdef int turn, drawn, branches, best = -1
    cdef double gain, best_gain = -INFINITY
    for turn in range(min(count, CANDIDATE_PARENTS)):
        drawn = turn + next_random(&grower.seed) % (count - turn)
        candidates[turn], candidates[drawn] = candidates[drawn], candidates[turn]
        branches = member.tables[candidates[turn]].states
        if branches > grower.cell_limit // table.cells:
            continue
        if best < 0 and turn + 1 == min(count, CANDIDATE_PARENTS):
            return candidates[turn]  # it has no rival
        count_searched(grower, feature, candidates[turn])
        gain = left_out_gain(grower, table, branches, SEARCH_SMOOTHING)
        if gain > best_gain + 1e-9:
            best, best_gain = candidates[turn], gain
    return best


cdef void score_leavers(Grower* grower, int feature, int parent) noexcept nogil:
    """Score by the table so far the rows in which the next parent is empty or, for -1, all."""
    cdef Member* member = grower.member
    cdef const int* own = codes_of(member, feature)
    cdef int row, k, cell, label, classes = member.classes
    cdef double* product
    cdef double* entries
    cdef double of_label
    for row in range(member.rows):
        if grower.configurations[row] >= 0 and (parent < 0 or codes_of(member, parent)[row] < 0):
            cell = grower.configurations[row] * member.tables[feature].states + own[row]
            product, label = line_of(grower.products, row, classes), grower.labels[row]
            entries = line_of(grower.so_far.entries, cell, classes)
            of_label = product[label] * line_of(grower.so_far.left_out, cell, classes)[label]
            for k in range(classes):
                product[k] *= entries[k]
            product[label] = of_label


cdef int grow_table(Grower* grower, int feature, Pool pool) except -1 nogil:
    cdef Member* member = grower.member
    cdef MemberTable* table = &member.tables[feature]
    cdef int parent, slot, arc
    start_estimate(grower, feature)
    while table.states > 1 and table.parent_count < MEMBER_PARENTS:
        parent = best_parent(grower, feature)
        if parent < 0:
            break
        score_leavers(grower, feature, parent)
        add_to_estimate(grower, feature, parent)
        add_feature_axis(member, grower.configurations, parent)
        add_member_parent(member, table, parent)
    score_leavers(grower, feature, -1)

    cdef size_t count = <size_t>table.cells * member.classes
    table.entries = <double*>pool.copy(grower.so_far.entries, count, sizeof(double))
    for slot in range(table.parent_count):
        arc, parent = feature * MEMBER_PARENTS + slot, table.parents[slot]
        grower.previous_arc[arc], grower.last_arc[parent] = grower.last_arc[parent], arc
    grower.earlier[grower.earlier_count] = feature
    grower.earlier_count += table.states > 1
    return 0


cdef int start_grower(Grower* grower, Member* member, Pool pool) except -1 nogil:
    cdef size_t entries = <size_t>max(grower.cell_limit, member.most_cells) * member.classes
    grower.member, grower.earlier_count = member, 0
    grower.configurations = <int*>pool.take(member.rows, sizeof(int))
    grower.counts = <double*>pool.take(entries, sizeof(double))
    grower.totals = <double*>pool.take(member.classes, sizeof(double))
    grower.so_far.entries = <double*>pool.take(entries, sizeof(double))
    grower.so_far.left_out = <double*>pool.take(entries, sizeof(double))
    grower.finer.entries = <double*>pool.take(entries, sizeof(double))
    grower.finer.left_out = <double*>pool.take(entries, sizeof(double))
    grower.products = <double*>pool.take(member.rows, member.classes * sizeof(double))
    fill(grower.products, <int64_t>member.rows * member.classes, 1)
    grower.earlier = pool.integers(member.features, 0)
    grower.linked = pool.integers(member.features + 1, 0)
    grower.last_arc = pool.integers(member.features, -1)
    grower.previous_arc = pool.integers(member.features * MEMBER_PARENTS, -1)
    return 0


def grow_member(
    codes, sizes, labels, weights, is_searched, *, int classes, int cell_limit, uint64_t seed
):
    """The tables, as sizes, parents and entries, and each row's leave-one-out ln P(row | class).

    Only the searched rows have a say in the parents and the smoothing; all rows are counted.
    No parent is added that gives a table more than `cell_limit` entries for one class.
    """
    cdef Pool pool = new_pool()
    cdef Listener listener = new_listener()
    cdef Member member
    cdef Grower grower
    cdef MemberTable* table
    cdef int feature
    _held = start_member(&member, pool, codes, sizes, classes)
    cdef cnp.ndarray row_weights = checked_floats(weights, member.rows)
    require(0 < cell_limit < 2**30, "the limit is out of range")
    grower.labels = checked_copy(pool, labels, member.rows, 0, classes)
    searched_first = np.argsort(~is_searched, kind="stable")
    grower.rows = checked_copy(pool, searched_first, member.rows, 0, member.rows)
    grower.searched = np.count_nonzero(is_searched)
    grower.weights, grower.cell_limit, grower.seed = floats_of(row_weights), cell_limit, seed
    cdef cnp.ndarray left_out = np.zeros((member.rows, classes))
    cdef double* logs = floats_of(left_out)
    with nogil:
        start_grower(&grower, &member, pool)
        for feature in range(member.features):
            grow_table(&grower, feature, pool)
            if is_time_for_logs(&member, feature):
                move_to_logs(grower.products, logs, <int64_t>member.rows * classes)
            if spend(&listener.watch, 50.0 * member.rows + 50.0 * cell_limit * classes):
                break
    listener.raise_if_stopped()
    parents, entries = np.full((member.features, MEMBER_PARENTS), -1), []
    for feature in range(member.features):
        table = member.tables + feature
        parents[feature, :table.parent_count] = [p for p in table.parents[:table.parent_count]]
        entries.append(copied_floats(table.entries, <int64_t>table.cells * classes))
    return (sizes, parents, np.concatenate(entries).reshape(-1, classes)), left_out
