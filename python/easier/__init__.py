"""Simulations on unstructured meshes, written once and run on any ranks and back end.

    runtime = easier.Runtime()
    mesh = easier.rectangle_mesh(runtime, (100, 100))
    cells, faces = mesh.cells(), mesh.faces()
    u = easier.Tensor(cells, 0.0)

    @easier.compile
    def step():
        flux = faces.right(u) - faces.left(u)
        u[...] += 0.1 * (faces.into_left(flux) - faces.into_right(flux))

Every rank runs the same script. A call marked "Collective" must be made by all, in one order.
"""
from . import _indexing, _job, _methods  # noqa: F401
from ._compile import compile as compile  # noqa: F401
from ._core import Error as Error  # noqa: F401
from ._core.derivatives import *  # noqa: F401, F403
from ._core.elements import *  # noqa: F401, F403
from ._core.files import *  # noqa: F401, F403
from ._core.loaders import *  # noqa: F401, F403
from ._core.maps import *  # noqa: F401, F403
from ._core.matrices import *  # noqa: F401, F403
from ._core.meshes import *  # noqa: F401, F403
from ._core.nonlinear import *  # noqa: F401, F403
from ._core.operations import *  # noqa: F401, F403
from ._core.parts import *  # noqa: F401, F403
from ._core.programs import *  # noqa: F401, F403
from ._core.remeshing import *  # noqa: F401, F403
from ._core.runs import *  # noqa: F401, F403
from ._core.runtimes import *  # noqa: F401, F403
from ._core.runtimes import version
from ._core.solvers import *  # noqa: F401, F403
from ._core.tensors import *  # noqa: F401, F403
from ._core.volumes import *  # noqa: F401, F403
from ._meshio import from_meshio as from_meshio  # noqa: F401
from ._numpy import *  # noqa: F401, F403
from ._scipy import sparse_matrix as sparse_matrix  # noqa: F401
from ._types import Operand as Operand  # noqa: F401

__version__ = version()
