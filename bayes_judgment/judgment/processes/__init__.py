"""How a person comes to a judgment: one small file for each process."""
