"""The rival of section 5.1: each trial uses one module, the rule with probability α."""

from typing import Any

from bayes_judgment.judgment.processes.blend import TwoModules


class Mixture(TwoModules):
    """Its mean judgment is the blend's. The two differ in how judgments scatter."""

    name = "mixture"
    words = "a trial-wise mixture of the two modules of RulEx-J (Bröder, Gräf & Kieslich, 2017)"

    def alternatives(self, probe: Any, person: Any) -> list[tuple[Any, Any]]:
        return [
            (person.alpha, self.rule.expected(probe, person)),
            (1 - person.alpha, self.exemplar.expected(probe, person)),
        ]
