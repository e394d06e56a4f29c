"""glibc keeps freed memory for its process. After work that needed much, a small hub wants it back."""

import ctypes
import gc
import platform


def return_free_memory() -> None:
    gc.collect()
    if platform.libc_ver()[0] == "glibc":
        ctypes.CDLL(None).malloc_trim(0)
