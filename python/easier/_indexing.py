"""NumPy's indices, on the axes of each element's value."""
import dataclasses
import operator
from collections.abc import Iterator
from typing import Any

import numpy

from ._core import refuse
from ._core.operations import broadcast_to, reshape, stack
from ._core.tensors import Tensor, _Copy
from ._types import Operand, method_of


@dataclasses.dataclass
class _Cut:
    """A key, split into what the library does at once and what is made of that."""

    #: For each axis an integer, a tensor, or the two ends of a range.
    indices: list[Any] = dataclasses.field(default_factory=list)
    #: The positions that a list or a slice with a step takes, by the axis of the library's result.
    picks: dict[int, list[int]] = dataclasses.field(default_factory=dict)
    #: The axes of the final result that None adds.
    new_axes: list[int] = dataclasses.field(default_factory=list)


def _is_list(item: Any) -> bool:
    return isinstance(item, list | tuple | range | numpy.ndarray) and numpy.ndim(item) > 0


def _integer(item: Any) -> int:
    if isinstance(item, bool | numpy.bool_) or not hasattr(item, "__index__"):
        refuse("an index is an integer, a slice, a list of integers, an integer tensor, None or "
               f"..., not {type(item).__name__}")
    return operator.index(item)


def _spelt_out(shape: tuple[int, ...], key: Any) -> list[Any]:
    items = list(key) if isinstance(key, tuple) else [key]
    if not shape and isinstance(key, slice) and key == slice(None):
        return []
    spare = len(shape) - sum(item is not None and item is not ... for item in items)
    if spare < 0:
        refuse(f"too many indices for a value of shape {shape}: the set is not an axis, so write "
               "x[0] for NumPy's x[:, 0], and pick elements with a Selector")
    lists = sum(map(_is_list, items))
    single = [i for i, item in enumerate(items)
              if not (item is None or item is ... or isinstance(item, slice))]
    if lists > 1 or (lists and single[-1] - single[0] >= len(single)):
        refuse("a list can index only one axis, and integers only next to it; index in two steps")
    dots = [i for i, item in enumerate(items) if item is ...]
    if dots:
        items[dots[0]:dots[0] + 1] = [slice(None)] * spare
    return items


def _cut(shape: tuple[int, ...], key: Any) -> _Cut:
    cut, kept = _Cut(), 0
    for item in _spelt_out(shape, key):
        if item is None:
            cut.new_axes.append(kept + len(cut.new_axes))
        elif isinstance(item, Tensor):
            if item.dtype == bool:
                refuse("a tensor cannot be indexed by a mask; use easier.where(mask, a, b)")
            cut.indices.append(item)
            kept += len(item.shape)
        elif isinstance(item, slice) or _is_list(item):
            length = shape[len(cut.indices)]
            taken = range(length)[item] if isinstance(item, slice) else list(map(_integer, item))
            if not taken:
                refuse(f"{item} takes nothing of an axis of length {length}")
            if isinstance(taken, range) and taken.step == 1:
                cut.indices.append((taken.start, taken.stop))
            else:
                cut.indices.append((0, length))
                cut.picks[kept] = list(taken)
            kept += 1
        else:
            cut.indices.append(_integer(item))
    return cut


def _at(x: Tensor, axis: int, position: int) -> list[Any]:
    return [(0, length) for length in x.shape[:axis]] + [position]


@method_of(Tensor)
def __getitem__(x: Tensor, key: Any) -> Tensor:
    """A copy of a part of each element's value."""
    cut = _cut(x.shape, key)
    part = x._part(cut.indices)
    for axis, positions in cut.picks.items():
        part = stack([part._part(_at(part, axis, i)) for i in positions], axis)
    shape = list(part.shape)
    for axis in cut.new_axes:
        shape.insert(axis, 1)
    return _Copy(reshape(part, shape))


def _put_picks(part: Tensor, picks: list[tuple[int, list[int]]], value: Tensor) -> Tensor:
    """`part`, with `value` in the picked places."""
    if not picks:
        return value
    (axis, positions), part = picks[0], part.copy()
    others = [(later - 1, taken) for later, taken in picks[1:]]
    for i, position in enumerate(positions):
        place = _at(part, axis, position)
        part._assign(place, _put_picks(part._part(place), others, value._part(_at(value, axis, i))))
    return part


@method_of(Tensor)
def __setitem__(x: Tensor, key: Any, value: Operand) -> None:
    """Stores into a part of each element's value, or with x[...] into all of it."""
    cut = _cut(x.shape, key)
    if cut.picks or cut.new_axes:
        shape = x[key].shape
        plain = [length for axis, length in enumerate(shape) if axis not in cut.new_axes]
        value = _put_picks(x._part(cut.indices), list(cut.picks.items()),
                           reshape(broadcast_to(value, shape), plain))
    x._assign(cut.indices, value)


@method_of(Tensor)
def __iter__(x: Tensor) -> Iterator[Tensor]:
    """Along the first axis of each element's value, as in h, u, v = q."""
    if not x.shape:
        refuse("a tensor of shape () has no axis to go along; collect() gives its elements")
    return (x[i] for i in range(x.shape[0]))
