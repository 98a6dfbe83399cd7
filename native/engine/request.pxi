# What a plan is asked to do: the role of each node that is named, without any state or number.

cdef enum Extent:  # which factors take part
    RELEVANT  # only the factors that can move the answer; the total is then no P(evidence)
    ANCESTRAL  # all the ancestors of the nodes that are named
    EVERYTHING

# In place of a finding's state, when one plan is to serve many rows.
cpdef enum:
    IN_EVERY_ROW = -1
    IN_SOME_ROWS = -2


cdef enum Role:
    UNNAMED
    OBSERVED  # its axis is fixed at its state
    SAFE  # the same, and known not to make the evidence impossible
    MASKED  # it keeps its axis, and a factor of zeros and ones marks its state, if it has one
    WEIGHTED  # it keeps its axis, and has a factor of likelihoods
    WANTED  # its marginal is wanted
    MAXIMISED
    KEPT  # an axis of the result


cdef struct Named:
    int node
    Role role


cdef struct Request:
    Named* named  # the findings come first. There is room for one more, which a cache key uses
    int count
    int findings
    int64_t* states  # by finding; negative where it has no one state
    Extent extent
    bint singly  # eliminate one variable a step, as a traceback needs


cdef inline bint is_fixed(int role) noexcept nogil:
    return role == OBSERVED or role == SAFE


cdef Request new_request(Pool pool, Py_ssize_t most, Extent extent) except *:
    require(most < 4 * MOST_NODES, "the request is too long")
    cdef Named* named = <Named*>pool.take(most + 1, sizeof(Named))
    return Request(named, 0, 0, <int64_t*>pool.take(most, sizeof(int64_t)), extent, False)


cdef inline void add_role(Request* request, int node, Role role) noexcept:
    request.named[request.count] = Named(node, role)
    request.count += 1


cdef inline void add_finding(Request* request, int node, Role role, int state) noexcept:
    request.states[request.findings] = state
    request.findings += 1
    add_role(request, node, role)


cdef bytes key_of(Request* request):
    cdef int options = 2 * request.extent + request.singly
    request.named[request.count] = Named(options, UNNAMED)
    return PyBytes_FromStringAndSize(<char*>request.named, (request.count + 1) * sizeof(Named))
