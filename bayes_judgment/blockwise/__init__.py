"""Decision bound modeling (DBM): one strategy for each person and block."""
