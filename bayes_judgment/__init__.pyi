from . import datasets as datasets
from . import planning as planning
from .bounds.model import DBM as DBM
from .bounds.strategies import Strategy as Strategy
from .data import DataError as DataError
from .loading import load as load
from .rulexj.model import RulExJ as RulExJ
from .switching.model import IDBM as IDBM
from .switching.simulate import Stage as Stage
from .switching.simulate import simulate_categorization as simulate_categorization

__version__: str
