"""The kinds of arguments that the stubs speak of."""
import os
from collections.abc import Callable, Sequence
from typing import Any, TypeAlias, TypeVar, Union

import numpy
import numpy.typing

from ._core.loaders import Loader
from ._core.tensors import Tensor

Array: TypeAlias = numpy.typing.NDArray[Any]
Number: TypeAlias = Union[float, numpy.number[Any], numpy.bool_]
Operand: TypeAlias = Union[Tensor, Number, Array, Sequence["Operand"]]
Values: TypeAlias = Union[Loader, numpy.typing.ArrayLike]
Shape: TypeAlias = Union[int, Sequence[int]]
Path: TypeAlias = Union[str, os.PathLike[str]]

_Function = TypeVar("_Function", bound=Callable[..., Any])


def method_of(owner: type, name: str = "") -> Callable[[_Function], _Function]:
    """Adds a function to one of the extension's classes, whose stub must list it."""
    def add(function: _Function) -> _Function:
        setattr(owner, name or function.__name__, function)
        return function
    return add
