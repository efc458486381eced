from collections.abc import Callable
from typing import Generic, TypeVar

_Result = TypeVar("_Result", covariant=True)

class Program(Generic[_Result]):
    def __call__(self) -> _Result: ...
    def plan(self) -> str: ...

def _compile(function: Callable[[], _Result]) -> Program[_Result]: ...
