"""The least-squares fit of Bröder, Gräf & Kieslich (2017)."""
