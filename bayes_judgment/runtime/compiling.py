"""Compiling and running machine code. Only this module goes behind libraries' public interfaces.

Each of its three parts saves seconds in every fit, or a wrong result, and ties the package to the
versions of Numba, PyTensor and nutpie that `pyproject.toml` allows.

- Numba's own cache watches only a function's file, writes its index before the code, and stops at
  a damaged file. Here a compiled function is one file with a checksum, named by all that it was
  compiled from. A cache may cost time, and never a result.
- A PyTensor graph becomes a C callback that is kept in that cache. Its commonest nodes get shorter
  code than PyTensor's own, which compiles sooner.
- nutpie's core samples from such a callback. Its public functions compile anew in every process.
"""

import itertools
import os
import pickle
import re
import sys
import uuid
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import cache, reduce
from hashlib import sha256
from importlib.machinery import PathFinder
from importlib.util import find_spec, module_from_spec
from pathlib import Path
from types import FunctionType
from typing import Any
from unittest.mock import patch

import numba
import numpy as np
import platformdirs
from llvmlite.binding import (
    Linkage,
    create_new_module_pass_manager,
    create_pass_builder,
    create_pipeline_tuning_options,
)
from numba import _dynfunc, types  # type: ignore[attr-defined]
from numba.core import bytecode, caching, ccallback, cgutils, codegen, compiler, serialize
from numba.core.codegen import CPUCodeLibrary
from numba.core.cpu import CPUContext
from numba.core.lowering import BaseLower
from numba.extending import intrinsic
from numba.np.arrayobj import impl_shape_unchecked, load_item, populate_array
from numpy.lib.stride_tricks import as_strided

from bayes_judgment.runtime.fingerprints import fingerprint
from bayes_judgment.runtime.garbage import collection_paused

DOUBLES = types.CPointer(types.double)
POLL_MILLISECONDS = 10
_INTERNAL: dict[str, Any] = {"no_cpython_wrapper": True, "no_cfunc_wrapper": True}
_USUAL_PASSES = CPUCodeLibrary._optimize_functions, codegen.create_pass_builder
# PyTensor would spend longer on these than on all its other rewrites, for no quicker density.
_FUTILE_REWRITES = [
    "inplace_elemwise",  # not all of "inplace", without which fusing loops can make a circle
    "local_greedy_distributor",
    "dot_diag_to_elemwise",
    "selection_dot_to_indexing",
    "useless_symmetric_transpose",
    "local_mul_exp_to_exp_add",  # takes an exponential for each cell of an outer product
]
_IS_LOOP = re.compile("fused_elemwise|elemwise.*impl")
# Numba numbers its symbols from 1 in every process. Two processes' cached code could then share a
# symbol, and one would be called for the other.
bytecode.FunctionIdentity._unique_ids = itertools.count(uuid.uuid4().int)


def cache_folder() -> Path:
    """Where compiled code is kept."""
    root = os.environ.get("NUMBA_CACHE_DIR") or platformdirs.user_cache_dir()
    return Path(root) / "bayes_judgment"


class _DiskCache(caching.NullCache):
    """Whatever cannot be read is compiled again, and whatever cannot be written is not kept."""

    def __init__(self, identity: Callable[[], str]) -> None:
        self._identity = identity

    def _path(self, signature: Any, generator: Any) -> Path:
        fields = [getattr(kind, "fields", None) for kind in getattr(signature, "args", signature)]
        machine = generator.magic_tuple(), sys.version, numba.__version__, np.__version__
        key = repr((self._identity(), signature, fields, machine))
        return cache_folder() / sha256(key.encode()).hexdigest()[:40]

    def load_overload(self, signature: Any, context: Any) -> Any:
        context.refresh()
        with suppress(Exception):  # unpickling fails in many ways
            content = self._path(signature, context.codegen()).read_bytes()
            if sha256(content[32:]).digest() == content[:32]:
                return compiler.CompileResult._rebuild(context, *pickle.loads(content[32:]))
        return None

    def save_overload(self, signature: Any, result: Any) -> None:
        if result.library.has_dynamic_globals:  # addresses that hold in this process alone
            return
        content = serialize.dumps(result._reduce())
        path = self._path(signature, result.codegen)
        draft = path.with_suffix(f".{uuid.uuid4().hex}")
        with suppress(OSError):
            path.parent.mkdir(parents=True, exist_ok=True)
            try:
                draft.write_bytes(sha256(content).digest() + content)
                draft.replace(path)
            finally:
                draft.unlink(missing_ok=True)


def _machine_code_if_needed(
    context: Any, library: Any, about: Any, environment: Any, usual: Any = CPUContext.get_executable
) -> Any:
    meets_python = {
        about.llvm_cpython_wrapper_name,
        about.llvm_cfunc_wrapper_name,
        "numba_gil_ensure",
    }
    is_loaded = library._finalized
    if is_loaded or any(each.name in meets_python for each in library._final_module.functions):
        return usual(context, library, about, environment)
    library._optimize_final_module = lambda: None
    library._finalize_final_module = lambda: setattr(library, "_finalized", True)
    return _dynfunc.make_function(about.lookup_module(), "", "", 0, environment, (library,))


def _wrapper_if_needed(lowering: Any, usual: Any = BaseLower.create_cfunc_wrapper) -> None:
    """Numba gives each of its own routines, such as `np.zeros`, an entry for C that none calls."""
    if lowering.flags.no_compile or not lowering.flags.no_cpython_wrapper:
        usual(lowering)


def _tidy_functions(library: Any, module: Any) -> None:
    """Just enough to drop needless reference counts. The whole is optimised once it is linked."""
    module.data_layout = library._codegen._data_layout
    passes = create_new_module_pass_manager()
    passes.add_sroa_pass()
    passes.add_simplify_cfg_pass()
    passes.add_instruction_combine_pass()
    passes.add_refprune_pass()
    passes.run(module, library._codegen._pass_builder())


def _without_unrolling(machine: Any, opt: int, loop_vectorize: Any, **_: Any) -> Any:
    tuning = create_pipeline_tuning_options(speed_level=opt)
    tuning.loop_vectorization = bool(loop_vectorize)
    tuning.loop_unrolling = tuning.loop_interleaving = False
    return create_pass_builder(machine, tuning)


def _sparing_callees(compile: Callable[..., Any], short_loops: bool) -> Callable[..., Any]:
    """A callee is copied into its caller, so code of its own would waste a third of the time.

    Unrolling `short_loops` would take another third, and make them no quicker.
    """
    prepare, builder = (_tidy_functions, _without_unrolling) if short_loops else _USUAL_PASSES

    @collection_paused()
    def sparing(*arguments: Any) -> Any:
        with (
            patch.object(CPUContext, "get_executable", _machine_code_if_needed),
            patch.object(BaseLower, "create_cfunc_wrapper", _wrapper_if_needed),
            patch.object(CPUCodeLibrary, "_optimize_functions", prepare),
            patch.object(codegen, "create_pass_builder", builder),
        ):
            return compile(*arguments)

    return sparing


def njit(cache: bool = False, short_loops: bool = False, **options: Any) -> Callable[[Any], Any]:
    """Numba's `njit`, with the cache of this module. With `short_loops`, it compiles sooner."""
    options["no_cfunc_wrapper"] = True

    def decorate(function: Any) -> Any:
        compiled: Any = numba.njit(**options)(function)
        if cache:
            compiled._cache = _DiskCache(lambda: fingerprint(compiled))
            compiled._compiler.compile = _sparing_callees(compiled._compiler.compile, short_loops)
        return compiled

    return decorate


def _keep_callees_private(library: Any) -> None:
    """Or a fresh compile would call other copies of them than a cached one, and round otherwise.

    `internal` is not enough: the loader would offer such a copy, whose arguments the optimiser has
    changed, to other code that calls the same function.
    """
    optimise = library._optimize_final_module

    def privately() -> None:
        for function in library._final_module.functions:
            if function.linkage == Linkage.linkonce_odr:
                function.linkage = Linkage.private
                if _IS_LOOP.search(function.name):  # all in one function, they optimise slowly
                    function.add_function_attribute("noinline")
        optimise()

    library._optimize_final_module = privately


def cfunc(
    function: Any, signature: Any, identity: str | None, names: Callable[[], Any] = dict
) -> Any:
    """Numba's `cfunc`, kept on disk under `identity` unless that is None.

    `names` gives further globals of the function. It is called only if that must be compiled.
    """
    function = FunctionType(function.__code__, dict(function.__globals__))
    function.__qualname__ += f"_{identity or uuid.uuid4().hex}"  # its symbol must be its own
    compiled: Any = ccallback.CFunc(function, (signature.args, signature.return_type), {}, {})
    if identity is not None:
        compiled._cache = _DiskCache(lambda: identity)
    compile_anew = compiled._compile_uncached

    def with_names() -> Any:
        function.__globals__.update(names())
        result = compile_anew()
        _keep_callees_private(result.library)
        result.library.finalize()
        return result

    compiled._compile_uncached = _sparing_callees(with_names, short_loops=True)
    compiled.compile()
    return compiled


@njit(no_cpython_wrapper=True)
def _contiguous_dot(left: np.ndarray, right: np.ndarray) -> np.ndarray:
    return np.dot(left, right)


@njit(no_cpython_wrapper=True)
def _dot(left: np.ndarray, right: np.ndarray) -> np.ndarray:
    """PyTensor's own product avoids these copies, but takes a third of the time to compile."""
    return _contiguous_dot(np.ascontiguousarray(left), np.ascontiguousarray(right))


@cache
def _reduction(rank: int, axes: tuple[int, ...], is_sum: bool) -> Any:
    """Plain loops. PyTensor's own sort the strides first, which takes seconds to compile."""
    kept = [axis for axis in range(rank) if axis not in axes]
    place, shape = (
        "".join(form.format(axis) for axis in kept) for form in ("i{},", "x.shape[{}],")
    )
    value = f"x[{','.join(f'i{axis}' for axis in range(rank))}]"
    lines = ["def reduced(x):", f" out = np.full(({shape}), {0.0 if is_sum else '-np.inf'})"]
    lines += [f"{' ' * (axis + 1)}for i{axis} in range(x.shape[{axis}]):" for axis in range(rank)]
    combine = "np.add" if is_sum else "np.maximum"
    lines += [
        f"{' ' * (rank + 1)}out[({place})] = {combine}(out[({place})], {value})",
        " return out",
    ]
    names: dict[str, Any] = {"np": np}
    exec("\n".join(lines), names)
    return numba.njit(names["reduced"], fastmath={"reassoc"}, **_INTERNAL)


@cache
def _shuffle(order: tuple[int, ...], unit_axes: frozenset[int]) -> Any:
    """A view with its axes in this order, where -1 is a new one. It is no function to compile."""
    from pytensor.link.numba.dispatch.elemwise import _dimshuffle_out_layout

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        array = context.make_array(signature.args[0])(context, builder, arguments[0])
        shape = [*cgutils.unpack_tuple(builder, array.shape), cgutils.intp_t(1)]
        strides = [*cgutils.unpack_tuple(builder, array.strides), cgutils.intp_t(0)]
        _check_lengths(
            context, builder, [(n, shape[-1]) for i, n in enumerate(shape[:-1]) if i not in order]
        )
        view = context.make_array(signature.return_type)(context, builder)
        shape, strides = [shape[i] for i in order], [strides[i] for i in order]
        populate_array(view, array.data, shape, strides, array.itemsize, array.meminfo)
        context.nrt.incref(builder, signature.return_type, view._getvalue())
        return view._getvalue()

    def shuffle(_context: Any, x: Any) -> Any:
        layout = _dimshuffle_out_layout(x.layout, order, unit_axes)
        return x.copy(ndim=len(order), layout=layout)(x), generate

    return intrinsic(shuffle)


@intrinsic
def _without_unit_axes(_context: Any, x: Any, shape: Any, strides: Any) -> Any:
    """`as_strided` for the result of a sum, which stays contiguous."""
    return x.copy(ndim=len(shape))(x, shape, strides), impl_shape_unchecked


def view_without_last_axis(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    """The code of an intrinsic whose result has one element for each row of its argument."""
    array = context.make_array(signature.args[0])(context, builder, arguments[0])
    view = context.make_array(signature.return_type)(context, builder)
    shape, strides = (cgutils.unpack_tuple(builder, x)[:-1] for x in (array.shape, array.strides))
    data = builder.bitcast(array.data, view.data.type)
    populate_array(view, data, shape, strides, strides[-1], array.meminfo)
    context.nrt.incref(builder, signature.return_type, view._getvalue())
    return view._getvalue()


def _check_lengths(context: Any, builder: Any, pairs: Sequence[tuple[Any, Any]]) -> None:
    if pairs:
        differences = [builder.icmp_unsigned("!=", *pair) for pair in pairs]
        with builder.if_then(reduce(builder.or_, differences), likely=False):
            context.call_conv.return_user_exc(builder, ValueError, ("Incompatible shapes.",))


def _with_short_loops(compile: Callable[..., Any]) -> Callable[..., Any]:
    """PyTensor's loops have two errors for each axis of each input, and an array for each store."""
    from pytensor.link.numba.dispatch import vectorize_codegen as loops

    usual_shape, usual_write = loops.compute_itershape, loops._OutputSlice.write

    def loop_shape(context: Any, builder: Any, shapes: Any, broadcasts: Any, size: Any) -> Any:
        if size is not None:
            return usual_shape(context, builder, shapes, broadcasts, size)
        one, shape, pairs = cgutils.intp_t(1), [], []
        for axis in range(len(broadcasts[0])):
            inputs = [(x[axis], own[axis]) for x, own in zip(shapes, broadcasts, strict=True)]
            shape.append(next((length for length, stretches in inputs if not stretches), one))
            pairs += [(length, one if stretches else shape[-1]) for length, stretches in inputs]
        _check_lengths(context, builder, pairs)
        return shape

    def write(output: Any, value: Any, kind: Any) -> None:
        is_double = output.scratch is not None and kind == output.view_type.dtype == types.double
        if not is_double or output.update_mode not in (None, "Add"):
            return usual_write(output, value, kind)
        if output.update_mode:
            value = output.builder.fadd(output.builder.load(output.scratch), value)
        output.builder.store(value, output.scratch)

    def shortened(*arguments: Any) -> Any:
        with (
            patch.object(loops, "compute_itershape", loop_shape),
            patch.object(loops._OutputSlice, "write", write),
        ):
            return compile(*arguments)

    return shortened


@cache
def _compiled_nodes() -> dict[str, Any]:
    return {}


def _node_as_numba(op: Any, node: Any = None, **options: Any) -> tuple[Any, str | None]:
    """A node's function, which equal nodes share, and its key."""
    from pytensor.link.numba.dispatch import basic, elemwise
    from pytensor.tensor.elemwise import DimShuffle
    from pytensor.tensor.math import Dot, Max, Sum

    if isinstance(op, DimShuffle) and op.input_ndim:  # Numba may hold the others as plain numbers
        unit_axes = np.flatnonzero(node.inputs[0].broadcastable).tolist()
        return _shuffle(tuple(op._new_order), frozenset(unit_axes)), repr((op.new_order, unit_axes))
    if isinstance(op, Dot) and all(x.dtype == "float64" for x in node.inputs):
        return _dot, "dot"
    if isinstance(op, Sum | Max) and node.inputs[0].ndim > 1 and node.inputs[0].dtype == "float64":
        rank = node.inputs[0].ndim
        return _reduction(rank, tuple(op.axis or range(rank)), isinstance(op, Sum)), repr(op)
    is_fused = isinstance(op, elemwise.FusedElemwise)
    with patch.object(elemwise, "as_strided", _without_unit_axes if is_fused else as_strided):
        function, key = basic.numba_funcify_and_cache_key(op, node=node, **options)
    if key is None or node is None:
        return function, key
    kinds = [each.type for each in (*node.inputs, *node.outputs)]
    return _compiled_nodes().setdefault(repr((key, kinds)), function), key


def graph_as_numba(inputs: Sequence[Any], outputs: Sequence[Any]) -> Any:
    """A PyTensor graph as a function that compiled code can call."""
    import pymc as pm
    import pytensor
    from pytensor.link.numba.dispatch import basic

    mode = pytensor.compile.get_mode("NUMBA").including("local_remove_all_assert")
    mode = mode.excluding(*_FUTILE_REWRITES)
    # No C++ is compiled, but where PyTensor knows no compiler it fuses fewer loops, and warns.
    with (
        pytensor.config.change_flags(numba__fastmath=True, cxx="clang++"),
        patch.object(basic, "numba_funcify_ensure_cache", _node_as_numba),
    ):
        function = pm.compile(inputs, outputs, mode=mode, on_unused_input="ignore")
    compiled: Any = numba.njit(function.vm.jit_fn.py_func, **_INTERNAL)
    compiled._compiler.compile = _with_short_loops(compiled._compiler.compile)
    return compiled


def _write_joined(_context: Any, arrays: Any, out: Any) -> Any:
    """The values of a tuple of arrays, in turn. PyTensor's join takes a second to compile."""

    def generate(context: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
        start = context.make_array(out)(context, builder, arguments[1]).data
        cursor = cgutils.alloca_once_value(builder, start)

        def write(value: Any, kind: Any) -> None:
            place = builder.load(cursor)
            builder.store(context.cast(builder, value, kind, out.dtype), place)
            builder.store(cgutils.gep(builder, place, 1), cursor)

        for kind, each in zip(arrays, cgutils.unpack_tuple(builder, arguments[0]), strict=True):
            if not isinstance(kind, types.Array):
                write(each, kind)
                continue
            array = context.make_array(kind)(context, builder, each)
            shape = cgutils.unpack_tuple(builder, array.shape)
            with cgutils.loop_nest(builder, shape, cgutils.intp_t) as index:
                source = cgutils.get_item_pointer(context, builder, kind, array, index)
                write(load_item(context, builder, kind, source), kind.dtype)
        return context.get_dummy_value()

    return types.none(arrays, out), generate


write_joined: Any = intrinsic(_write_joined)


def addresses(arrays: Sequence[np.ndarray]) -> np.ndarray:
    """Where each C-contiguous array lies, and its shape. The caller keeps the arrays alive."""
    return np.array([word for each in arrays for word in (each.ctypes.data, *each.shape)], np.int64)


def array_viewer(kinds: Sequence[Any]) -> Any:
    """A function for compiled code that turns `addresses` back into arrays of these types."""
    result = types.Tuple(kinds)

    def generate(context: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
        start = builder.bitcast(arguments[0], cgutils.intp_t.as_pointer())
        words = (builder.load(cgutils.gep(builder, start, slot)) for slot in range(2**31))

        def view(kind: Any) -> Any:
            element = context.get_data_type(kind.dtype)
            data = builder.inttoptr(next(words), element.as_pointer())
            shape = [next(words) for _ in range(kind.ndim)]
            strides = [context.get_constant(types.intp, context.get_abi_sizeof(element))]
            for length in reversed(shape):
                strides.insert(0, builder.mul(strides[0], length))
            array = context.make_array(kind)(context, builder)
            populate_array(array, data, shape, strides[1:], itemsize=strides[-1], meminfo=None)
            return array._getvalue()

        return context.make_tuple(builder, result, [view(kind) for kind in kinds])

    return intrinsic(lambda _context, pointer: (result(pointer), generate))


@cache
def _nutpie_core() -> Any:
    """nutpie's compiled module alone. Its package imports ArviZ and pyplot, which is slow."""
    name = "nutpie._lib"
    if name not in sys.modules:
        package: Any = find_spec("nutpie")
        spec: Any = PathFinder.find_spec(name, package.submodule_search_locations)
        sys.modules[name] = module_from_spec(spec)
        spec.loader.exec_module(sys.modules[name])
    return sys.modules[name]


@cache
def _position_store() -> Any:
    def store(size: int, _size: int, position: Any, stored: Any, _data: Any) -> int:
        for i in range(size):
            stored[i] = position[i]
        return 0

    signature = types.int64(types.uint64, types.uint64, DOUBLES, DOUBLES, types.voidptr)
    return cfunc(store, signature, fingerprint(store))


class NutsChain:
    """One chain of nutpie's sampler, whose draws do not depend on when it pauses.

    `density` has the `size` of a position, and the addresses of its `callback` and of its `data`.
    `low_rank` adapts to correlations, and `settings` are nutpie's.
    """

    def __init__(
        self,
        density: Any,
        start: Callable[[], np.ndarray],
        seed: int,
        low_rank: bool = False,
        **settings: Any,
    ) -> None:
        core, size = _nutpie_core(), density.size
        lengths: dict[str, int] = {}  # of each dimension, which `new_variables` fills in
        self._model = core.PyMcModel(
            core.LogpFunc(density.callback, density.data, density),
            core.ExpandFunc(size, size, _position_store().address, density.data, density),
            core.PyVariable.new_variables(["position"], ["float64"], [(size,)], lengths, {}),
            size,
            lengths,
            {},
            lambda _seed: start(),
            None,
        )
        self._settings = (core.PyNutsSettings.LowRank if low_rank else core.PyNutsSettings.Diag)(
            seed
        )
        self._settings.update(settings | {"num_chains": 1})
        self._sampler: Any = None
        self._whole_trace: Any = None
        self._progress = [0]  # a list, so that nutpie's callback holds no reference to the chain

    @property
    def iterations(self) -> int:
        """So far, warm-up included."""
        return self._progress[0]

    def go_on(self) -> None:
        core, progress = _nutpie_core(), self._progress

        def note(chains: list[Any]) -> None:
            progress[0] = chains[0].finished_draws

        if self._sampler is None:
            silent, storage = core.ProgressType.none(), core.PyStorage.arrow()
            self._sampler = core.PySampler.from_pymc(
                self._settings, 1, self._model, silent, note, POLL_MILLISECONDS, storage
            )
        elif self._whole_trace is None:
            self._sampler.resume()

    def pause_if_reached(self, iterations: int) -> bool:
        if self._whole_trace is None and self.iterations >= iterations:
            self._sampler.pause()
            return True
        with suppress(TimeoutError):  # how nutpie says "not finished"
            if self._whole_trace is None and self._sampler.is_finished():
                self._sampler.wait(None)
                self._whole_trace = self._sampler.take_results().get_arrow_trace()
        return self._whole_trace is not None

    def trace(self) -> tuple[Any, Any]:
        """Arrow tables of the positions and of their statistics, warm-up included."""
        (positions,), (statistics,) = self._whole_trace or self._sampler.inspect().get_arrow_trace()
        return positions, statistics

    def close(self) -> None:
        if self._sampler is not None and not self._sampler.is_empty(ignore_error=True):
            self._sampler.abort()
