"""How probable one person's judgments are under each process, whatever other people did."""
