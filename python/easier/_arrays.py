"""NumPy's arrays, in the form that the library reads."""
from typing import Any

import numpy

from ._core import refuse
from ._types import Array

_WIDENED = {"int8": "int32", "int16": "int32", "uint8": "int32", "uint16": "int32",
            "uint32": "int64", "uint64": "int64", "float16": "float32"}
_KEPT = ("bool", "int32", "int64", "float32", "float64")


def plain(values: Any, dtype: numpy.dtype[Any] | None) -> Array:
    """Contiguous, aligned, in this machine's byte order, and of `dtype` or else the nearest that a
    tensor has. No value changes on the way."""
    if isinstance(values, numpy.ma.MaskedArray) and values.mask.any():
        refuse("a tensor cannot hold masked values; use the array's filled()")
    if isinstance(values, list | tuple) and values and all(isinstance(x, int) for x in values):
        # NumPy would round them all to floats.
        if not -2**63 <= min(values) <= max(values) < 2**63:
            refuse("the list holds an integer that is too large for int64")
    array = numpy.asarray(values)
    name = _WIDENED.get(array.dtype.name, array.dtype.name)
    if name not in _KEPT:
        refuse(f"a tensor cannot hold values of dtype {array.dtype}; it has {', '.join(_KEPT)}")
    if array.dtype.name == "uint64" and int(array.max(initial=0)) >= 2**63:
        refuse(f"the uint64 value {array.max()} is too large for int64")
    if dtype == numpy.int64 and array.size and not name.startswith("int"):
        refuse(f"expected integers, but got values of dtype {array.dtype}")
    if name == "bool":
        # A view of other bytes may hold more than 0 and 1.
        array = numpy.asarray(array.view(numpy.uint8) != 0)
    return numpy.require(array, name if dtype is None else dtype, ["C", "A", "E"])
