# The inner loops of the search for arcs, and of the prior. They need only base/.
#
# - CodedRows, count_side_by_side: the data, and its counts
# - Families: each variable's best parents among those allowed
# - OrderSearch: moves over the orders of the variables
# - GapSampler: draws the empty cells
# - regressed_shares, log_rising: what a table's prior is made from

include "rows.pxi"
include "scores.pxi"
include "regressions.pxi"
include "families.pxi"
include "orders.pxi"
include "gaps.pxi"
include "logits.pxi"
