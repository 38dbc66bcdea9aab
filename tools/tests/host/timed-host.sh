# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash
# "cpuclk tsc" and "cpuclk measure" on the host's own processor. They assert what holds on any
# sound machine, however loaded. A real clock moves, so two are compared by the median of many pairs.
# packages: jq mandoc bash-completion
# machines: host
# shellcheck source=tools/tests/common/fake.sh
. "$TESTS/common/fake.sh"
# shellcheck source=tools/tests/common/silicon.sh
. "$TESTS/common/silicon.sh"
REAL=$TOP/build/cpuclk
CPU=$(awk -F'[^0-9]+' '/^Cpus_allowed_list/ { print $2 }' /proc/self/status)

timed_mhz() { "$REAL" measure --method timed -c "$CPU" --json 2>/dev/null | jq '.cpus[0].mhz'; }

ratio() { awk -v first="$($1)" -v second="$($2)" 'BEGIN { print (first > 0 ? second / first : 0) }'; }

# expect_close PPM COMMAND COMMAND: run in turns, the two print nearly the same number.
expect_close() {
	local ratio

	ratio=$(median 9 ratio "$2" "$3")
	note "$3 is $ratio times $2"
	expect_near "$3 over $2" "$ratio" 1 "$1"
}

test_rounds_are_judged_rightly() {
	build build/sanitized/check-timed
	expect stories "$TOP/build/sanitized/check-timed"
}

# The real rates differ from the nominal ones by up to 0.5%, through spread spectrum and rounding.
test_no_real_processor_gets_a_wrong_nominal_rate() {
	build build/sanitized/check-nominal
	"$TOP/build/sanitized/check-nominal" <"$TESTS/unit/processors.txt" >rates
	expect_eq wrong "$(awk '{ for (i = 2; i <= 3; i++) if ($1 && $i > 0 && ($i / $1 - 1) ^ 2 > 0.0051 ^ 2) print }' rates)" ''
	expect_eq "processors; rates without MSRs, rules that ask for them, rates with them" \
		"$(awk '{ bare += $2 > 0; ask += $2 < 0; all += $3 > 0 } END { print NR, bare, ask, all }' rates)" \
		"59 21 32 43"
}

test_tsc_answers_alike_in_every_form() {
	hz=$("$REAL" tsc --hz 2>err)
	expect_match "--hz" "$hz$(<err)" '^[1-9][0-9]{8,9}$'
	"$REAL" tsc --json >json
	expect_eq keys "$(jq '["method", "tsc_hz", "tsc_stable", "tsc_nominal_hz", "tsc_nominal_source", "crystal_hz"] - keys' json)" '[]'
	expect_eq "a verdict and a reason for each way" "$(jq '[.rules[] | select(.verdict and .reason)] | length >= 8' json)" true
	expect_match text "$("$REAL" tsc --method ' Timed' 2>&1 | tr '\n' '|')" '^[0-9.]+ MHz, timed [^|]*\(method timed\)\|$'
	expect_match "the rules, when asked" "$("$REAL" tsc -v)" '^tsc +cpuid16 +(rejected|unused|taken)'
	grep -qw constant_tsc /proc/cpuinfo || return 0
	expect_near JSON "$(jq .tsc_hz json)" "$hz" 1000
}

test_verify_without_counters_loads_nothing() {
	put sys/bus/event_source/devices/msr/type 9
	status=0
	cpuclk verify >out 2>&1 || status=$?
	expect_eq "its status and result" "$status $(grep ^result out | xargs)" '1 result inconclusive: 0 passed, 0 failed, 1 skipped'
}

test_tsc_is_within_2_ppm_of_the_kernels_figure() {
	[ "$(cat /sys/devices/system/clocksource/clocksource0/current_clocksource)" = tsc ] ||
		skip "the TSC is not the clock source"
	# With either of these, "cpu MHz" is the core's clock.
	if grep -qw aperfmperf /proc/cpuinfo || [ -e /sys/devices/system/cpu/cpu0/cpufreq ]; then
		skip "the kernel's figure is hidden"
	fi
	kernel=$(awk '/^cpu MHz/ { printf "%.0f", $4 * 1e6; exit }' /proc/cpuinfo)
	"$REAL" tsc --method timed --json >json
	expect_eq "the kernel's figure" "$(jq '.rules[] | select(.rule == "kernel") | .hz' json)" "$kernel"
	note "$(ppm "$(jq .tsc_hz json)" "$kernel") ppm"
	expect_near measured "$(jq .tsc_hz json)" "$kernel" 2
}

known_chain() { taskset -c "$CPU" "$TOP/build/guest/known-chain"; }

test_another_chain_takes_its_known_cycles() {
	needs_silicon
	expect_close 50000 known_chain timed_mhz
}

beside_a_rival() {
	taskset -c "$CPU" sh -c 'while :; do :; done' >/dev/null &
	timed_mhz
	kill $!
}

test_a_rival_on_the_cpu_moves_the_clock_by_under_3_percent() {
	needs_silicon
	expect_close 30000 timed_mhz beside_a_rival
}

test_measure_keeps_to_the_mask_in_every_form() {
	measure() { taskset -c "$CPU" cpuclk measure -t 20ms "$@" 2>err || true; }

	expect_eq JSON "$(measure --json | jq -c '[.method, (.cpus[] | .cpu, has("mhz"), has("spread_percent"))]')" \
		"[\"$(measure --json --together | jq -r .method)\",$CPU,true,true]"
	expect_match text "$(measure --method timed -c all | xargs)" "^CPU MHz Spread% Note $CPU [-0-9]"
	expect_match "the method" "$(<err)" '^cpuclk: method timed'
	expect_eq CSV "$(measure --csv | awk -F, '{ print $1, NF }' | xargs)" "CPU 6 $CPU 6"
	put sys/devices/system/cpu/online 0-8191
	expect_status 1 "CPU $((CPU + 1)) is outside .* affinity" taskset -c "$CPU" cpuclk measure -c $((CPU + 1))
	put sys/devices/system/cpu/online "$CPU"
	expect_status 1 'CPU 8191 is offline, or does not exist' cpuclk measure -c 8191
	put sys/devices/system/cpu/isolated "$CPU"
	expect_status 1 'is isolated; name one' taskset -c "$CPU" cpuclk measure
}

test_wrong_usage_names_its_cause() {
	expect_status 2 '--hz and --json exclude each other' cpuclk tsc --hz --json
	expect_status 2 'is no method' cpuclk tsc --method guess
	expect_status 2 'takes only options' cpuclk measure 0
	expect_status 2 '--json and --csv exclude each other' cpuclk measure --json --csv
	expect_status 2 '^cpuclk: --time' cpuclk measure -t 0
	expect_status 2 '^cpuclk: --cpu' cpuclk measure -c 3-1
	expect_status 1 'by module: .' cpuclk tsc --method module
}

test_manuals_name_every_option() {
	for command in tsc measure compare; do
		page=$(find "$TOP/tools/cli" -name cpuclk-$command.1)
		expect "$page is well formed" mandoc -Tlint -Wwarning "$page"
		for option in $(cpuclk $command --help | grep -oE -- '--[a-z]+'); do
			expect_match "$page" "$(tr -d "\\\\" <"$page")" "$option"
		done
	done
}

test_demo_begins_with_this_machine() {
	"$TOP/tools/demo/host" "$REAL" >out
	expect_match "the TSC" "$(<out)" '^[0-9]{9,10}$'
	expect_match "the clock" "$(<out)" '^CPU	MHz'
	expect_match "the program" "$(sed -n '/^\$ cpuclk run/,$p' out)" 'cycles'
}
