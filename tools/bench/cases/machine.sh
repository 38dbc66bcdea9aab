# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=dash
# title: One read of every CPU's clocks, for each CPU
# cpus: 4 16 32 128
insmod cpuclk.ko
# Every CPU works for a while, so that each row has a clock and totals of nine digits or more.
for cpu in $(seq 0 $(($(nproc) - 1))); do work "$cpu" busy 0.3 & done
wait
read-cost
