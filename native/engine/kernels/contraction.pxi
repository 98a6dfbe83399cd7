# One step's arithmetic: choosing its kernel, and cutting a large step into pieces for threads.

cdef extern from "base/platform.h":
    bint has_wide_vectors()

cdef extern from "pythread.h" nogil:
    ctypedef void* Lock "PyThread_type_lock"
    const unsigned long NO_THREAD "PYTHREAD_INVALID_THREAD_ID"
    unsigned long PyThread_start_new_thread(void (*function)(void*) noexcept nogil, void* argument)
    Lock PyThread_allocate_lock()
    void PyThread_free_lock(Lock lock)
    int PyThread_acquire_lock_timed(Lock lock, long long microseconds, int interruptible)
    void PyThread_release_lock(Lock lock)

cdef double TINY_WORK = 64
cdef double TILED_WORK = 400
cdef double THREAD_WORK = 2e6  # the least that repays starting a thread
cdef int64_t PIECE_ENTRIES = 1 << 15  # an output that stays in the processor's cache

cdef bint wide = has_wide_vectors()


def use_wide_vectors(bint wanted):
    """Choose between the AVX2 loops and the baseline ones. Returns whether the first are in use."""
    global wide
    wide = wanted and has_wide_vectors()
    return wide


cdef enum Kernel:
    DOTS
    RUNS
    TILES


cdef struct Choice:
    Step* step
    Kernel kernel
    Loop run  # for RUNS, which has taken it out of the step


cdef inline void apply_kernel(Choice* choice) noexcept nogil:
    if choice.kernel == TILES:
        add_tiles(choice.step)
    elif choice.kernel == RUNS:
        add_runs(choice.step, choice.run)
    else:
        add_dots(choice.step)


cdef void contract_baseline "contract_baseline"(void* choice) noexcept nogil:
    apply_kernel(<Choice*>choice)


cdef void contract_wide "contract_wide"(void* choice) noexcept nogil:
    apply_kernel(<Choice*>choice)


cdef void contract(Step* step, double work) noexcept nogil:
    """Accumulate about `work` products into the output. This uses up the step's loops."""
    cdef Choice choice
    if step.semiring != SUM:
        contract_plainly(step, step.semiring)
    elif work <= TINY_WORK:
        contract_plainly(step, SUM)  # a constant, so that it compiles to a loop of its own
    else:
        choice = choose_kernel(step, work)
        contract_evenly(choice, 0)


cdef Choice choose_kernel(Step* step, double work) noexcept nogil:
    cdef int64_t rows = 1, columns = 1, terms = 1
    cdef int i
    for i in range(step.count):
        if is_in(TERMS, &step.loops[i]):
            terms *= step.loops[i].length
        elif is_in(ROWS, &step.loops[i]):
            rows *= step.loops[i].length
        elif is_in(COLUMNS, &step.loops[i]):
            columns *= step.loops[i].length
    # Vectors lie along the rows, so those should be many, or hold the output's fastest axis.
    if is_in(COLUMNS, fastest_output(step)) if min(rows, columns) >= 8 else rows < columns:
        swap_operands(step)
        rows, columns = columns, rows
    cdef int best = best_run(step)
    cdef Loop run = step.loops[max(best, 0)]
    cdef bint long_run = best >= 0 and run.length >= 16 and run.out == 1 and run.right <= 1
    if columns >= 3 and rows >= 6 and work >= TILED_WORK:
        if not (long_run and (terms <= 3 or run.right == 1)):
            return Choice(step, TILES, run)
    if best < 0:
        return Choice(step, DOTS, run)
    if run.left != 1:
        swap_operands(step)
        run = step.loops[best]
    step.loops[best].length = 1
    return Choice(step, RUNS, run)


cdef inline const Loop* fastest_output(const Step* step) noexcept nogil:
    cdef int i = 0
    while i < step.count - 1 and step.loops[i].out == 0:
        i += 1
    return &step.loops[i]


cdef int best_run(const Step* step) noexcept nogil:
    """The best loop to take vectors along, or -1."""
    cdef int i, best = -1
    cdef int64_t worth, most = 0
    cdef const Loop* loop
    for i in range(step.count):
        loop = &step.loops[i]
        if loop.length < (VECTOR if loop.out == 1 or loop.length == VECTOR else 2 * VECTOR):
            continue
        if loop.left == 1 or loop.right == 1 or (loop.out == 1 and loop.left + loop.right == 0):
            worth = min(loop.length, 32) * (1 + (loop.out == 1)) * (1 + 2 * (loop.left == 1))
            if worth > most:
                best, most = i, worth
    return best


cdef void contract_evenly(Choice choice, int first) noexcept nogil:
    """A long loop is unrolled a divisor of its length at a time, so an odd end is done apart."""
    cdef Step* step = choice.step
    cdef Step end
    cdef int64_t longest = 64 if choice.kernel == TILES else LISTED, odd
    cdef int i
    for i in range(first, step.count):
        odd = step.loops[i].length % 16
        if step.loops[i].length > longest and odd:
            end = step[0]
            skip_turns(&end, i, step.loops[i].length - odd)
            contract_evenly(Choice(&end, choice.kernel, choice.run), i + 1)
            step.loops[i].length -= odd
    if wide:
        contract_wide(&choice)
    else:
        contract_baseline(&choice)


cdef inline void contract_plainly(const Step* step, Semiring semiring) noexcept nogil:
    cdef Loop loop = step.loops[0]
    cdef Cursor at
    cdef int64_t i
    cdef double one, other
    cdef double* out
    start_cursor(&at, step)
    while True:
        for i in range(loop.length):
            one, other = step.left[at.left + i * loop.left], step.right[at.right + i * loop.right]
            out = step.out + at.out + i * loop.out
            if semiring == SUM:
                out[0] += one * other
            elif semiring == LOG_SUM:
                out[0] = log_add(out[0], one + other)
            else:
                out[0] = max(out[0], one * other if semiring == MAX else one + other)
        if not advance(&at, step, 1):
            return


cdef struct Piece:  # a part of a step that has its part of the output to itself
    Step step
    int64_t entries  # of the output, which are contiguous
    int threads
    bint is_main  # whether it runs on the thread that Python called
    void* watch  # a struct cannot hold a Watch as one
    Lock finished


cdef inline void compute(Piece* piece, double work, bint divisible) noexcept nogil:
    """Set the output. A step with a sum rule is not divisible: its loops overlap there."""
    if divisible and (piece.entries > PIECE_ENTRIES or work > 2 * THREAD_WORK):
        compute_in_pieces(piece)
    else:
        compute_whole(piece, work)


cdef inline void compute_whole(Piece* piece, double work) noexcept nogil:
    if piece.step.semiring >= LOG_SUM:
        fill(piece.step.out, piece.entries, -INFINITY)
    else:
        memset(piece.step.out, 0, piece.entries * sizeof(double))
    contract(&piece.step, work)
    if piece.is_main:
        (<Watch>piece.watch).spend(work * (1 if piece.step.semiring == SUM else 20))


cdef void compute_in_pieces(Piece* piece) noexcept nogil:
    """Halve the output's slowest axis until a piece fits the cache, and every thread has one."""
    cdef Step* step = &piece.step
    cdef double work = turns_of(step)
    cdef bint share = piece.threads > 1 and work > 2 * THREAD_WORK
    cdef int i, slowest = -1
    if (<Watch>piece.watch).stopped:
        return
    for i in range(step.count):
        if step.loops[i].length > 1 and step.loops[i].out:
            slowest = i
    # A matrix product packs its right operand again for each piece, so its pieces are larger.
    cdef int64_t most = PIECE_ENTRIES * (16 if work > 32 * piece.entries else 1)
    if slowest < 0 or not (share or piece.entries > most or work > 50 * POLL_WORK):
        compute_whole(piece, work)
        return
    cdef Piece later = piece[0]
    cdef int64_t length = step.loops[slowest].length
    cdef int64_t half = length // 2 if length < 64 else length // 32 * 16
    skip_turns(&later.step, slowest, half)
    step.loops[slowest].length, piece.entries = half, half * step.loops[slowest].out
    later.entries -= piece.entries
    if share and length % 2 and length < 8:  # uneven halves are shared out in turn
        share = False
    if share and start_thread(&later):
        piece.threads -= later.threads
        compute_in_pieces(piece)
        join_thread(&later, piece.is_main)
    else:
        compute_in_pieces(piece)
        compute_in_pieces(&later)


cdef bint start_thread(Piece* piece) noexcept nogil:
    """Threads last for one step, so there is none to go missing in a fork."""
    cdef Piece before = piece[0]
    piece.finished = PyThread_allocate_lock()
    if piece.finished == NULL:
        return False
    piece.threads, piece.is_main = piece.threads // 2, False
    PyThread_acquire_lock_timed(piece.finished, 0, False)
    if PyThread_start_new_thread(run_thread, piece) != NO_THREAD:
        return True
    PyThread_free_lock(piece.finished)
    piece[0] = before
    return False


cdef void run_thread(void* argument) noexcept nogil:
    cdef Piece piece = (<Piece*>argument)[0]
    compute_in_pieces(&piece)
    PyThread_release_lock(piece.finished)


cdef void join_thread(Piece* piece, bint is_main) noexcept nogil:
    while not PyThread_acquire_lock_timed(piece.finished, 50_000, False):
        if is_main:
            (<Watch>piece.watch).poll()
    PyThread_release_lock(piece.finished)
    PyThread_free_lock(piece.finished)
