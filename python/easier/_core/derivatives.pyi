from collections.abc import Callable, Sequence
from typing import TypeAlias, overload

from .._types import Operand
from .programs import Program
from .tensors import Tensor

_Function: TypeAlias = Callable[[Tensor], Tensor]
_Coupled: TypeAlias = Callable[[list[Tensor]], Sequence[Operand]]
_OfSeveral: TypeAlias = Callable[[list[Tensor]], Tensor]
_Rule: TypeAlias = Callable[[Tensor, Tensor], Tensor]
_CoupledRule: TypeAlias = Callable[[list[Tensor], list[Tensor]], Sequence[Operand]]

@overload
def jvp(f: _Function, x: Tensor, tangent: Operand) -> tuple[Tensor, Tensor]: ...
@overload
def jvp(
    f: _Coupled, x: Sequence[Tensor], tangent: Sequence[Operand]
) -> tuple[list[Tensor], list[Tensor]]: ...
@overload
def vjp(f: _Function, x: Tensor, cotangent: Operand) -> tuple[Tensor, Tensor]: ...
@overload
def vjp(
    f: _Coupled, x: Sequence[Tensor], cotangent: Sequence[Operand]
) -> tuple[list[Tensor], list[Tensor]]: ...
@overload
def value_and_grad(f: _Function, x: Tensor) -> tuple[Tensor, Tensor]: ...
@overload
def value_and_grad(f: _OfSeveral, x: Sequence[Tensor]) -> tuple[Tensor, list[Tensor]]: ...
@overload
def grad(f: _Function, x: Tensor) -> Tensor: ...
@overload
def grad(f: _OfSeveral, x: Sequence[Tensor]) -> list[Tensor]: ...
def stop_gradient(x: Operand) -> Tensor: ...
@overload
def with_derivative(
    f: _Function, x: Tensor, *, jvp: _Rule | None = ..., vjp: _Rule | None = ...) -> Tensor: ...
@overload
def with_derivative(
    f: _Coupled, x: Sequence[Tensor], *, jvp: _CoupledRule | None = ...,
    vjp: _CoupledRule | None = ...) -> list[Tensor]: ...
def repeat(step: Program[object], count: int, *, states: int = ..., bytes: float = ...) -> None: ...
def repeat_while(
    step: Program[object], goes_on: Callable[[], object], *, states: int = ...,
    bytes: float = ...) -> int: ...
