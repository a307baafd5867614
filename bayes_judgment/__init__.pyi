from . import datasets as datasets
from . import planning as planning
from .bounds.model import DBM as DBM
from .bounds.strategies import Strategy as Strategy
from .data import DataError as DataError
from .inference.bayes.posterior import ConvergenceWarning as ConvergenceWarning
from .loading import load as load
from .rulexj.design_check import check_design as check_design
from .rulexj.model import RulExJ as RulExJ
from .rulexj.paper_experiments import simulate_paper_experiment as simulate_paper_experiment
from .rulexj.parameters import Parameter as Parameter
from .rulexj.processes.base import Process as Process
from .rulexj.simulation import simulate_judgments as simulate_judgments
from .rulexj.tasks import Task as Task
from .rulexj.tasks import continuous_task as continuous_task
from .rulexj.tasks import paper_design as paper_design
from .rulexj.tasks import paper_task as paper_task
from .switching.model import IDBM as IDBM
from .switching.simulation import Stage as Stage
from .switching.simulation import simulate_categorization as simulate_categorization

__version__: str
