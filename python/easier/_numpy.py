"""NumPy's names for the operations, and NumPy's own functions on tensors."""
from collections.abc import Callable
from typing import Any

import numpy

from ._core import operations, refuse, tensors
from ._core.tensors import Tensor
from ._types import Array, method_of

__all__ = ["absolute", "arccos", "arcsin", "arctan", "arctan2", "clip", "concatenate", "inv",
           "power"]

absolute = operations.abs
arccos = operations.acos
arcsin = operations.asin
arctan = operations.atan
arctan2 = operations.atan2
clip = operations.clamp
concatenate = operations.concat
inv = operations.inverse
power = operations.pow

_OPERATORS = {
    "add": "add", "subtract": "sub", "multiply": "mul", "divide": "truediv", "remainder": "mod",
    "negative": "neg", "positive": "pos", "equal": "eq", "not_equal": "ne", "less": "lt",
    "less_equal": "le", "greater": "gt", "greater_equal": "ge", "bitwise_and": "and",
    "bitwise_or": "or", "bitwise_xor": "xor", "invert": "invert", "left_shift": "lshift",
    "right_shift": "rshift"}

_UFUNCS: dict[str, Callable[..., Tensor]] = {
    **vars(operations),
    **{name: globals()[name] for name in __all__},
    **{name: getattr(Tensor, f"__{method}__") for name, method in _OPERATORS.items()},
    "square": lambda x: operations.pow(x, 2)}

#: Those that mean for a tensor what they do for each element's value.
_FUNCTIONS: dict[Any, Callable[..., Tensor]] = {
    **{getattr(numpy, name): _UFUNCS[name] for name in (
        "where", "clip", "stack", "concatenate", "reshape", "broadcast_to", "einsum", "cross")},
    **{getattr(numpy.linalg, name): _UFUNCS[name] for name in ("det", "inv", "solve")},
    **{getattr(numpy, name): getattr(tensors, name) for name in (
        "zeros_like", "ones_like", "full_like")},
    **{getattr(numpy, name): getattr(Tensor, name) for name in (
        "sum", "prod", "mean", "min", "max", "any", "all", "copy")},
    numpy.linalg.norm: lambda x, *, axis=None: operations.norm(x, axis),
    numpy.amin: Tensor.min,
    numpy.amax: Tensor.max,
    numpy.transpose: lambda x, axes=None: operations.transpose(x, axes or range(x.ndim)[::-1])}


@method_of(Tensor)
def __array_ufunc__(x: Tensor, ufunc: Any, method: str, *operands: Any, **options: Any) -> Tensor:
    if ufunc.__name__ not in _UFUNCS or method != "__call__" or options:
        refuse(f"numpy.{ufunc.__name__} cannot be used on tensors"
               f"{' in this way' if ufunc.__name__ in _UFUNCS else ''}; collect() gives an array")
    return _UFUNCS[ufunc.__name__](*operands)


@method_of(Tensor)
def __array_function__(x: Tensor, function: Any, types: Any, arguments: Any, options: Any) -> Any:
    if function not in _FUNCTIONS:
        refuse(f"numpy.{function.__name__} cannot be used on tensors; collect() gives an array")
    return _FUNCTIONS[function](*arguments, **options)


@method_of(Tensor)
def __array__(x: Tensor, dtype: Any = None, copy: bool | None = None) -> Array:
    """Collective. As collect()."""
    if copy is False:
        raise ValueError("a tensor's values cannot be had without a copy")
    return numpy.asarray(x.collect(), dtype)
