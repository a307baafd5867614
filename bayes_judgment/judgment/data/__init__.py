"""From the user's tables to a checked study of plain arrays."""
