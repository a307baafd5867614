"""Decision bound models: the strategies, their best fits, and block-wise analyses."""
