"""The observed variable of DBM and iDBM: one draw is one person's whole session."""

from collections.abc import Callable, Sequence
from typing import Any

import numba
import numpy as np
import pymc as pm
import pytensor.tensor as pt
from pytensor.graph import Apply, Op
from pytensor.link.numba.dispatch import numba_funcify
from pytensor.raise_op import CheckAndRaise

from bayes_judgment.categorization.responses import MISSING
from bayes_judgment.categorization.study import CategorizationStudy

#: From a generator and one draw of the parameters, to each person's answered trials.
type SessionSimulator = Callable[..., Sequence[np.ndarray]]

_only_if_observed = CheckAndRaise(
    ValueError,
    "The likelihood of `session` is known only for the responses that were observed, because the "
    "bounds were integrated out for those. Build a new DBM or IDBM for other responses.",
)


def observe_sessions(
    study: CategorizationStudy,
    parameters: Sequence[Any],
    log_likelihood: Callable[..., Any],
    simulate: SessionSimulator,
) -> None:
    """Add `session` to the model in context: each response's code, and -1 where there is none.

    People are the first axis of each parameter, and of `log_likelihood(*parameters)`.
    """
    responses = np.full((len(study.sessions), study.longest), MISSING, np.int8)
    for row, session in zip(responses, study.sessions, strict=True):
        row[: len(session.responses)] = session.responses

    def logp(value: Any, *given: Any) -> Any:
        return _only_if_observed(log_likelihood(*given), pt.eq(value, responses).all())

    def dist(*given_and_size: Any) -> Any:
        seed = pm.Uniform.dist(0, 2.0**52)
        return _SimulateSessions(simulate, responses != MISSING)(seed, *given_and_size[:-1])

    axes = [[f"axis_{i}_{j}" for j in range(1, each.ndim)] for i, each in enumerate(parameters)]
    pm.modelcontext(None).add_coord("trial", range(1, study.longest + 1))
    pm.CustomDist(
        "session",
        *parameters,
        dist=dist,
        logp=logp,
        signature=",".join(f"({','.join(own)})" for own in axes) + "->(trial)",
        class_name="Session",
        observed=responses,
        dims=("participant", "trial"),
    )


class _SimulateSessions(Op):
    """Runs in Python, since a user's own strategy does."""

    def __init__(self, simulate: SessionSimulator, answered: np.ndarray) -> None:
        self.simulate, self.answered = simulate, answered

    def make_node(self, *inputs: Any) -> Apply:
        return Apply(self, inputs, [pt.tensor(dtype="int8", shape=self.answered.shape)])

    def perform(self, node: Apply, inputs: Any, output_storage: Any) -> None:
        output_storage[0][0] = self.responses(*inputs)

    def responses(self, seed: np.ndarray, *parameters: np.ndarray) -> np.ndarray:
        responses = np.full(self.answered.shape, MISSING, np.int8)
        people = self.simulate(np.random.default_rng(int(seed)), *parameters)
        responses[self.answered] = np.concatenate(people, axis=None)
        return responses


@numba_funcify.register(_SimulateSessions)
def _call_from_compiled_graphs(op: _SimulateSessions, **_: Any) -> Any:
    """PyTensor would do the same, but with a warning."""

    def in_python(inputs: tuple[np.ndarray, ...]) -> np.ndarray:
        return op.responses(*inputs)

    @numba.njit
    def simulate(*inputs: np.ndarray) -> np.ndarray:
        with numba.objmode(responses="int8[:, ::1]"):
            responses = in_python(inputs)
        return responses

    return simulate
