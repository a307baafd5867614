"""What every model shares: base classes, formulas, classical tests and saved fits."""
