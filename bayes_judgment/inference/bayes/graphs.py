"""A PyMC model's variables for a whole batch of draws, in NumPy, with nothing to compile."""

import threading
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any

import numpy as np
import pymc as pm
import pytensor
import pytensor.tensor as pt
import xarray as xr
from pymc.distributions.shape_utils import change_dist_size
from pymc.pytensorf import collect_default_updates
from pytensor.compile import Mode, ViewOp
from pytensor.graph import ancestors, node_rewriter, vectorize_graph
from pytensor.graph.rewriting.basic import MergeOptimizer, SequentialGraphRewriter, in2out
from pytensor.tensor.blockwise import Blockwise
from pytensor.tensor.random.op import RandomVariable
from pytensor.tensor.random.type import RandomType

#: Draws by the names of their variables.
type Values = dict[str, np.ndarray]
#: How a model holds an array of data: `as_constant`, or `as_input`.
type Holder = Callable[..., Any]

_VALUES_AT_ONCE = 1_000_000
_SETTINGS_LOCK = threading.RLock()


@node_rewriter([Blockwise])
def _skip_views(_graph: Any, node: Any) -> list[Any] | None:
    """A Deterministic is a view of its input, which PyTensor would take draw by draw."""
    return [node.inputs[0]] if isinstance(node.op.core_op, ViewOp) else None


@node_rewriter([pt.second, pt.clip])
def _as_choices(_graph: Any, node: Any) -> list[Any]:
    """PyTensor would run these in Python, value by value."""
    if node.op == pt.second:
        like, value = node.inputs
        return [pt.where(like, value, value)]
    value, low, high = node.inputs
    return [pt.where(value < low, low, pt.where(value > high, high, value))]


_IN_NUMPY = Mode("py", SequentialGraphRewriter(in2out(_skip_views, _as_choices), MergeOptimizer()))


@contextmanager
def double_precision() -> Iterator[None]:
    """Build and compile every graph in this, so that a user's PyTensor settings change nothing."""
    settings: dict[str, Any] = {
        "floatX": "float64",
        "cast_policy": "custom",
        "warn_float64": "ignore",
    }
    settings["numba__cache"] = False  # a damaged file there would stop every fit
    with _SETTINGS_LOCK, pytensor.config.change_flags(**settings):
        yield


def as_constant(array: Any, broadcasts: bool = True) -> Any:
    """For the model that users get: PyMC takes unnamed inputs for data that have changed."""
    return pt.constant(np.asarray(array))


def as_input(array: Any, broadcasts: bool = False) -> Any:
    """For the model that is sampled, which is then compiled once for data of any size.

    Its axes of length 1 stretch to fit other arrays only if it `broadcasts`.
    """
    shape = [1 if broadcasts and length == 1 else None for length in np.shape(array)]
    return pytensor.shared(np.array(array, order="C"), shape=shape)


def _is_random(variable: Any) -> bool:
    kinds = (RandomVariable, pm.SymbolicRandomVariable)
    is_drawn = variable.owner is not None and isinstance(variable.owner.op, kinds)
    return is_drawn and not isinstance(variable.type, RandomType)


def has_random_parents(variable: Any, given: Sequence[Any] = ()) -> bool:
    """Whether a variable depends on a random one, or on one of `given`."""
    parents = ancestors(variable.owner.inputs, blockers=given)
    return any(_is_random(each) or each in given for each in parents)


class Batch:
    """`outputs` as a function of draws of `inputs`. Other random variables are drawn anew.

    `width` is the size of the largest array that one draw needs, which bounds the memory.
    """

    def __init__(self, inputs: Sequence[Any], outputs: Sequence[Any], width: int = 1) -> None:
        self._step = max(1, _VALUES_AT_ONCE // width)
        self._ranks = [output.ndim for output in outputs]
        # With a C++ compiler, PyTensor would spend seconds on the inner graph of a softmax.
        with double_precision(), pytensor.config.change_flags(cxx=""):
            count = pt.lscalar()
            batched = {x: pt.tensor(dtype=x.dtype, shape=(None, *x.type.shape)) for x in inputs}
            unknown = [x for x in ancestors(outputs, inputs) if _is_random(x) and x not in batched]
            roots = [x for x in unknown if not has_random_parents(x, inputs)]
            drawn = {x: change_dist_size(x, (count,), expand=True) for x in roots}
            results = vectorize_graph(list(outputs), batched | drawn)
            self._streams = [x for x in ancestors(results) if isinstance(x.type, RandomType)]
            self._streams = [x for x in self._streams if x.owner is None]
            arguments = [x.type() for x in self._streams]
            self._function = pytensor.function(
                [count, *batched.values(), *arguments],
                results,
                givens=list(zip(self._streams, arguments, strict=True)),
                mode=_IN_NUMPY,
                on_unused_input="ignore",
            )

    def __call__(
        self, *draws: np.ndarray, count: int | None = None, rng: np.random.Generator | None = None
    ) -> list[np.ndarray]:
        """Each output, with the draws on its first axis."""
        count = len(draws[0]) if count is None else count
        results: list[np.ndarray] = []
        for start in range(0, count, self._step):
            rows = slice(start, min(start + self._step, count))
            streams = np.random.default_rng(rng).spawn(len(self._streams))
            with np.errstate(all="ignore"):  # a switch computes both of its branches
                parts = self._function(rows.stop - start, *(x[rows] for x in draws), *streams)
            results = results or [
                np.empty((count, *part.shape[part.ndim - rank :]), part.dtype)
                for part, rank in zip(parts, self._ranks, strict=True)
            ]
            for result, part in zip(results, parts, strict=True):
                result[rows] = part
        return results


def draw(
    distribution: Callable[..., Any], parameters: Sequence[np.ndarray], rng: np.random.Generator
) -> np.ndarray:
    """One draw from a PyMC distribution, which moves `rng` on as NumPy's own functions would."""
    with double_precision():
        variable = distribution(*parameters)
        (stream, after), *others = collect_default_updates([variable]).items()
        for own, generator in zip(
            [stream, *dict(others)], [rng, *rng.spawn(len(others))], strict=True
        ):
            own.set_value(generator)
        values, moved_on = pytensor.function([], [variable, after], mode=_IN_NUMPY)()
    rng.bit_generator.state = moved_on.bit_generator.state
    return values


def evaluate(
    model: pm.Model,
    outputs: Mapping[str, Any],
    values: Mapping[str, np.ndarray],
    rng: np.random.Generator | None = None,
    width: int = 1,
) -> Values:
    """`outputs` at draws of the model's named variables. All are shaped (chain, draw, ...)."""
    batch = Batch([model[name] for name in values], list(outputs.values()), width)
    chains = len(next(iter(values.values())))
    return by_chain(
        dict(zip(outputs, batch(*pooled(values).values(), rng=rng), strict=True)), chains
    )


def prior_draws(model: pm.Model, count: int, rng: np.random.Generator, width: int = 1) -> Values:
    """The free variables and the Deterministics, shaped (1, draw, ...)."""
    variables = model.unobserved_RVs
    draws = Batch([], variables, width)(count=count, rng=rng)
    return {each.name: own[None] for each, own in zip(variables, draws, strict=True)}


def log_prior(model: pm.Model, values: Mapping[str, np.ndarray]) -> Values:
    """Of the variables at the top of the hierarchy, whose priors users choose."""
    top = [x for x in model.free_RVs if x.name in values and not has_random_parents(x)]
    with double_precision():
        points = [x.type() for x in top]
        densities = [pm.logp(x, point) for x, point in zip(top, points, strict=True)]
    given = {x.name: values[x.name] for x in top}
    found = Batch(points, densities)(*pooled(given).values())
    return by_chain(dict(zip(given, found, strict=True)), len(values[top[0].name]))


def pooled(values: Mapping[str, np.ndarray]) -> Values:
    """With the chains joined."""
    return {name: each.reshape(-1, *each.shape[2:]) for name, each in values.items()}


def by_chain(values: Mapping[str, np.ndarray], chains: int) -> Values:
    """The inverse of `pooled`."""
    return {name: each.reshape(chains, -1, *each.shape[1:]) for name, each in values.items()}


def labelled_draws(model: pm.Model, values: Mapping[str, np.ndarray]) -> xr.Dataset:
    """Draws shaped (chain, draw, ...), with the model's dimensions and coordinates."""
    variables, coords = {}, {}
    for name, each in values.items():
        unnamed = [f"{name}_dim_{axis}" for axis in range(each.ndim - 2)]
        dims = ("chain", "draw", *model.named_vars_to_dims.get(name, unnamed))
        variables[name] = (dims, each)
        for dim, length in zip(dims, each.shape, strict=True):
            coords[dim] = list(model.coords.get(dim) or range(length))
    return xr.Dataset(variables, coords)
