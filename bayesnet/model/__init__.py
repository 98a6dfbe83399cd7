"""What a network is: variables, tables, plates and rules. Nothing here answers a question."""
