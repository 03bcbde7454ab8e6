"""Serves orders in a pool of threads until a bad one crashes the C library.

By then the stack goes from Python into C (qsort), back into Python, and into C again.
"""

import ctypes
import traceback
from concurrent.futures import ThreadPoolExecutor
from typing import Any

libc = ctypes.CDLL(None)
Compare = ctypes.CFUNCTYPE(ctypes.c_int, ctypes.POINTER(ctypes.c_int), ctypes.POINTER(ctypes.c_int))
PRICES = {1: b"150", 2: b"75", 3: b"20"}


def price(item: int) -> int:
    if item not in PRICES:
        traceback.print_stack()
    return int(libc.atoi(PRICES.get(item)))  # None becomes a null pointer


def by_price(a: Any, b: Any) -> int:
    return price(a[0]) - price(b[0])


def serve(order: list[int]) -> list[int]:
    items = (ctypes.c_int * len(order))(*order)
    libc.qsort(items, len(order), ctypes.sizeof(ctypes.c_int), Compare(by_price))
    return list(items)


with ThreadPoolExecutor(1) as pool:
    list(pool.map(serve, [[1, 2, 3], [2, 404, 1]]))
