# The arithmetic of one step: a product of two factors, summed or maximised.
#
# - Step, describe_product: a product as nested loops
# - contract, compute: hand it to the best kernel, whole or in pieces
# - use_wide_vectors: lets a test choose between the two compiled copies

include "loops.pxi"
include "kernels.pxi"
include "contraction.pxi"
