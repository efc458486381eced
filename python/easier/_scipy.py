"""Matrices from and to SciPy."""
from typing import Any

import numpy

from ._core import refuse
from ._core.matrices import Linsys, _sparse_matrix
from ._core.runtimes import Runtime, Set
from ._core.tensors import element_index
from ._types import method_of


def sparse_matrix(runtime: Runtime, rows: Set, matrix: Any) -> Linsys:
    """Collective. A copy of a SciPy sparse matrix that every rank holds whole."""
    if not hasattr(matrix, "tocoo"):
        raise TypeError(f"expected a SciPy sparse matrix, but got {type(matrix).__name__}")
    if matrix.shape != (rows.size, rows.size):
        refuse(f'the matrix has shape {matrix.shape}, but "{rows.name}" has {rows.size} elements')
    entries = matrix.tocoo()
    return _sparse_matrix(runtime, rows, entries.row, entries.col, entries.data)


@method_of(Linsys)
def to_scipy(matrix: Linsys) -> Any:
    """Collective. All of the matrix on every rank, as a scipy.sparse.csr_array."""
    import scipy.sparse

    diagonal, coefficients = matrix.diagonal(), matrix.coefficients()
    index = element_index(matrix.rows)
    row, column = matrix.into_row.selector(index), matrix.column(index)
    has_shapes = not matrix.has_blocks and (diagonal.shape or coefficients.shape)
    if has_shapes or row.shape or column.shape or matrix.into_row.how != "sum":
        refuse("to_scipy() needs a matrix that sums one number or block for each entry")
    size, block = matrix.rows.size, diagonal.shape[0] if matrix.has_blocks else 1
    values = numpy.concatenate([diagonal.collect(), coefficients.collect()])
    row_in_block, column_in_block = numpy.indices((block, block)).reshape(2, -1)
    places = [(block * numpy.append(numpy.arange(size), ends.collect())[:, None] + within).ravel()
              for ends, within in ((row, row_in_block), (column, column_in_block))]
    return scipy.sparse.csr_array((values.ravel(), tuple(places)), shape=(size * block,) * 2)
