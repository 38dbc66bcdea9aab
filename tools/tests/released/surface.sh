# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=dash
# Describes what a program can rely on in the module, the command and the library, one fact to a line.
# VERSION.txt beside this file holds the facts that were new in that release.

# The kind of each value: digits become 0.
shape() { sed -E 's/[0-9]+/0/g'; }

files() {
	for file in "$SYS"/* "$SYS"/cpu1/* "$PARAMS"/* /sys/devices/system/cpu/cpu0/tsc_freq_khz; do
		[ ! -f "$file" ] || echo "file $file $(stat -c %a "$file") $(nobody cat "$file" 2>&1 | shape | uniq)"
	done
	for file in "$PARAMS"/* /sys/bus/event_source/devices/cpuclk/*/*; do
		case $file in */parameters/* | */events/* | */format/*) echo "value $file $(cat "$file")" ;; esac
	done
	[ -d "$TRACING/events" ] || mount -t tracefs trace "$TRACING"
	for file in "$TRACING"/events/cpuclk/*/format; do
		awk '/^name:/ { name = $2 } /field:/ && !/common_/ { print "tracepoint", name, $0 }' "$file" |
			tr -s '\t' ' ' | sed '/:char /s/ signed:.*//' # The kernel's char is signed before Linux 6.2.
	done
}

library() {
	binary-interface
	awk '/^CPUCLK/ { version = $1 } /^\tcpuclk_/ { print "function", version, $1 }' /work/cpuclk.map
}

# columns WHAT SEPARATOR: each column's place, name and kind of value in the last row.
columns() {
	awk -F"$2" -v what="$1" 'NR == 1 { n = split($0, name) } { last = $0 } END {
		split(last, cell)
		for (i = 1; i <= n; i++) {
			gsub(/[0-9]+/, "0", cell[i])
			print "column", what, i, name[i], cell[i]
		}
	}'
}

tables() {
	for table in stat now resets thread tree processes cgroups clocks dips limits settings; do
		columns $table ' ' </proc/cpuclk/$table
		echo "reader $table $(nobody cat /proc/cpuclk/$table >/dev/null 2>&1 && echo anyone || echo privileged)"
	done
	head -n 1 /proc/cpuclk/probe | columns probe ' '
	nobody cut -d' ' -f1-3 /proc/cpuclk/probe | sed '1d; s/^/probe /'
}

json() {
	cpuclk "$@" | jq -r --arg command "$1" \
		'path(..) as $path | "json \($command) .\($path | map(strings // "[]") | join(".")) \(getpath($path) | type)"'
}

metrics() { cpuclk metrics "$@" | sed -nE 's/^# TYPE/metric/p; s/^(cpuclk_[^ ]*) .*/series \1/p' | shape; }

outputs() {
	cpuclk -i 0.05 -n 1 | columns stat-text '\t'
	cpuclk -i 0.05 -n 1 --csv | columns stat-csv ,
	cpuclk -i 0.05 -n 1 --show Package,Core,Seconds,Time | columns stat-show '\t'
	cpuclk resets | head -n 1 | xargs | columns resets-text ' '
	json stat -i 0.05 -n 1 --json
	json resets --json
	json run --json -o - -r 2 -e branches true
	json info --json | grep -v '\.rules.* null$'
	cpuclk measure -c 0 -t 0.01 | columns measure-text '\t'
	cpuclk measure -c 0 -t 0.01 --csv | columns measure-csv ,
	cpuclk turbostat -q -i 0.05 -n 1 | columns turbostat '\t'
	cpuclk dips | head -n 1 | xargs | columns dips-text ' '
	json measure -c 0 -t 0.01 --json
	json tsc --json | grep -v ' null$'
	json why -i 0.3 -c 1 --json
	json dips --json
	json compare -r 6 -N --json true true
	# A CPU's series must be there with the flag and without.
	metrics --cgroups >with-cgroups
	metrics | grep -xFf with-cgroups
	grep cgroup with-cgroups
	metrics --by package | grep -E 'package|verdict'
}

statuses() {
	while read -r arguments; do
		status=0
		# shellcheck disable=SC2086 # one argument to a word
		cpuclk $arguments </dev/null >/dev/null 2>&1 || status=$?
		echo "status $1 $status $arguments"
	done
}

flags() {
	statuses loaded <<-EOF
		--version
		-V
		--help
		help stat
		nonsense
		-i 1ms -n 1 -c 0-1 -S -s CPU -q
		stat --interval 1ms --num_iterations 1 --cpu core --Summary --show all --quiet --now
		stat -interval .001s -num-iterations 1 -cpu package -summary -csv
		stat --int 1ms --num 1 --Sum --sh cpu --q --js
		stat --csv --json
		stat -c 99
		top -i 1 -c 0 -g core
		top --interval 1 --cpu 0 --group type
		top -g nonsense
		info
		resets
		metrics -o a.prom
		metrics --output -
		metrics -o none/a.prom
		run -r 2 -e branches -o report true
		run --repeat 2 --event branches --output - --json -- false
		run -p 99999
		run --pid 99999
		run nonsense
		run /etc/passwd
		run
		events branches
		events --names branches
		events nonsense
		stat -g package -o table --method perf -- true
		stat -- false
		run -w 1 --method module true
		tsc --hz --method module
		measure -c 0 -t 0.01 --together
		why -c 1 -i 0.3
		dips
		turbostat -q -o table false
		metrics --cgroups=1
		metrics --by package --method module
		compare -r 2 -w 1 -p true -n one -n other -S sh true true
		compare -r 2 -N true false
		compare -r 2 -N -i true false
		compare -r 2
	EOF
	for command in stat top info resets metrics run events tsc measure compare why dips turbostat record report verify; do
		cpuclk $command --help | sed -nE 's/^ +(-., )?(--[A-Za-z_-]+).*/\1\2/p' | sed "s/^/option $command /"
	done
}

surface() {
	printf '%s\n' info 'info --json' resets | statuses missing
	json info --json 2>/dev/null
	load
	work 1 busy 60 &
	sleep 0.3
	wrmsr -p 0 0xe8 0
	files
	set_param tasks 1
	sleep 0.2
	tables
	outputs
	flags
	library
	kill $!
}
