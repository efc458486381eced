"""Refuses a recorded function that gives a tensor's name to something else.

`self.u = self.u + 1` and `old, new = new, old` run no code of Tensor's. They would happen once,
while recording, and the program's calls would go without them. So all the names that the function
can reach are looked at before and after it.
"""
import collections
import contextlib
import functools
import sys
import types
from collections.abc import Callable, Iterator
from typing import Any

from ._core import refuse
from ._core.tensors import Tensor

_PLAIN = {type(None), bool, int, float, complex, str, bytes}
_CODE = (types.FunctionType, types.MethodType, types.ModuleType, type)

_Names = dict[Any, Any]


def _global_names(code: types.CodeType) -> Iterator[str]:
    yield from code.co_names
    for constant in code.co_consts:
        if isinstance(constant, types.CodeType):
            yield from _global_names(constant)


def _names_of_function(function: types.FunctionType) -> _Names:
    names = {name: function.__globals__.get(name) for name in _global_names(function.__code__)}
    for name, cell in zip(function.__code__.co_freevars, function.__closure__ or ()):
        with contextlib.suppress(ValueError):
            names[name] = cell.cell_contents
    return {**names, "__defaults__": function.__defaults__,
            "__kwdefaults__": function.__kwdefaults__}


def _attributes(holder: Any) -> _Names:
    """Runs none of the object's own code."""
    names: _Names = {"__class__": type(holder)}
    with contextlib.suppress(AttributeError):
        names.update(object.__getattribute__(holder, "__dict__"))
    for base in type(holder).__mro__:
        for name, member in vars(base).items():
            if isinstance(member, types.MemberDescriptorType):
                with contextlib.suppress(AttributeError):
                    names[name] = member.__get__(holder)
    return names


def _is_installed(module: str) -> bool:
    return "-packages" in (getattr(sys.modules.get(module), "__file__", None) or "")


class _Survey:
    """Looks into the user's own code and data, and not into that of libraries."""

    def __init__(self, function: Any):
        while isinstance(function, functools.partial):
            function = function.func
        self.package = str(getattr(function, "__module__", "")).partition(".")[0]

    def is_own(self, module: Any, *, or_standard: bool = False) -> bool:
        package = str(module).partition(".")[0]
        if package in sys.stdlib_module_names:
            return or_standard
        return package != "easier" and (package == self.package or not _is_installed(package))

    def names_in(self, holder: Any) -> _Names:
        kind = type(holder)
        if issubclass(kind, dict):
            return dict(dict.items(holder))
        if issubclass(kind, list | tuple | collections.deque):
            return dict(enumerate(holder))
        if issubclass(kind, types.FunctionType):
            names = _names_of_function(holder)
            # A library's decorator has the user's function in its closure.
            is_own = self.is_own(holder.__globals__.get("__name__"))
            return names if is_own else {name: names.get(name)
                                         for name in holder.__code__.co_freevars}
        if issubclass(kind, types.BuiltinMethodType):
            return {"__self__": holder.__self__}
        if issubclass(kind, types.ModuleType):
            return dict(vars(holder)) if self.is_own(holder.__name__) else {}
        if issubclass(kind, type):
            is_own = self.is_own(holder.__module__)
            return {**vars(holder), "__bases__": holder.__bases__} if is_own else {}
        return _attributes(holder) if self.is_own(kind.__module__, or_standard=True) else {}

    def reached(self, start: Any, *, through_code: bool) -> Iterator[tuple[Any, _Names]]:
        """Each object on the way, and what its names stand for."""
        seen, waiting = {id(start): start}, [start]
        while waiting:
            holder = waiting.pop()
            if not through_code and issubclass(type(holder), _CODE):
                continue
            names = {name: value for name, value in self.names_in(holder).items()
                     if type(value) not in _PLAIN}
            yield holder, names
            for value in names.values():
                if id(value) not in seen:
                    seen[id(value)] = value
                    waiting.append(value)

    def tensors_in(self, data: Any) -> list[int]:
        """With the library's other objects, which hold some out of sight."""
        return [id(x) for x, _ in self.reached(data, through_code=False)
                if (not x._is_temporary if issubclass(type(x), Tensor)
                    else type(x).__module__ == "easier")]


def _run_watched(function: Callable[..., Any], *arguments: Any) -> Any:
    survey = _Survey(function)
    before = [entry for entry in survey.reached(function, through_code=True) if entry[1]]
    try:
        result = function(*arguments)
    except UnboundLocalError as error:
        error.add_note("To change a tensor u from outside the function, write u[...] += value or "
                       "u[...] = value.")
        raise
    for holder, names in before:
        now = survey.names_in(holder)
        for name, old in names.items():
            new = now.get(name)
            if new is old or new is None:
                continue
            if (tensors := survey.tensors_in(old)) and tensors != survey.tensors_in(new):
                _refuse_binding(holder, name)
    return result


def _refuse_binding(holder: Any, name: Any) -> None:
    kind = type(holder).__name__
    is_item = isinstance(holder, dict | list | collections.deque)
    what = f"item {name!r} of a {kind}" if is_item else f'"{name}"'
    refuse(f"the function binds {what} anew, which happens only while it is recorded, and not when "
           "the program runs; change a tensor in place, with x[...] = value or x += value, and "
           "exchange two with easier.swap(a, b)")


def watched(function: Callable[..., Any]) -> Callable[..., Any]:
    return functools.partial(_run_watched, function)
