# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash
# cpuclk turbostat, and stat's commands, files and groups, on made-up machines under ASan and UBSan.
# machines: host
# packages: jq mandoc
# shellcheck source=tools/tests/common/fake.sh
. "$TESTS/common/fake.sh"
ln -s cpuclk bin/turbostat
CPU_DIR=sys/devices/system/cpu

# list_cpus COUNT: as online, each with the APIC ID 256 + 2 * its number.
list_cpus() {
	put $CPU_DIR/online "0-$(($1 - 1))"
	for ((cpu = 0; cpu < $1; cpu++)); do
		printf 'processor\t: %d\napicid\t\t: %d\ninitial apicid\t: 0\n\n' $cpu $((256 + 2 * cpu))
	done | put proc/cpuinfo
}

four() { fake_four && list_cpus 4; }

# Eight CPUs at 1000, 1100... MHz. The first package has two dies, and in each a node of its own.
eight() {
	fake_machine 8
	list_cpus 8
	for cpu in {0..7}; do echo running 100 $((1000 + 100 * cpu)); done | fake_load 1
	put sys/devices/system/node/online 0-2
	nodes=(1 0 2 2)
	for cpu in {0..7}; do
		put "$CPU_DIR/cpu$cpu/topology/die_id" $((cpu % 4 == 1))
		put "$CPU_DIR/cpu$cpu/node${nodes[cpu % 4]}" ''
	done
}

# It would take the lines that are meant for the loop around it.
once() { turbostat -q -i 0.001 -n 1 "$@" </dev/null; }

header() { once "$@" | sed -n 1p | xargs; }

# A "q" ends the first interval, and the commands do nothing, so no line needs a change to be quick.
test_public_command_lines_work_unchanged() {
	local count=0

	fake_machine 32
	list_cpus 32
	yes 'running 50 2000' | head -n 32 | fake_load 1
	for name in sleep stress taskset; do ln -s /bin/true bin/$name; done
	while IFS='|' read -r source arguments place lines heading; do
		what="$source: turbostat $arguments"
		truncate -s 0 log none
		if [[ $place == refused ]]; then
			# shellcheck disable=SC2086 # one argument to a word
			expect_status 1 'no column is left' turbostat $arguments <<<q
			continue
		fi
		# shellcheck disable=SC2086 # one argument to a word
		turbostat $arguments >out 2>err <<<q || fail "$what: $(<err)"
		sed -i -E '/^cpuclk: left out|^turbostat version/d' err
		if [[ $arguments =~ sleep|stress ]]; then
			expect_match "$what" "$(head -n 1 "$place")" '^[0-9]+\.[0-9]{6} sec$'
			sed -i 1d "$place"
		fi
		heading=${heading/debug/usec Time_Of_Day_Seconds place APIC X2APIC clocks}
		heading=${heading/place/Package Core CPU}
		expect_eq "$what" "$(head -n 1 "$place" | tr '\t' ' ')" "${heading/clocks/Avg_MHz Busy% Bzy_MHz TSC_MHz}"
		expect_eq "$what: lines there, and in all" "$(wc -l <"$place") $(cat out err log | wc -l)" "$lines $lines"
		count=$((count + 1))
	done < <(grep -v '^#' "$TESTS/host/turbostat-lines.txt")
	expect_range "lines tried" $count 38 999
	note "$count command lines work"
}

test_the_table_is_turbostats() {
	four
	table=$(tr ' ' '\t' <<-EOF
		Package CPU Avg_MHz Busy% Bzy_MHz TSC_MHz
		- - 1062 43.75 2429 2100
		0 0 3000 100.00 3000 2100
		0 2 0 0.00 800 2100
		1 1 250 25.00 1000 2100
		1 3 1000 50.00 2000 2100
	EOF
	)
	expect_eq "two intervals" "$(cpuclk turbostat -q -i 1e-3 -n 2.0)" "$table"$'\n'"$table"
	expect_eq "by a path, with abbreviations" "$("$PWD/bin/turbostat" -qui --int .001 --n 1)" "$table"
	expect_eq "a header every second row" "$(once -n 3 -S -N 2 -s Busy% | xargs)" 'Busy% 43.75 43.75 Busy% 43.75'
	expect_match "the times" "$(once -d -c 3 | sed -n 3p | tr '\t' '|')" \
		"^[ 0-9]{4,}[0-9]\|[0-9]{10}\.[0-9]{6}\|1\|3\|6\|262\|1000\|"
	expect_range "the time of day" "$(once -S -s Time_Of_Day_Seconds | sed -n 2p | xargs)" $((EPOCHSECONDS - 600)) $((EPOCHSECONDS + 600))
	expect_eq "--Dump" "$(turbostat -D | sed -n 1,7p | xargs)" \
		'CPU: 0 flags 0x6 TSC: 0000000000000000 aperf: 0000000000000000 mperf: 0000000000000000 core: 0 package: 0'
}

test_columns_follow_the_options_in_their_order() {
	four
	while IFS='|' read -r arguments wanted; do
		# shellcheck disable=SC2086 # one argument to a word
		expect_eq "$arguments" "$(header $arguments)" "$wanted"
	done <<-'EOF'
		--show topology|Package CPU
		--show Core,Die,Node,CPU|CPU
		--hide frequency,power -H Package|CPU
		-s Busy% -s cpu|CPU Busy%
		--debug -s CPU|CPU
		-s CPU --debug|usec Time_Of_Day_Seconds CPU APIC X2APIC
		-s CPU -e APIC|CPU APIC
		-H CPU -s CPU|CPU
		--hide all --enable Busy%|Busy%
		-S -s topology,APIC|APIC
		-s CPU --no-msr --no-perf --force -M -J -TCC 90 --MSR 0x10 -C 0x10|CPU
	EOF
	expect_eq "what --list gives, --show takes" "$(header -s "$(turbostat -l)" | tr ' ' ,)" "$(turbostat -l)"
}

test_rows_follow_the_topology() {
	eight
	expect_eq "by package, node and core" "$(once -s topology | xargs)" \
		'Package Die Node Core CPU - - - - - 0 1 0 1 1 0 1 0 1 5 0 0 1 0 0 0 0 1 0 4 1 0 2 0 2 1 0 2 0 6 1 0 2 1 3 1 0 2 1 7'
	for arguments in '-c core' -p --processor; do
		# shellcheck disable=SC2086 # one argument to a word
		expect_eq "$arguments" "$(once $arguments -s CPU | xargs)" 'CPU - 1 0 2 3'
	done
	expect_eq packages "$(once --Package -s CPU | xargs) $(once --c package -s CPU | xargs)" 'CPU - 0 2 CPU - 0 2'
	expect_eq "the last list counts" "$(once -c 1 -c 2..3,7, -s CPU | xargs)" 'CPU - 2 3 7'
	put $CPU_DIR/online 0,2
	expect_eq "one node in each package" "$(header -s topology)" 'Package CPU'
	put $CPU_DIR/online 0
	expect_eq "one CPU" "$(header)" 'Avg_MHz Busy% Bzy_MHz TSC_MHz'
}

test_what_is_left_out_is_said_once() {
	four
	said() { turbostat -i 0.001 -n 2 "$@" 2>&1 >/dev/null | cut -d: -f3-; }
	expect_eq "by default" "$(said)" ' power, temperature, C-states, interrupts'
	expect_eq "by name" "$(said -s CPU,PkgWatt,idle -e $'\e[2J' -H SMI --add msr16)" ' idle, \x1b[2J, msr16, PkgWatt'
	expect_eq "with --quiet, or nothing to leave out" "$(said -q -s Busy%,PkgWatt; said -s CPU,Busy%)" ''
	expect_eq "with --quiet, where no figure is left" "$(said -q -s CPU,PkgWatt)" ' PkgWatt'
}

# zone NUMBER NAME WATTS
zone() {
	put "sys/class/powercap/intel-rapl:$1/name" "$2"
	put "sys/class/powercap/intel-rapl:$1/energy_uj.grows" "{${3}e6}"
	put "sys/class/powercap/intel-rapl:$1/max_energy_range_uj" 262143328850
}

test_temperature_and_power_come_from_sysfs() {
	four
	for package in 0 1; do
		chip=sys/class/hwmon/hwmon$((2 - package))
		put $chip/name coretemp
		put $chip/temp1_label "Package id $package" && put $chip/temp1_input 7${package}000
		put $chip/temp2_label 'Core 0' && put $chip/temp2_input 6${package}000
		zone $package package-$package $((100 + 100 * package))
		zone $package:0 core 50
	done
	zone 1:1 dram 20
	zone 2 psys 900
	turbostat -q -i 2 -n 1 -s CPU,power </dev/null >table
	expect_eq "the layout" "$(sed -E 's/[0-9]+\.[0-9]{2}/W/g' table | xargs -d '\n' printf '%s|' | tr '\t' ' ')" \
		'CPU CoreTmp PkgTmp PkgWatt CorWatt RAMWatt|- 61 71 W W W|0 60 70 W W -|2|1 61 71 W W W|3|'
	read -r _ _ _ package cores ram < <(sed -n 2p table)
	expect_near PkgWatt "$package" 300 50000
	expect_near CorWatt "$cores" 100 50000
	expect_near RAMWatt "$ram" 20 50000
	expect_eq "with --Joules" "$(header -J -s power)" 'CoreTmp PkgTmp'
	put $CPU_DIR/isolated 1,3
	expect_eq "an isolated package is not asked, and a sum would lack it" "$(once -s CoreTmp,PkgWatt | sed -n 2p | xargs)" '60 -'
	for folder in "$FAKE_ROOT"/sys/class/powercap/*; do mv "$folder"/energy_uj.{grows,denied}; done
	expect_eq "for a user" "$(header -s power)" 'CoreTmp PkgTmp'
}

test_amd_s_temperature_belongs_to_its_package() {
	four
	for node in 0 1; do
		chip=sys/class/hwmon/hwmon$((5 - node))
		put $chip/name k10temp && put $chip/temp1_input 5${node}250
		put $chip/device/uevent DRIVER=k10temp "PCI_SLOT_NAME=0000:00:1$((8 + node)).3"
	done
	expect_eq rows "$(once -s CPU,PkgTmp | xargs)" 'CPU PkgTmp - 51 0 50 2 1 51 3'
}

test_a_table_without_columns_is_a_failure() {
	four
	expect_status 1 'measures them: PkgWatt, RAMWatt$' once --show PkgWatt,RAMWatt
	for arguments in '--hide all' '-S -s CPU' '-s Core' '-l -s PkgWatt' '-s PkgWatt touch ran'; do
		# shellcheck disable=SC2086 # one argument to a word
		expect_status 1 'no column is left' once $arguments
	done
	expect "the command has not run" not test -e ran
}

test_every_cell_is_a_number() {
	fake_machine 4
	list_cpus 4
	printf '%s\n' 'running 100 3000 2 10' 'stale 0 1000' 'offline 0 800' 'idle 0 0' | fake_load 2
	turbostat -i 0.001 -n 2 -s CPU,frequency >out 2>said
	expect_eq rows "$(sed 1,5d out | xargs)" '- 1500 50.00 3000 2100 0 3000 100.00 3000 2100 3 0 0.00 0 2100'
	expect_eq "the notes" "$(grep -c 'some cycles are estimated' said) $(grep -c 'has no row' said) $(wc -l <said)" '1 1 2'
	expect_match "an estimate under --quiet" "$(once 2>&1 >/dev/null | xargs -0)" '^[^:]*: someone resets'
	# The totals fall, as they do when the module is loaded anew.
	fake_four
	cp root/proc/cpuclk/now.{3,1}
	expect_eq "an interval without figures does not count" "$(once -n 2 -S -s Busy% | xargs)" 'Busy% 43.75 43.75'
	rm root/proc/cpuclk/now.*
	echo 'offline 0 1000' | fake_load 1
	expect_status 1 'no CPU has figures' timeout 60 turbostat -q -i 0.001 -n 1
}

# An interval of a day: only input or a signal ends it.
test_input_and_signals_end_an_interval() {
	four
	set -- -q -S -s Busy% -i 86400
	expect_eq "two lines" "$(printf 'a quick one\n\n' | timeout 60 turbostat "$@" -n 2 | xargs)" 'Busy% 43.75 43.75'
	for input in /dev/null /; do
		: >out
		turbostat "$@" <$input >out &
		pid=$!
		trap 'kill $pid 2>/dev/null || true' EXIT
		eventually "it sleeps, at the end of its input" grep -q poll /proc/$pid/wchan
		expect_eq "rows so far" "$(<out)" ''
		kill -USR1 $pid
		eventually "the first row" grep -q 43.75 out
		kill -INT $pid
		expect "status after SIGINT" wait $pid
		expect_eq rows "$(xargs <out)" 'Busy% 43.75 43.75'
	done
	expect_eq "with no input at all" "$(turbostat "$@" -i 0.001 -n 1 -o log <&- && xargs <log)" 'Busy% 43.75'
}

test_a_command_keeps_its_streams_and_status() {
	four
	for tool in 'turbostat -q -S -s Busy%' 'cpuclk stat -S -s Busy% --'; do
		status=0
		$tool sh -c 'cat; exit 7' <<<text >out 2>err || status=$?
		expect_eq "$tool" "$status $(<out) $(grep -v ' sec$' err | xargs)" '7 text Busy% 43.75'
		expect_status 127 "cannot run 'nonsense'" sh -c "$tool nonsense"
	done
	expect_range "the elapsed time" "$(turbostat -q sleep 0.2 2>&1 | sed -n 's/ sec$//p')" 0.2 60
	expect_status 15 ' sec$' turbostat sh -c 'kill $$'
	expect_status 143 'Busy%' cpuclk -- sh -c 'kill $$'
	cpuclk -i 10ms --csv -S -s Busy% -o log -- sh -c 'until grep -q 43 log; do sleep 0.01; done'
	expect_eq "intervals while it runs" "$(head -n 3 log | xargs)" 'Busy% 43.75 43.75'
}

test_output_files() {
	four
	seq 1000 >log
	expect_status 2 'there is no CPU 9' turbostat -o log -c 9
	expect_eq "a refusal leaves the file" "$(wc -l <log)" 1000
	expect_eq "stat's" "$(cpuclk -i 1ms -n 2 -S -s Busy% --output log && xargs <log)" 'Busy% 43.75 43.75'
	expect_eq "JSON on stdout" "$(cpuclk --json -o - -- true | jq .summary.busy_percent)" 43.75
	expect_eq "the command's files" "$(turbostat -q -o log ls /proc/self/fd)" "$(ls /proc/self/fd)"
	expect_status 1 "cannot write to 'no/log'" turbostat -o no/log touch ran
	expect "the command has not run" not test -e ran
	expect_status 1 'No space' once -o /dev/full
}

test_stat_groups_its_rows() {
	eight
	groups() { cpuclk -i 1ms -n 1 -g "${@:2}" | sed 2d | cut -f "1-$1" | xargs; }
	expect_eq core "$(groups 4 core)" 'Package Die Core Avg_MHz 0 0 0 1200 0 1 1 1300 1 0 0 1400 1 0 1 1500'
	expect_eq die "$(groups 3 die)" 'Package Die Avg_MHz 0 0 1200 0 1 1300 1 0 1450'
	expect_eq package "$(groups 3 ' Package')" 'Package Avg_MHz Busy% 0 1250 100.00 1 1450 100.00'
	expect_eq node "$(groups 2 node)" 'Node Avg_MHz 0 1300 1 1200 2 1450'
	expect_eq type "$(groups 2 type -c 0-2)" 'Type Avg_MHz efficiency 1200 performance 1050'
	expect_eq "what the members share" "$(groups 9 package -s Node,Core,Type,CPU)" \
		'Node Core Type CPU - - performance - 2 - efficiency -'
	expect_eq JSON "$(cpuclk -i 1ms -n 1 -g node --json | jq -c '[.summary.bzy_mhz, (.cpus[] | .node, .bzy_mhz)]')" \
		'[1350,0,1300,1,1200,2,1450]'
}

test_wrong_usage_of_turbostat_and_stat() {
	four
	while IFS='|' read -r cause arguments; do
		# shellcheck disable=SC2086 # one argument to a word
		expect_status 2 "$cause" timeout 60 cpuclk $arguments
	done <<-'EOF'
		unrecognized option|turbostat --watts
		shorter than a millisecond|turbostat -i 0.0001
		'nan' is not a number|turbostat -i nan
		'1e30' has an unknown unit|turbostat -i 1e30
		'0' is too small|turbostat -n 0
		'-1' is not a whole number|turbostat -N -1
		runs backwards|turbostat -c 3-1
		'socket' is no grouping|stat -g socket
		a command to run follows '--'|stat sleep 1
		leave out --num_iterations|stat -n 2 -- true
	EOF
}

test_help_and_manual_agree() {
	page=$TOP/tools/cli/man/cpuclk-turbostat.1
	expect "the manual is well formed" mandoc -Tlint -Wwarning "$page"
	for option in $(turbostat --help | grep -oE ' --[A-Za-z_-]+'); do
		expect_match manual "$(sed 's/\\-/-/g' "$page")" "$option"
	done
	expect_match "the version, as collectors parse it" "$(turbostat --version 2>&1)" \
		'^turbostat version [0-9]{4}\.[0-9]{2}\.[0-9]{2} .*cpuclk'
}
