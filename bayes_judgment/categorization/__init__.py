"""What DBM and iDBM share: sessions, strategies, their best fits and their evidence."""
