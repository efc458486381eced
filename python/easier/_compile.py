"""The decorator that compiles a function."""
import functools
import inspect
from collections.abc import Callable
from typing import Any, TypeVar, overload

from ._core import refuse
from ._core.programs import Program, _compile

_Result = TypeVar("_Result")


def _required(function: Callable[..., Any]) -> list[str]:
    try:
        parameters = inspect.signature(function).parameters
    except ValueError:  # It is not written in Python.
        return []
    return [name for name, given in parameters.items() if given.default is given.empty
            and given.kind not in (given.VAR_POSITIONAL, given.VAR_KEYWORD)]


@overload
def compile(function: Callable[[], _Result]) -> "Program[_Result]": ...


@overload
def compile(
    function: Callable[[Any], _Result]) -> "functools.cached_property[Program[_Result]]": ...


def compile(function: Callable[..., Any]) -> Any:
    """Collective. Calls `function` once to record what it does to tensors, and compiles that. No
    tensor changes until the program is called. A method is compiled when it is first used.

    The program changes what the function changes in place, as with `u += 1` or `u[...] = v`, and
    returns the tensors that it returns. Any other tensor that it makes is a temporary.

    Python's loops, branches and numbers stay as they were while recording. Keep what will change,
    such as a time step, in a replicated tensor, and choose with easier.where.
    """
    required = _required(function)
    if required == ["self"]:
        @functools.wraps(function)
        def of_object(self: Any) -> Any:
            return compile(function.__get__(self))
        return functools.cached_property(of_object)
    if required:
        refuse(f"a compiled function takes no arguments, but this needs {', '.join(required)}; let "
               "it use tensors from outside, as in easier.compile(lambda: step(u, dt))")
    if inspect.isgeneratorfunction(function) or inspect.iscoroutinefunction(function):
        refuse("a generator or a coroutine cannot be compiled")
    return functools.update_wrapper(_compile(function), function, updated=())


setattr(Program, "__class_getitem__", classmethod(lambda program, result: program))
setattr(Program, "__repr__", lambda self: f"<easier.Program {getattr(self, '__name__', '')}>")
