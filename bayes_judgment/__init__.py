"""Hierarchical Bayesian and classical models of judgment (RulEx-J) and categorization (iDBM)."""

import lazy_loader

from bayes_judgment.runtime.home import give_pytensor_a_folder

give_pytensor_a_folder()

# Names load on first use, from __init__.pyi, so that the command line starts at once.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
__version__ = "0.2.0.dev0"
