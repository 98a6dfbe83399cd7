# The planner: from a request to a program, by shapes alone.
#
# - plan, replan, replan_greedily: make a Program
# - Tree: improves a program by annealing, and chooses what to slice
# - program_for, pruned_program: the same as `plan`, for the other parts of the engine

include "pruning.pxi"
include "witness.pxi"
include "problem.pxi"
include "ordering.pxi"
include "scheduling.pxi"
include "placement.pxi"
include "program.pxi"
include "planning.pxi"
include "replanning.pxi"
include "annealing.pxi"
