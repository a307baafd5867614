"""`process=[...]`: which of several processes each person uses."""
