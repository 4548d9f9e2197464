"""Declares kernels to Numba. The annotations of a kernel are the one signature that it takes."""

import inspect
import shutil
from collections.abc import Callable
from typing import Annotated, Any, get_args, get_origin

import numba
from numba import types
from numpy.typing import NDArray

from .cache import find_folder

Array = NDArray[Any]
Ints1d = Annotated[Array, types.int64[::1]]
Ints2d = Annotated[Array, types.int64[:, ::1]]
Bools2d = Annotated[Array, types.boolean[:, ::1]]
Bools3d = Annotated[Array, types.boolean[:, :, ::1]]
Doubles1d = Annotated[Array, types.float64[::1]]
Floats1d = Annotated[Array, types.float32[::1]]
Floats2d = Annotated[Array, types.float32[:, ::1]]
Floats3d = Annotated[Array, types.float32[:, :, ::1]]
# Unlike the others, this need not be contiguous.
StridedFloats2d = Annotated[Array, types.float32[:, :]]

# Sums may be reordered, so that loops are vectorized. Infinity and NaN keep their meaning.
_OPTIONS: dict[str, Any] = {
    "fastmath": {"reassoc", "contract", "arcp", "nsz"},
    "error_model": "numpy",
    "nogil": True,
    "no_cfunc_wrapper": True,
}


def subroutine(function: Callable[..., Any]) -> Callable[..., Any]:
    """Mark a function that only kernels call. It is compiled into each of them."""
    return numba.njit(**_OPTIONS)(function)


def kernel(function: Callable[..., Any]) -> Callable[..., Any]:
    """Compile a function that Python calls, or read it from the cache."""
    parameters = inspect.signature(function).parameters.values()
    signature = tuple(_to_numba(parameter.annotation) for parameter in parameters)
    if folder := find_folder():
        users_folder = numba.config.CACHE_DIR  # type: ignore[attr-defined]
        numba.config.CACHE_DIR = str(folder)  # type: ignore[attr-defined]
        try:
            return numba.njit(signature, cache=True, **_OPTIONS)(function)
        except Exception:
            # The cache is damaged or its disk is full. Any other error is raised again below.
            shutil.rmtree(folder, ignore_errors=True)
        finally:
            numba.config.CACHE_DIR = users_folder  # type: ignore[attr-defined]
    return numba.njit(signature, **_OPTIONS)(function)


def _to_numba(annotation: Any) -> Any:
    if get_origin(annotation) is tuple:
        return types.Tuple([_to_numba(part) for part in get_args(annotation)])
    return numba.typeof(annotation()) if isinstance(annotation, type) else get_args(annotation)[1]
