"""Questions. Each reads the evidence, states a request, and labels the result."""
