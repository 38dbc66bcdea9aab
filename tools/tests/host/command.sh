# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash
# The command on made-up machines, under ASan and UBSan: usage, stat, info, resets, installing.
# machines: host
# packages: python3 jq mandoc bash-completion locales systemd
# shellcheck source=tools/tests/common/fake.sh
. "$TESTS/common/fake.sh"
# a"b,c, a newline, an escape code, a space, a backslash and a byte that is not UTF-8
ODD_NAME='a"b,c\x0a\x1b[2J\x20\x5c\xff'

once() { cpuclk -i 1ms -n 1 "$@"; }

tabs() { tr -s ' ' '\t'; }

test_parsers_keep_their_properties() {
	build build/sanitized/check-parsers
	expect properties "$TOP/build/sanitized/check-parsers"
}

test_the_table_writer_keeps_unknowns_names_and_numbers() {
	build build/sanitized/check-table-writer
	expect cases "$TOP/build/sanitized/check-table-writer"
}

test_rates_from_background_samples() {
	build build/sanitized/check-rates
	expect stories "$TOP/build/sanitized/check-rates"
}

test_perfs_counts_under_resets() {
	build build/sanitized/check-perf-totals
	expect stories "$TOP/build/sanitized/check-perf-totals"
}

# The summary's clock is (3000 + 250 + 1000) / (1 + 0.25 + 0.5).
test_stat_has_turbostats_layout() {
	fake_four
	table=$(tabs <<-EOF
		CPU Avg_MHz Busy% Bzy_MHz TSC_MHz
		- 1063 43.75 2429 2100
		0 3000 100.00 3000 2100
		2 0 0.00 800 2100
		1 250 25.00 1000 2100
		3 1000 50.00 2000 2100
	EOF
	)
	expect_eq "two intervals" "$table"$'\n'"$table" \
		"$(cpuclk --quiet --show CPU,Avg_MHz,Busy%,Bzy_MHz,TSC_MHz --interval 0.001 --num_iterations 2)"
	expect_eq "as people type it" "$table" \
		"$(cpuclk ' STAT' -quiet -show 'tsc_mhz, BUSY% ,cpu' --show=bzy_mhz,avg_mhz -i ' .001 ' -n $'1\n')"
	expect_eq "the default columns start so" "$(once | cut -f1-5)" "$table"
	expect_eq "--Summary" "$(cpuclk --Summary -s Avg_MHz -i 1ms -n 3 | xargs)" 'Avg_MHz 1063 1063 1063'
	expect_eq "--cpu" "$(once --cpu '3, 0-1' -s CPU,Avg_MHz | xargs)" 'CPU Avg_MHz - 1063 0 3000 1 250 3 1000'
	expect_eq "--cpu all" "$(once -c 1 -c ' All' -s CPU | xargs)" 'CPU - 0 2 1 3'
	expect_eq "--cpu core" "$(once -c Core -s cpu,package,core | xargs)" 'Package Core CPU - - - 0 0 0 1 0 1'
}

test_columns_can_be_typed_as_the_help_lists_them() {
	fake_four
	expect_eq "blanks, and a comma at the end" "$(once -S -s 'Avg_MHz Busy%,' | xargs)" 'Avg_MHz Busy% 1063 43.75'
	expect_status 2 "no column ' ,'" once -s ' ,'
}

test_the_modules_own_fields_show_in_every_format() {
	fake_machine 4
	printf '%s\n' 'running 50 3000' unsupported | fake_load 1
	set -- -s 'freq_khz,CPU,APERF'
	expect_eq text "$(once "$@" | xargs)" 'CPU aperf freq_khz - - - 0 1500000000 3000000 1 - -'
	expect_eq CSV "$(once "$@" --csv | xargs)" 'CPU,aperf,freq_khz -,, 0,1500000000,3000000 1,,'
	expect_eq JSON "$(once "$@" --json | jq -c '[.cpus[].aperf]')" '[1500000000,null]'
}

test_stat_takes_turbostats_abbreviations() {
	fake_four
	expect_eq rows "$(cpuclk --Sum --sh Avg_MHz --int 1ms --num 2 | xargs)" 'Avg_MHz 1063 1063'
}

# CPUs 0 and 2 share a core.
test_an_offline_cpu_does_not_stand_for_its_core() {
	fake_machine 4
	printf '%s\n' 'offline 0 800' 'running 100 1000' 'running 100 2000' 'running 100 3000' | fake_load 1
	expect_eq rows "$(once -c core -s CPU,Avg_MHz | xargs)" 'CPU Avg_MHz - 2000 2 2000 1 1000'
}

# As under nosmt, where the kernel does not say to which core an offline CPU belongs.
test_offline_siblings_are_no_cores() {
	fake_machine 4
	rm -r root/sys/devices/system/cpu/cpu[23]
	printf '%s\n' 'running 100 1000' 'running 100 2000' 'offline 0 800' 'offline 0 800' | fake_load 1
	expect_eq rows "$(once -c core -s CPU,State | xargs)" 'CPU State - - 0 running 1 running'
}

test_a_summary_that_lacks_a_cpu_is_never_unmarked() {
	fake_machine 4
	printf '%s\n' 'running 50 2000' 'stale 0 800' | fake_load 1
	expect_match "with its row hidden" "$(once -S -s Busy% 2>&1)" 'some figures are partial'
	expect_eq "with its row shown" "$(once -s Busy% 2>&1 | xargs)" 'Busy% 50.00 50.00 -'
}

# Half of all moments would round the other way.
test_time_is_the_same_everywhere_in_json() {
	fake_four
	expect_eq stat "$(cpuclk -i 1ms -n 40 -s all --json | jq '.time == .summary.time' | sort -u)" true
	fake_resets '1 0 1 both write 42 a' '2 2500000000 1 both write 42 a'
	cpuclk resets --json >out
	expect_range "seconds between two resets" "$(jq -s '.[1].time - .[0].time' out)" 2 3
	expect_range "the first, at boot" "$(jq -s '.[0].time' out)" "$(awk '$1 == "btime" { print $2 - 60 }' /proc/stat)" $EPOCHSECONDS
}

test_stat_marks_rows_in_every_format() {
	fake_machine 4
	fake_load 2 <<-EOF
		running 100 3000 2 10
		stale 0 1000
		offline 0 800
		dozing 50 2000
	EOF
	expect_eq text "$(once)" "$(tabs <<-EOF
		CPU Avg_MHz Busy% Bzy_MHz TSC_MHz State Resets Est% Note
		- 2000 75.00 2667 2100 - 2 7.50 estimated+partial
		0 3000 100.00 3000 2100 running 2 10.00 estimated
		2 - - - - offline 0 - -
		1 - - - - stale - - -
		3 1000 50.00 2000 2100 dozing 0 0.00 -
	EOF
	)"
	cpuclk -i 1ms -n 2 --csv -c 0,1 >csv
	expect_eq CSV "$(cut -d, -f1-10 csv | sed -n '1p; 5,$p')" "$(cat <<-EOF
		CPU,Avg_MHz,Busy%,Bzy_MHz,TSC_MHz,State,Resets,Est%,Note,Seconds
		-,2000,75.00,2667,2100,,2,7.50,estimated+partial,1.000000
		0,3000,100.00,3000,2100,running,2,10.00,estimated,1.000000
		1,,,,,stale,,,,
	EOF
	)"
	expect_range "CSV's time" "$(tail -n 1 csv | cut -d, -f11)" $((EPOCHSECONDS - 600)) $((EPOCHSECONDS + 1))
	cpuclk -i 1ms -n 2 --json >json
	expect_eq "lines of JSON" "$(wc -l <json)" 2
	# From 1.7 on, jq prints 100.0 as it read it, unless it has calculated with it.
	expect_eq JSON "$(tail -n 1 json | jq -c '(.cpus[0] | map_values((numbers + 0) // .)),
		[.summary.cpu, .summary.bzy_mhz, .cpus[2].avg_mhz, .time > 1e9]' | xargs)" \
		'{cpu:0,avg_mhz:3000,busy_percent:100,bzy_mhz:3000,tsc_mhz:2100,state:running,resets:2,estimated_percent:10,note:estimated,seconds:1} [null,2667,null,true]'
	expect_eq "without the marks" "$(once -s CPU,Avg_MHz 2>said | xargs)" 'CPU Avg_MHz - 2000 0 3000 1 - 3 1000'
	expect_match "the warning" "$(<said)" 'some figures are estimated'
}

# An hour's interval: only the signals end it, and only a flush lets the lines out.
test_stat_streams_and_obeys_signals() {
	fake_four
	cpuclk --now -S -i 60m -s Avg_MHz >out &
	pid=$!
	trap 'kill $pid 2>/dev/null || true' EXIT
	eventually "signals are awaited" grep -q sigtimedwait /proc/$pid/wchan
	kill -USR1 $pid
	eventually "the first row" grep -q 1063 out
	kill -INT $pid
	expect "status after SIGINT" wait $pid
	expect_eq rows "$(xargs <out)" 'Avg_MHz 1063 1063'
	expect_status 1 'cannot write.*No space' sh -c 'cpuclk -i 1ms >/dev/full'
}

test_an_interrupt_ends_stat_though_nobody_reads() {
	fake_four
	mkfifo pipe
	exec 3<>pipe
	cpuclk -i 1ms --json >pipe &
	pid=$!
	trap 'kill -9 $pid 2>/dev/null || true' EXIT
	eventually "the pipe is full" grep -q pipe_write /proc/$pid/wchan
	kill -INT $pid
	eventually "the end" not grep -qs '^State:.[^Z]' /proc/$pid/status
}

test_methods() {
	fake_four
	expect_eq "in JSON" "$(once --json --method ' Module' | jq -r .method)" module
	expect_eq "the module is not announced" "$(once 2>&1 >/dev/null)" ''
	for command in stat top; do
		expect_status 1 "cannot watch one; 'cpuclk measure'" cpuclk $command --method timed
		expect_status 1 'by perf: ' cpuclk $command --method perf
		expect_status 2 "'msr' is no method" cpuclk $command --method msr
	done
}

# fake_map VERSION: as docs/ABI has it, with each part longer, CPU 1 absent and a new state.
fake_map() {
	python3 - "$1" <<-'EOF' | put proc/cpuclk/map
		import struct, sys
		names = b"".join(n.ljust(16, b"\0") for n in b"offline running idle stale unsupported dozing".split())
		out = struct.pack("<6I5Q", int(sys.argv[1]), 384, 256, 96, 3, 1, 2000, 2100, 10**8, 10**8, 0) + names
		out = out.ljust(384, b"\0")
		for seq, present, state in (1, 1, 1), (0, 0, 0), (2, 1, 5):
		    samples = [struct.pack("<7QI", 2**62, 0, 10 * seq + i, 0, 0, 0, 0, state).ljust(96, b"x") for i in (0, 1)]
		    out += struct.pack("<IB3xQ", seq, present, 7).ljust(64, b"x") + b"".join(samples)
		sys.stdout.buffer.write(out)
	EOF
}

test_the_map_of_a_newer_module() {
	fake_four
	put proc/cpuclk/now.denied ''
	figures() { cpuclk metrics | awk '/^cpuclk_(aperf_cycles|state.* 1$)/' | sed 's/^[^{]*//' | xargs; }
	fake_map 1
	expect_eq "with appended fields" "$(figures)" '{cpu=0} 11 {cpu=2} 20 {cpu=0,state=running} 1 {cpu=2,state=dozing} 1'
	fake_map 2
	expect_status 1 'of another release' cpuclk metrics -o out
}

test_the_locale_changes_nothing() {
	fake_four
	put proc/cpuclk/probe 'subject rule verdict value reason' 'tsc kernel taken 2100000000 -'
	localedef -i de_DE -f ISO-8859-1 ./de_DE
	in_german() { env LOCPATH="$SCRATCH" LC_ALL=de_DE "$@"; }
	expect_eq "the locale works" "$(in_german printf %.1f 1)" 1,0
	for arguments in '-i 0.001 -n 1' '-i 0.001 -n 1 --csv -s Busy%' info 'info --json' metrics; do
		# shellcheck disable=SC2086 # one argument to a word
		expect_eq "$arguments" "$(in_german cpuclk $arguments)" "$(cpuclk $arguments)"
	done
}

test_wrong_usage_has_status_2_and_names_the_cause() {
	fake_four
	while IFS='|' read -r cause arguments; do
		# shellcheck disable=SC2086 # one argument to a word
		expect_status 2 "$cause" cpuclk $arguments
	done <<-'EOF'
		no command 'sat'|sat
		unrecognized option|stat --watts
		requires an argument|-i
		only options, not '5'|stat 5
		'0' is shorter than a millisecond|-i 0
		'-1' is negative|-i -1
		'0,5' has a comma|-i 0,5
		'nan' is not a number|-i nan
		'1e9' has an unknown unit|top -i 1e9
		longer than a day|-i 99999999999999999999
		'0' is too small|-n 0
		'1.5' is not a whole number|-n 1.5
		runs backwards|-c 3-1
		lacks a number|-c 1,
		longer than a day|-i 25h
		too high for a CPU: .* 8191|-c 8192
		too high for a CPU|-c 0-4294967296
		there is no CPU 4|-c 2-4
		there is no CPU 9|top -c 9
		no column 'PkgWatt'; choose from .*Bzy_MHz|--show CPU,PkgWatt
		exclude each other|--csv --json
		'socket' is no grouping|top -g socket
		info --help|info -x
		resets --help|resets all
		metrics --help|metrics -o
		name is empty|metrics --output=
	EOF
	expect_status 2 "'\\\\x1b\[2J' is not" cpuclk -i $'\e[2J'
	for command in stat top resets metrics; do
		expect_status 2 "option '--\\\\x1b\[2J\\\\x0a'$" cpuclk $command --$'\e[2J\n'
	done
}

test_failures_name_their_fix() {
	fake_machine 4
	fake_load 1 <<<unsupported
	expect_status 1 "no working clock counters; 'cpuclk info'" once
	put proc/cpuclk/now.denied ''
	expect_status 1 'now needs privilege; use sudo' once --now
	put proc/cpuclk/stat.denied ''
	put proc/cpuclk/resets.denied ''
	expect_status 1 'restrict=1; use sudo$' once
	expect_status 1 'restrict=1; use sudo$' cpuclk metrics -o out
	expect_status 1 'use sudo' cpuclk resets
}

# expect_absence KIND REGEX
expect_absence() {
	expect_eq kind "$(cpuclk info --json 2>/dev/null | jq -r '"\(.loaded) \(.kind)"')" "false $1"
	expect_status 1 "$2" cpuclk info
}

test_info_tells_why_the_module_is_missing() {
	modules=lib/modules/$(uname -r)
	put sys/bus/event_source/devices/msr/events/aperf event=0x01
	expect_absence hidden '/sys cannot be seen'
	put sys/module/module/parameters/sig_enforce N
	expect_absence no_modules 'on the host.*reboot'
	put "$modules/modules.dep" kernel/arch/x86/kernel/msr.ko:
	expect_absence not_built 'not built for this kernel.*linux-headers'
	put "$modules/build/Makefile" ''
	expect_absence not_built 'not built for this kernel; .*dkms autoinstall'
	put "$modules/modules.dep" updates/dkms/cpuclk.ko.xz:
	variable=sys/firmware/efi/efivars/SecureBoot-8be4df61-93ca-11d2-aa0d-00e098032b8c
	printf '\6\0\0\0\0' | put $variable
	expect_absence not_loaded "not loaded; run 'sudo modprobe cpuclk'"
	expect_absence not_loaded 'work here without it: tsc, measure, run$'
	for command in stat top 'metrics -oout' resets; do
		# shellcheck disable=SC2086 # one argument to a word
		expect_status 1 'modprobe cpuclk' cpuclk $command
	done
	put sys/kernel/security/lockdown 'none [integrity] confidentiality'
	expect_absence signature 'only signed'
	printf '\6\0\0\0\1' | put $variable
	expect_absence secure_boot 'Secure Boot.*mokutil --import'
	put sys/module/cpuclk/refcnt 0
	expect_absence hidden 'loaded, but.*container'
	for state in coming going; do
		put sys/module/cpuclk/initstate $state
		expect_absence loading 'being loaded or unloaded; try again'
	done
}

test_nobody_is_sent_to_a_module_that_would_not_help() {
	put sys/module/module/parameters/sig_enforce N
	put "lib/modules/$(uname -r)/modules.dep" updates/dkms/cpuclk.ko.xz:
	put sys/bus/event_source/devices/msr/events/tsc event=0x00
	expect_absence no_counters 'shows no clock counters'
	for command in stat top info 'metrics -oout' resets; do
		# shellcheck disable=SC2086 # one argument to a word
		expect_status 1 "no clock counters.*; 'cpuclk measure' gives the clock without them$" cpuclk $command
		expect_eq "lines and fixes of $command" "$(wc -l <.err) $(tr -dc ';' <.err)" '1 ;'
		expect_no_match "$command" "$(<.err)" 'modprobe|dkms|sudo'
	done
	put sys/bus/event_source/devices/cpu/events/ref-cycles event=0x00,umask=0x03
	expect_absence not_loaded "modprobe cpuclk source=pmu"
}

test_info_explains_the_rates() {
	fake_machine 4
	put sys/kernel/cpuclk/tsc_stable 1
	put sys/kernel/cpuclk/tsc_nominal_hz 2105250000
	put sys/kernel/cpuclk/tsc_nominal_source cpuid15_model
	put sys/devices/system/clocksource/clocksource0/available_clocksource 'kvm-clock tsc hpet '
	put proc/cpuclk/probe <<-EOF
		subject rule verdict value reason extra
		source msr taken - it_advances x
		tsc kernel taken 2100000000 - x
		tsc cpuid15 rejected - no_crystal_rate x
		tsc cpuid15_model taken 2105250000 by_model x
		tsc future unused 2079000000 - x
	EOF
	text=$(cpuclk info)
	for line in '^TSC +2100.000000 MHz' '^Nominal TSC +2105.250000 MHz, by cpuid15_model' '^Crystal +unknown' \
		'^Source +msr' 'Root, firmware' 'cpuid15 +rejected +- +- +no crystal rate' \
		'cpuid15_model +taken +2105.250 +\+0.250%' 'future +unused +2079.000 +-1.000%' Spread-spectrum; do
		expect_match info "$text" "$line"
	done
	expect_eq JSON "$(cpuclk info --json | jq -c '[.tsc_hz, .crystal_hz, .rules[3].ppm_from_tsc * 1, .warnings]')" \
		'[2100000000,null,2500,[]]'
	put sys/devices/system/clocksource/clocksource0/available_clocksource 'hpet acpi_pm '
	put sys/kernel/cpuclk/tsc_stable 0
	expect_match warnings "$(cpuclk info | xargs -0 | tr -s ' \n' ' ')" 'distrusts the TSC.*may change its rate'
}

test_resets_keeps_names_as_text() {
	fake_resets "7 1000 1 both write 42 $ODD_NAME" '8 2000 3 aperf detected - unknown' '9 3000 0 mperf write 5 caf\xc3\xa9\x0a\x1b"'
	cpuclk resets >out 2>said
	expect_eq rows "$(tr -s ' ' <out | cut -d' ' -f1,3-)" "$(cat <<-'EOF'
		Seq CPU Counter Kind PID Who
		7 1 both write 42 a"b,c\x0a\x1b[2J \x5c\xff
		8 3 aperf detected - unknown
		9 0 mperf write 5 caf\xc3\xa9\x0a\x1b"
	EOF
	)"
	expect_match "what is lost" "$(<said)" '6 earlier resets'
	expect_match advice "$(<said)" trace_writes
	cpuclk resets --json >out
	expect_eq "what is lost, in JSON" "$(jq .missed out | xargs)" '6 0 0'
	expect_no_match "raw bytes in JSON" "$(<out)" '[^ -~]'
	expect_eq JSON "$(jq -j '.pid, " ", .who, "|"' out)" $'42 a"b,c\\x0a\\x1b[2J \\x5c\\xff|null unknown|5 caf\xc3\xa9\n\e"|'
}

test_following_tells_of_all_that_it_misses() {
	fake_machine 4
	fake_resets '1 5 1 both write 42 first'
	cpuclk resets -f >out 2>said &
	trap 'kill $!' EXIT
	eventually "the first" grep -q first out
	printf '%s\n' 'seq time_ns cpu counter kind pid who' '300 9 1 both write 42 later' >new
	mv new root/proc/cpuclk/resets
	eventually "the number missed" grep -q '298 earlier resets' said
	mv root/sys/kernel/cpuclk old
	mkdir root/sys/kernel/cpuclk
	eventually "a reload" grep -q 'reloaded; resets .* may be missing' said
}

# The limit only ends a hang.
test_following_ends_with_its_reader() {
	fake_resets '1 5 1 both write 42 culprit'
	timeout 20 cpuclk resets -f | grep -q culprit
	expect_eq statuses "${PIPESTATUS[*]}" '0 0'
}

test_lost_output_is_a_failure() {
	fake_four
	put dev/null ''
	put sys/devices/system/cpu/present 0-3
	put sys/devices/system/cpu/online 0-3
	put proc/cpuclk/probe 'subject rule verdict value reason'
	put proc/cpuclk/dips 'seq cpu start_ns duration_ns min_khz mean_khz limits' '1 0 1 1 800000 800000 -'
	fake_resets '1 5 1 both write 42 a'
	for arguments in --help --version 'top --help' '-i 1ms' '-i 1ms --json' 'turbostat -i 0.001' 'turbostat -l' \
		'turbostat -D' 'why -i 1ms' 'why -i 1ms --json' info 'info --json' tsc 'tsc --hz' dips 'dips -f --json' resets \
		'resets -f --json' metrics 'metrics -i 1ms' '-o - -- true'; do
		expect_status 1 'cannot write' timeout 60 sh -c "cpuclk $arguments </dev/null >&-"
		expect_status 1 'cannot write.*No space' timeout 60 sh -c "cpuclk $arguments </dev/null >/dev/full"
	done
	fake_resets
	expect_status 1 'it is closed' timeout 60 sh -c 'cpuclk resets -f --json >&-'
}

# options_in: the short and long options at the start of each line, sorted. Every command has --help.
options_in() { grep -oE '^ *(-[A-Za-z], )?--?[A-Za-z][A-Za-z_-]*' | tr -d ' ' | grep -v -e --help | sort | xargs; }

# manual_of COMMAND: its own page, or else its section of cpuclk.1.
manual_of() {
	cat "$TOP/tools/cli/man/cpuclk-$1.1" 2>/dev/null ||
		awk -v name="${1^^}" '$1 == ".SH" { within = $2 == name } within' "$TOP/tools/cli/man/cpuclk.1"
}

test_each_manual_has_the_options_of_its_table() {
	for command in $(cpuclk --help | awk '/^Examples/ { exit } /^  [a-z]/ { print $1 }'); do
		expect_eq "the tagged paragraphs of $command" \
			"$(manual_of "$command" | sed -nE '/^\.TP/ { n; s/^\.[BIR]+ //; s/ ?" ?//g; s/\\f.//g; s/\\-/-/g; s/, ?/, /; s/([a-z])([A-Z]{3})/\1 \2/; p }' | options_in)" \
			"$(cpuclk "$command" --help | grep -E '^ {2,6}-' | options_in)"
	done
}

test_help_version_and_manual_agree() {
	expect_eq version "$(cpuclk --version)" "cpuclk $("$TOP/tools/packaging/version")"
	expect "the manual is well formed" mandoc -Tlint -Wwarning "$TOP/tools/cli/man/cpuclk.1"
	manual=$(sed 's/\\-/-/g' "$TOP/tools/cli/man/cpuclk.1")
	for command in stat top info resets metrics; do
		expect_match "the list of commands" "$(cpuclk --help)" "^  $command +[a-z]"
		expect_match "$command has examples" "$(cpuclk $command --help)" '^Examples:'
		expect_eq "help $command" "$(cpuclk help $command)" "$(cpuclk $command -h)"
	done
	fake_four
	for name in $(once -s all | head -n 1) $(once -s all --json | jq -r '.summary | keys[]') \
		$(cpuclk metrics | awk '$2 == "TYPE" { print $3 }') \
		$(cat "$TOP"/tools/cli/metrics/*.c | tr -d '\n' | grep -oE 'METRIC\([^"]*"[a-z_]+"' | sed 's/.*"\(.*\)"/cpuclk_\1/'); do
		expect_match manual "$manual" "$name"
	done
}

# offers WORD...: what a tab would offer after these words, split as bash splits them.
offers() (
	set +e
	# shellcheck disable=SC1091
	. /usr/share/bash-completion/bash_completion
	# shellcheck source=tools/cli/completion.bash
	. "$TOP/tools/cli/completion.bash"
	COMP_WORDS=(cpuclk "$@") COMP_CWORD=$# COMP_LINE="cpuclk $*"
	COMP_LINE=${COMP_LINE// = /=}
	COMP_POINT=${#COMP_LINE}
	_cpuclk cpuclk 2>/dev/null
	echo "${COMPREPLY[*]}"
)

test_completion() {
	expect_match commands "$(offers '')" '^stat top .*info resets metrics run events .*tsc .*turbostat'
	expect_match "run's options" "$(offers run --)" '--repeat .*--pid'
	expect_match "events' options" "$(offers events --)" --names
	expect_eq "stat is the default" "$(offers --in) $(offers -i 1 --S) $(offers --v)" '--interval --Summary --version'
	expect_eq columns "$(offers stat --show CPU,Bz)" CPU,Bzy_MHz
	expect_eq groupings "$(offers top -g c) $(offers top --group = t)" 'cpu core type'
	expect_eq options "$(offers resets --)" '--follow --json --help'
	touch clocks.prom
	expect_match files "$(offers metrics -o clo)" clocks.prom
	expect_match "run's command" "$(offers run -r 3 -- mandoc)" '\bmandoc\b'
	expect_match "stat's command" "$(offers -g core -- mandoc) $(offers turbostat -i 1 mandoc)" '\bmandoc\b.* mandoc\b'
	expect_eq "turbostat's" "$(offers turbostat --hi) $(offers turbostat -H CPU,Bz)" '--hide CPU,Bzy_MHz'
	fake_four
	expect_eq "every column" "$(offers -s '')" "$(once -s all,Die,Node,Type | head -n 1 | xargs) all"
	expect_eq "after an abbreviation, and among short options" "$(offers --gr p) $(offers top -rs m)" 'package mhz'
	expect_eq "an argument is no command" "$(offers turbostat -T 90 --sh Bz) $(offers tsc --method t)" 'Bzy_MHz timed'
}

test_install_and_uninstall() {
	(umask 077 && build install-cli DESTDIR="$SCRATCH/stage" PREFIX=/opt/x)
	for file in share/man/man1/cpuclk.1 share/bash-completion/completions/cpuclk share/cpuclk/cpuclk.rules.yml \
		lib/systemd/system/cpuclk-metrics.{service,timer}; do
		expect_eq "$file" "$(stat -c %a "stage/opt/x/$file")" 644
	done
	expect_match "the program" "$(stage/opt/x/bin/cpuclk --version)" '^cpuclk '
	expect "the service's program" grep -q '^ExecStart="/opt/x/bin/cpuclk" ' stage/opt/x/lib/systemd/system/*.service
	build uninstall-cli DESTDIR="$SCRATCH/stage" PREFIX=/opt/x
	expect_eq "what is left" "$(find stage -type f -o -name cpuclk)" ''

	build install-cli PREFIX="$SCRATCH/my tools"
	expect_eq "systemd's complaints" "$(systemd-analyze verify --man=no 'my tools'/lib/systemd/system/* 2>&1 | grep cpuclk)" ''
}
