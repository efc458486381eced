import pytest

import easier


@pytest.fixture(scope="session")
def runtime():
    """The interpreter compiles nothing, and the bindings are the same for every back end."""
    return easier.Runtime(backend="none")


@pytest.fixture
def cells(runtime):
    return easier.Set(runtime, "cells", 5)
