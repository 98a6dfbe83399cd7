# Making a problem smaller by looking at its numbers.
#
# - simplify: from a program's leaves to a smaller graph, and the way back

include "terms.pxi"
include "simplifying.pxi"
include "reduction.pxi"
