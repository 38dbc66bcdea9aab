# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash
# title: The TSC's rate and a CPU's clock by timing, on this processor
# where: host
# packages: jq

# sum_up WHAT: of the numbers on standard input.
sum_up() { jq -rs --arg what "$1" 'sort | "\($what): from \(.[0]) to \(.[-1]), with a median of \(.[length / 2 | floor])"'; }

for _ in $(seq 200); do cpuclk tsc --method timed --json; done >rates
jq '.rules[] | select(.rule == "kernel") | .ppm_from_tsc // empty | fabs' rates | sum_up "ppm from the kernel's rate for the TSC, in 200 runs"
for _ in $(seq 20); do cpuclk measure -c 0 --method timed --json | jq '.cpus[0].mhz'; done | sum_up "MHz of CPU 0, in 20 runs"
taskset -c 0 sh -c 'while :; do :; done' &
for _ in $(seq 20); do cpuclk measure -c 0 --method timed --json | jq '.cpus[0].mhz'; done | sum_up "the same beside a busy loop"
kill $!
