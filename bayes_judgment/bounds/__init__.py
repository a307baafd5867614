"""What a categorization strategy of your own may need to import."""
