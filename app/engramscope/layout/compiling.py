"""Compiles kernels with numba, when they are first needed."""

from collections.abc import Callable
from functools import cache
from typing import ParamSpec, TypeVar, cast

Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")


def kernel(function: Callable[Arguments, Result]) -> Callable[Arguments, Result]:
    """Wraps a function so that it is compiled on first use, and runs without the GIL."""
    return cast(Callable[Arguments, Result], _compiled(function))


@cache
def _compiled(function: object) -> object:
    # Importing numba takes half a second, and only large graphs need it.
    import numba

    # The maths flags let inner loops vectorise.
    return numba.njit(cache=True, nogil=True, fastmath=True, error_model="numpy")(function)
