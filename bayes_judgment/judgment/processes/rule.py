"""The rule module: a weighted sum of the cues."""

from typing import Any

from bayes_judgment.judgment.equations import rule_judgment
from bayes_judgment.judgment.parameters import Parameter
from bayes_judgment.judgment.processes.base import Process

#: The intercept and the cues' weights together, which a process gets as `person.w0` and `person.w`.
WEIGHTS = Parameter(
    "weights",
    per_cue=True,
    difference="Normal(0, 0.5)",
    # The data see this spread times α. A prior that is flat near them would favour a high α in
    # whichever condition is too noisy to show the spread, once for each weight.
    sd="LogNormal(-2.7, 1.25)",
    formula="weights",
    meaning="a cue's slope in the mean judgments, less the pooled slope",
)


class Rule(Process):
    name = "rule"
    words = "the rule module of RulEx-J (Bröder, Gräf & Kieslich, 2017)"
    parameters = (WEIGHTS,)

    def expected(self, probe: Any, person: Any) -> Any:
        return rule_judgment(probe.cues, person.w0, person.w)
