"""The methods that a NumPy array has, and those that any Python object should."""
from collections.abc import Callable
from typing import Any

from ._core import operations, refuse
from ._core.tensors import Tensor, _Copy
from ._types import method_of


def _reduction(name: str) -> Callable[..., Tensor]:
    def reduce(x: Tensor, axis: int | None = None) -> Tensor:
        result: Tensor = getattr(operations, name)(x, axis=axis)
        return result
    reduce.__name__, reduce.__doc__ = name, f"As easier.{name}(x, axis=axis)."
    return reduce


for _name in ("sum", "prod", "mean", "min", "max", "any", "all"):
    method_of(Tensor)(_reduction(_name))


@method_of(Tensor)
def astype(x: Tensor, dtype: Any) -> Tensor:
    """As easier.cast."""
    return operations.cast(x, dtype)


@method_of(Tensor)
def reshape(x: Tensor, *shape: Any) -> Tensor:
    """A copy of each element's value in another shape."""
    return _Copy(operations.reshape(x, shape[0] if len(shape) == 1 else shape))


def _reversed_axes(x: Tensor) -> Tensor:
    """A copy of each element's value with its axes reversed."""
    return _Copy(operations.transpose(x, range(x.ndim)[::-1]))


setattr(Tensor, "T", property(_reversed_axes))
setattr(Tensor, "ndim", property(lambda x: len(x.shape), doc="The axes of one element's value."))
setattr(Tensor, "__hash__", object.__hash__)
setattr(Tensor, "__copy__", lambda x: x.copy())
setattr(Tensor, "__deepcopy__", lambda x, memo: x.copy())


@method_of(Tensor)
def __format__(x: Tensor, specification: str) -> str:
    if specification:
        refuse("a tensor cannot be formatted as a number; read its item() on all ranks first")
    return repr(x)


@method_of(Tensor)
def __repr__(x: Tensor) -> str:
    # Reading the values is collective, and one rank may well print alone.
    place = "replicated" if x.set is None else f'on "{x.set.name}" ({x.set.size} elements)'
    return f"<easier.Tensor {place}, shape {x.shape}, {x.dtype}>"
