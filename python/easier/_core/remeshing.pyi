from collections.abc import Mapping, Sequence
from typing import Literal, TypeAlias

from numpy.typing import ArrayLike

from .._types import Operand
from .maps import Selector
from .meshes import Mesh, PeriodicLink
from .runtimes import Runtime
from .tensors import Tensor

_Elements: TypeAlias = ArrayLike | Sequence[ArrayLike]

def make_mesh(
    runtime: Runtime, dimension: int, points: ArrayLike, cells: _Elements, *,
    boundaries: Mapping[str, _Elements] = ..., regions: Mapping[str, ArrayLike] = ...,
    node_numbers: ArrayLike = ..., cell_numbers: ArrayLike = ...,
    links: Sequence[PeriodicLink] = ...) -> Mesh: ...

class Refined(Mesh):
    @property
    def parent(self) -> Selector: ...

def refine_mesh(mesh: Mesh) -> Refined: ...

class Transfer:
    def __init__(
        self, source: Mesh, target: Mesh, fields: Literal["cells", "nodes"] = ...) -> None: ...
    def __call__(self, field: Operand) -> Tensor: ...
    @property
    def cell(self) -> Selector: ...
    @property
    def distance(self) -> Tensor: ...
