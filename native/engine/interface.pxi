# Exact inference: a request, the plan for it, and the passes that run the plan.
#
# - Graph, Factors: a product of factors, without and with its numbers
# - IN_EVERY_ROW, IN_SOME_ROWS: findings whose states are not known yet

include "graph.pxi"
include "sparse.pxi"
include "factors.pxi"
include "request.pxi"

include "plan/interface.pxi"
include "kernels/interface.pxi"
include "passes/interface.pxi"
include "decisions/interface.pxi"
include "simplify/interface.pxi"
