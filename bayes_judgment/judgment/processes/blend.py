"""RulEx-J itself: each judgment blends the two modules."""

from typing import Any

from bayes_judgment.judgment.equations import blend
from bayes_judgment.judgment.parameters import Parameter
from bayes_judgment.judgment.processes.base import Features, Process, Stimuli
from bayes_judgment.judgment.processes.exemplar import Exemplar
from bayes_judgment.judgment.processes.rule import Rule

ALPHA = Parameter("alpha", range=(0, 1))


class TwoModules(Process):
    """A process that gives the rule the share α, and the exemplars the rest."""

    def __init__(self, exemplar: Exemplar | None = None) -> None:
        self.rule, self.exemplar = Rule(), exemplar or Exemplar()
        own = [ALPHA, *self.exemplar.parameters, *self.rule.parameters]
        self.parameters = tuple(dict.fromkeys(own))

    def expected(self, probe: Any, person: Any) -> Any:
        rule, exemplar = self.rule.expected(probe, person), self.exemplar.expected(probe, person)
        return blend(person.alpha, rule, exemplar)

    def features(self, stimuli: Stimuli) -> Features:
        return self.rule.features(stimuli) | self.exemplar.features(stimuli)

    def features_to_sample_with(self, stimuli: Stimuli) -> Features:
        return self.rule.features(stimuli) | self.exemplar.features_to_sample_with(stimuli)


def exemplar_module(process: Process) -> Exemplar:
    """Of a process that is or has one."""
    module = process.exemplar if isinstance(process, TwoModules) else process
    assert isinstance(module, Exemplar)
    return module


class Blend(TwoModules):
    name = "rulexj"
    words = "RulEx-J (Bröder, Gräf & Kieslich, 2017)"
