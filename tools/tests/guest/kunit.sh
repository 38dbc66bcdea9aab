# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=dash
# Loads the suites in kunit/, and reports each of their cases as a test.

suite() {
	allow_warning 'taints kernel'
	insmod "/work/$1_test.ko"
	rmmod "$1_test"
	dmesg | sed 's/^\[[^]]*\] //' >ktap
	sed -nE "s/^    ok [0-9]+ (.*)/@pass kunit\/$1\/\1/p; s/^    not ok [0-9]+ (.*)/@fail kunit\/$1\/\1/p; /^ +(#|not ok|Expected|[^ ]+ ==)/p" ktap
	expect_match "the suite passed" "$(cat ktap)" "^ok [0-9]+ cpuclk_$1$"
}

# machines: small
test_ledger() { suite ledger; }

test_ledger_random() { suite ledger_random; }

test_estimate() { suite estimate; }

test_mperf_rate() { suite mperf_rate; }

test_window() { suite window; }

test_publish() { suite publish; }

test_schedule() { suite schedule; }

test_resets() { suite resets; }

test_dip() { suite dip; }

test_limits() { suite limits; }

test_row() { suite row; }

test_tsc_rules() { suite tsc_rules; }
