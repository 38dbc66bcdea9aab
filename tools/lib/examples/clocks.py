#!/usr/bin/env python3
# SPDX-License-Identifier: MIT
"""Prints each CPU's clock from /proc/cpuclk/map, whose layout is in docs/ABI/procfs-cpuclk-map."""
import mmap
import struct
import time

RUNNING, IDLE = 1, 2

try:
    with open("/proc/cpuclk/map", "rb") as file:
        view = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)
except OSError as error:
    raise SystemExit(f"{error}; 'cpuclk info' says why")
version, header_size, slot_size, sample_size, slots = struct.unpack_from("<5I", view)
assert version == 1


def read_cpus() -> list[tuple[int, str, int]]:
    asleep_before_ns = time.monotonic_ns() - struct.unpack_from("<Q", view, 48)[0]
    cpus = []
    for cpu in range(slots):
        slot = header_size + cpu * slot_size
        while True:  # again only if the CPU took a sample meanwhile
            seq, present, *isolated = struct.unpack_from("<I3B", view, slot)
            time_ns, *totals, khz, state = struct.unpack_from("<7QI", view, slot + 64 + seq % 2 * sample_size)
            if struct.unpack_from("<I", view, slot)[0] == seq:
                break
        if present and not any(isolated) and state in (RUNNING, IDLE) and khz:
            cpus.append((cpu, "idle" if state == IDLE or time_ns < asleep_before_ns else "running", khz))
    if not struct.unpack_from("<I", view, 20)[0]:
        raise OSError("the module has gone: open the map again")
    return cpus


for cpu, state, khz in read_cpus():
    print(f"CPU {cpu} is {state}, at {khz / 1e3:.0f} MHz")
