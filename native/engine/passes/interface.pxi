# Running a program, forward and in reverse.
#
# - run, run_lanes: make a Pass, from which the answers are read
# - Shortcut: the usual questions, from names to answer in one call
# - new_pass, read_findings, finished_pass: `run` in stages, for the other parts of the engine

include "leaves.pxi"
include "forward.pxi"
include "backward.pxi"
include "traceback.pxi"
include "passes.pxi"
include "running.pxi"
include "shortcut.pxi"
