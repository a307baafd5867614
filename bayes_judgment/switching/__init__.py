"""Strategy switches: iterative decision bound modeling (iDBM)."""
