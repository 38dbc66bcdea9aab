# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=dash
# On the kernel that lacks every feature in this folder, the module works and says what is missing.
set -e
SCRATCH=/tmp
# shellcheck source=tools/tests/common/assert.sh
. ./assert.sh

dmesg -c >/dev/null
insmod cpuclk.ko trace_writes=1
dmesg
for feature in kprobe 'cpu-idle tracepoint' tracepoint procfs; do
	expect_match "the log" "$(dmesg)" "cpuclk: .*no $feature:"
	expect "the manual quotes the log" grep -qF "no $feature:" reference.md
done

# shellcheck disable=SC2046 # one number to a word
set -- $(truth 0)
work 0 mixed 2
# shellcheck disable=SC2046
set -- "$1" "$3" $(truth 0)
expect_near aperf $(($5 - $2)) $(($3 - $1)) 100
expect_near freq_khz "$(cat /sys/kernel/cpuclk/cpu0/freq_khz)" 3900000 1000

# With no hook, a write is still found, and the total goes on.
before=$(cat /sys/kernel/cpuclk/cpu0/aperf)
wrmsr 0xe8 0
expect "aperf does not fall" [ "$(cat /sys/kernel/cpuclk/cpu0/aperf)" -ge "$before" ]
expect_eq resets "$(cat /sys/kernel/cpuclk/cpu0/resets)" 1

rmmod cpuclk
expect_no_match "the log" "$(dmesg)" 'WARNING:|BUG:'
echo "loads, counts, and says what is missing"
