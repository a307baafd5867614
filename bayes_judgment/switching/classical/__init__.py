"""The iterative search of Hélie et al. (2017), and its results."""
