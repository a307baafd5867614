"""Maximum likelihood for each block, and the tests that classical DBM and iDBM share."""
