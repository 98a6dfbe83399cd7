"""Learning from rows: priors, fitting, EM, scores and the search for arcs."""
