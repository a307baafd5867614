"""What every model and fit share: tables, words, saving and the report."""
