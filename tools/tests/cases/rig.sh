# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=dash
# The rig itself: the other tests lean on what these check.

# machines: base
test_model_counts_the_clock_that_was_set() {
	model 1 core_khz 1500000
	work 1 busy 10 &
	sleep 0.1
	aperf=$(model 1 aperf) mperf=$(model 1 mperf)
	sleep 5
	expect_near "kHz" $((($(model 1 aperf) - aperf) * 2700 / ((($(model 1 mperf) - mperf)) / 1000))) 1500000 1000
}
