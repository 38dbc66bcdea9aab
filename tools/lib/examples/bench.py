#!/usr/bin/env python3
# SPDX-License-Identifier: MIT
"""The cycles of a Python function, through ctypes."""
import ctypes
from typing import Callable

Function = ctypes.CFUNCTYPE(None, ctypes.c_void_p)


class Result(ctypes.Structure):
    """struct cpuclk_bench_result"""

    _fields_ = [
        *[(name, ctypes.c_double)
          for name in ("cycles", "cycles_low", "cycles_high", "ns", "instructions_per_cycle")],
        *[(name, ctypes.c_uint64) for name in ("method", "flags", "batches", "calls", "passes")],
        *[(name, ctypes.c_double) for name in ("cycles_mean", "cycles_mean_low", "cycles_mean_high")],
        ("reserved", ctypes.c_uint64 * 3),
        ("events", ctypes.c_double * 32),
    ]


lib = ctypes.CDLL("libcpuclk.so.1")
lib.cpuclk_bench.argtypes = [Function, ctypes.c_void_p, ctypes.c_void_p, ctypes.POINTER(Result)]
lib.cpuclk_method_name.argtypes = [ctypes.c_uint64]
lib.cpuclk_method_name.restype = lib.cpuclk_strerror.restype = ctypes.c_char_p


def bench(function: Callable[[], object]) -> Result:
    """The result includes a call from C into Python, which is what bench(lambda: None) gives."""
    result = Result()
    error = lib.cpuclk_bench(Function(lambda _: function()), None, None, result)
    if error:
        raise OSError(-error, lib.cpuclk_strerror(error).decode())
    return result


if __name__ == "__main__":
    empty, work = bench(lambda: None), bench(lambda: sum(range(1000)))
    method = lib.cpuclk_method_name(work.method).decode()
    print(f"{work.cycles_mean - empty.cycles_mean:.0f} cycles, by the method {method}")
