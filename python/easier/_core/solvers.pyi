from collections.abc import Callable, Sequence
from typing import Literal, TypeAlias, overload

from numpy.typing import DTypeLike

from .._types import Operand
from .matrices import Linsys
from .runtimes import Runtime
from .tensors import Tensor

_Krylov: TypeAlias = Literal["cg", "gmres", "bicgstab", "fgmres"]
_RungeKutta: TypeAlias = Literal["euler", "ssp2", "ssp3", "rk4"]
_Operator: TypeAlias = Callable[[Tensor], Tensor]
_Coupled: TypeAlias = Callable[[list[Tensor]], Sequence[Operand]]
_Monitor: TypeAlias = Callable[[int, float], object]

class Preconditioner:
    def __call__(self, residual: Tensor) -> Tensor: ...

def jacobi(diagonal: Tensor) -> Preconditioner: ...
def chebyshev(matrix: _Operator, diagonal: Tensor, steps: int = ...) -> Preconditioner: ...

class Multigrid:
    def __call__(self, residual: Tensor) -> Tensor: ...
    def update(self) -> None: ...
    @property
    def levels(self) -> list[tuple[int, int]]: ...
    @property
    def complexity(self) -> float: ...
    def summary(self) -> str: ...

def multigrid(
    matrix: Linsys, *, near_null: Tensor | None = ..., precision: DTypeLike = ...) -> Multigrid: ...
def rigid_body_modes(points: Tensor) -> Tensor: ...

class SolverResult:
    @property
    def converged(self) -> bool: ...
    @property
    def reason(self) -> str: ...
    @property
    def iterations(self) -> int: ...
    @property
    def residual(self) -> float: ...
    @property
    def relative_residual(self) -> float: ...
    def __bool__(self) -> bool: ...

class Solver:
    def __init__(
        self, runtime: Runtime, matrix: _Operator, like: Tensor, *, method: _Krylov = ...,
        preconditioner: _Operator | None = ..., restart: int = ...,
        host_preconditioner: _Operator | None = ...) -> None: ...
    def solve(
        self, b: Tensor, x: Tensor, *, rtol: float = ..., atol: float = ...,
        max_iterations: int = ..., monitor: _Monitor | None = ...) -> SolverResult: ...

class CoupledSolver:
    def __init__(
        self, runtime: Runtime, matrix: _Coupled, like: Sequence[Tensor], *, method: _Krylov = ...,
        preconditioner: _Coupled | None = ..., restart: int = ...,
        host_preconditioner: _Coupled | None = ...) -> None: ...
    def solve(
        self, b: Sequence[Tensor], x: Sequence[Tensor], *, rtol: float = ..., atol: float = ...,
        max_iterations: int = ..., monitor: _Monitor | None = ...) -> SolverResult: ...

@overload
def advance(
    scheme: _RungeKutta, state: Tensor, dt: Operand, rates: _Operator,
    first: Tensor | None = ...) -> None: ...
@overload
def advance(
    scheme: _RungeKutta, state: Sequence[Tensor], dt: Operand, rates: _Coupled,
    first: Sequence[Tensor] | None = ...) -> None: ...
