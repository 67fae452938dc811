"""Keep glibc from sitting on freed memory, which would make the daemon grow with every edit. Elsewhere, do nothing."""

import ctypes
import sys

_M_ARENA_MAX = -8


def share_one_heap() -> None:
    """Each request has a thread, and each thread would get a heap of its own."""
    _call("mallopt", _M_ARENA_MAX, 1)


def release_freed_memory() -> None:
    _call("malloc_trim", 0)


def _call(name: str, *arguments: int) -> None:
    if sys.platform == "linux" and (function := getattr(ctypes.CDLL(None), name, None)):
        function(*arguments)
