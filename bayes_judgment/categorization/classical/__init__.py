"""The comparisons and tests that classical DBM and iDBM share."""
