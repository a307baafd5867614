from . import datasets as datasets
from . import planning as planning
from .blockwise.model import DBM as DBM
from .categorization.simulation import Stage as Stage
from .categorization.simulation import simulate_categorization as simulate_categorization
from .categorization.strategies import Strategy as Strategy
from .data import DataError as DataError
from .inference.bayes.any_model import sample as sample
from .inference.bayes.diagnostics import ConvergenceWarning as ConvergenceWarning
from .judgment.design_check import check_design as check_design
from .judgment.model import RulExJ as RulExJ
from .judgment.paper_experiments import simulate_paper_experiment as simulate_paper_experiment
from .judgment.parameters import Parameter as Parameter
from .judgment.processes.base import Process as Process
from .judgment.simulation import simulate_judgments as simulate_judgments
from .judgment.tasks import Task as Task
from .judgment.tasks import continuous_task as continuous_task
from .judgment.tasks import paper_design as paper_design
from .judgment.tasks import paper_task as paper_task
from .loading import load as load
from .switching.model import IDBM as IDBM

__version__: str
