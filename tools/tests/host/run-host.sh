# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash disable=SC2016 # the commands that are run have their own variables
# libcpuclk as a package, and the parts of "cpuclk run" that need no counters.
# packages: g++ clang pkgconf groff-base binutils jq perl
# machines: host
# shellcheck source=tools/tests/common/silicon.sh
. "$TESTS/common/silicon.sh"

stage() {
	MAKEFLAGS='' flock "$TOP/build" make -s -C "$TOP" "$1" DESTDIR="$SCRATCH/a root" PREFIX=/opt/x LIBDIR=/opt/x/lib64
}

test_library_serves_from_a_prefix_with_a_space() {
	MAKEFLAGS='' flock "$TOP/build" make -s -C "$TOP" install-lib DESTDIR=/ PREFIX="$SCRATCH/my tools"
	# As make would: the shell reads pkg-config's escapes.
	expect "the example builds" sh -c "cc 'my tools/share/doc/libcpuclk/example.c' \
		$(PKG_CONFIG_LIBDIR='my tools/lib/pkgconfig' pkg-config --cflags --libs cpuclk)"
}

test_library_installs_and_serves_c_and_cxx() {
	stage install-lib
	ln -s "a root" root
	lib=$SCRATCH/root/opt/x/lib64
	export PKG_CONFIG_LIBDIR=$lib/pkgconfig PKG_CONFIG_SYSROOT_DIR=$SCRATCH/root
	read -ra flags < <(pkg-config --cflags --libs cpuclk)
	cc -Wall -Werror root/opt/x/share/doc/libcpuclk/example.c "${flags[@]}" -o example
	expect_match "the soname" "$(readelf -d example)" 'NEEDED.*\[libcpuclk\.so\.1\]'
	for compiler in cc clang "clang -O2 -fno-pie -no-pie -masm=intel"; do
		$compiler -Wall -Werror root/opt/x/share/doc/libcpuclk/example.c "${flags[@]}" -o example
		expect_match "$compiler binds cpuclk_end at load time" "$(readelf -rW example)" 'GLOB_DAT.*cpuclk_end@CPUCLK_1'
		expect_no_match "and not later" "$(readelf -rW example)" 'JUMP_SLOT.*cpuclk_end'
	done
	cat >use.c <<-'END'
		#include <cpuclk.h>
		#include <stdio.h>
		int main(void) { struct cpuclk_result r; return puts(cpuclk_strerror(cpuclk_end(0, &r))) < 0; }
	END
	g++ -x c++ -std=c++11 -pedantic -Wall -Wextra -Werror use.c "${flags[@]}" -o shared
	cc -std=c99 -pedantic -Wall -Wextra -Werror -static use.c "${flags[@]}" -o static
	expect_match "from C++" "$(LD_LIBRARY_PATH=$lib ./shared)" 'null pointer'
	expect_match "linked statically" "$(./static)" 'null pointer'
	expect "a manual page for a function" [ -s root/opt/x/share/man/man3/cpuclk_begin.3 ]
	stage uninstall-lib
	expect_eq "left behind" "$(find "a root" ! -type d -o -name '*cpuclk*')" ""
}

# Programs that were compiled against the first release rely on all of this.
test_library_keeps_its_abi() {
	names="cpuclk_begin cpuclk_close cpuclk_end cpuclk_open cpuclk_strerror"
	exported=$(nm -D --defined-only "$TOP/build/libcpuclk.so" | sed '/ A /d; s/.* //')
	expect_eq "the first version" "$(sed -n 's/@@CPUCLK_1$//p' <<<"$exported" | xargs)" "$names"
	expect_eq "static" "$(nm -gj --defined-only "$TOP/build/libcpuclk.a" | grep -v : | sort | xargs)" \
		"$(cut -d@ -f1 <<<"$exported" | sort | xargs)"
	expect_eq "it needs only libc" "$(readelf -d "$TOP/build/libcpuclk.so" | sed -n 's/.*NEEDED.*\[\(.*\)\]/\1/p')" libc.so.6
	expect_no_match "it prints only to a file that it is given" "$(nm -uj "$TOP/build/libcpuclk.so")" '^_*(v?printf|puts|write|perror|v?(err|warn)|std(out|err))x?(_chk)?@'
	offset=0
	{
		printf '#include <stddef.h>\n#include "cpuclk.h"\n'
		for field in cycles ref_cycles elapsed_ns estimated_cycles estimated_ref_cycles \
			overhead_cycles overhead_ref_cycles overhead_ns flags; do
			echo "_Static_assert(offsetof(struct cpuclk_result, $field) == $((8 * offset++)), \"$field\");"
		done
		echo '_Static_assert(sizeof(struct cpuclk_result) == 128, "size");'
	} >layout.c
	expect "the result's layout" cc -fsyntax-only -I"$TOP/tools/lib" layout.c
}

test_header_defines_only_its_documented_macros() {
	while read -r macro; do
		expect "$macro is in the manual" grep -qw "$macro" "$TOP"/tools/lib/*.3
	done < <(cc -E -dM "$TOP/tools/lib/cpuclk.h" | grep -o '^#define CPUCLK_[A-Z_]*' | cut -c9- | grep -vx CPUCLK_H)
}

test_manual_pages_are_sound_and_name_every_option() {
	for page in lib/libcpuclk.3 lib/cpuclk_machine_open.3 cli/man/cpuclk-run.1 cli/man/cpuclk-events.1; do
		expect_eq "warnings in $page" "$(groff -t -man -ww -z "$TOP/tools/$page" 2>&1)" ""
	done
	for command in run events; do
		help=$("$TOP/build/cpuclk" $command --help)
		expect_match "examples" "$help" "^  cpuclk $command "
		while read -r option; do
			expect_match "cpuclk-$command.1" "$(tr -d "\\\\" <"$TOP/tools/cli/man/cpuclk-$command.1")" "$option"
		done < <(grep -oE -- '--[a-z]+' <<<"$help")
	done
}

# refused REGEX ARGUMENT...
refused() {
	local status=0

	"$TOP/build/cpuclk" "${@:2}" >out 2>err || status=$?
	expect_eq "status of ${*:2}" "$status $(cat out)" "2 "
	expect_match "cause" "$(cat err)" "$1"
}

test_wrong_usage_names_its_cause() {
	refused 'either a command or -p' run
	refused 'either a command or -p' run -p 1 touch ran
	refused 'repeat' run -r 0 touch ran
	refused 'repeat' run -r many touch ran
	refused 'pid' run -p -1
	refused 'twice' run -p 1 -p 2
	refused 'cannot be rerun' run -r 2 -p 1
	refused 'no event is named' run -e ' , ' touch ran
	refused 'too many events; give 1 to 60' run -e "$(seq -s, 61)" touch ran
	refused 'longer than' run -e "$(printf %0300d 0)" touch ran
	refused 'run --help' run --jsno touch ran
	refused 'warmup' run -w -1 touch ran
	refused 'cannot be rerun' run -w 1 -p 1
	refused 'no method' run --method fast touch ran
	refused 'name is empty' run -o '' touch ran
	refused 'one pattern' events a b
	expect "no command ran" [ ! -e ran ]
}

# Under an emulator there are only the times.
test_run_answers_on_any_machine() {
	"$TOP/build/cpuclk" run --json -o json sh -c 'head -c 20000000 /dev/zero | sha256sum' >out || true
	expect_match "the command ran" "$(cat out)" '^[0-9a-f]{64} '
	expect "times" jq -e '.cpu_ns > 1e6 and .elapsed_ns > 1e6' json
	note "$(jq -r '"by \(.method): \(.cycles) cycles at \(.freq_khz) kHz"' json)"
	needs_silicon
	expect "cycles" jq -e '.cycles > 1e6' json
	expect "a real clock" jq -e '.freq_khz == null or (.freq_khz > 5e4 and .freq_khz < 6.5e6)' json
}

test_timed_run_is_declared_an_estimate() {
	needs_silicon
	"$TOP/build/cpuclk" run --method timed sleep 0.1 2>text
	expect_match "the method" "$(head -n 1 text)" '^cpuclk: method timed'
	expect_match "the cycles" "$(cat text)" '[1-9][0-9]* +cycles \(estimated\)'
	"$TOP/build/cpuclk" run --method timed --json -o command sleep 0.1
	bash -c 'until [[ -e process ]]; do :; done; for ((i = 0; i < 100000; i++)); do :; done' &
	"$TOP/build/cpuclk" run --method timed --json -o process -p $!
	for report in command process; do
		expect "$report" jq -e '.method == "timed" and .cycles > 0 and .estimated_cycles == .cycles and
			(.cycles / .cpu_ns * 1e6 / .freq_khz - 1 | fabs) < 1e-4' $report
	done
	expect "sleep takes no cycles" jq -e '.cpu_ns < .elapsed_ns / 2' command
}

SPIN="awk 'BEGIN { for (i = 0; i < 3000000; i++) sum += i }'"

# As diff does with <(...), "cat" reads from a process that it never waits for. The shell's own
# account of that process is the witness.
test_timed_run_counts_orphans_and_declares_survivors() {
	needs_silicon
	timed() { "$TOP/build/cpuclk" run --method timed --json -o json "$@"; }

	timed bash -c "exec cat <(TIMEFORMAT=%U; { time $SPIN; } 2>&1)" >seconds
	expect "an orphan" jq -e ".complete and .cpu_ns >= $(<seconds) * 1e9 and .cpu_ns > 2e7" json
	timed sh -c 'setsid sleep 60 & echo $! >pid' 2>err
	expect "the daemon lives" kill "$(<pid)"
	expect_eq "a daemon" "$(jq .complete json)" false
	expect_match why "$(<err)" 'still running'
	timed timeout 20 sh -c '(true & echo $! >pid); while kill -0 $(cat pid) 2>/dev/null; do :; done'
	expect_eq "an orphan that ends is reaped at once" "$(jq .complete json)" true
	sh -c 'sleep 60 & echo $! >pid; exec "$@"' sh "$TOP/build/cpuclk" run --method timed --json -o json true
	kill "$(<pid)"
	expect_eq "a child from before cpuclk's exec is not the command's" "$(jq .complete json)" true
	sh -c 'until [ -e process ]; do sleep 0.01; done; sleep 0.2' &
	timed -o process -p $! 2>err
	expect_eq "a running process with children" "$(jq .complete process)" false
}

test_timed_run_declares_children_that_the_kernel_keeps_no_account_of() {
	needs_silicon
	complete() { "$TOP/build/cpuclk" run --method timed --json -o json "$@" 2>err && jq .complete json; }
	# shellcheck disable=SC2016 # for perl
	parent='$SIG{CHLD} = shift; fork or do { $x++ for 1 .. shift; exit }; wait'

	expect_eq "a parent that waits" "$(complete perl -e "$parent" DEFAULT 3000000)" true
	expect_eq "a brief one that ignores SIGCHLD" "$(complete perl -e "$parent" IGNORE 1)" false
	expect_eq "one below the command" "$(complete sh -c 'perl -e "$0" IGNORE 5000000; :' "$parent")" false
	expect_match why "$(<err)" 'ignores SIGCHLD'
	# shellcheck disable=SC2016 # for the inner shell
	expect_eq "one among others, which make each look dear" \
		"$(complete sh -c 'for i in $(seq 20); do sleep 0.3 & done; sleep 0.1; perl -e "$0" IGNORE 10000000; wait' "$parent")" false
	# shellcheck disable=SC2016 # for the inner shell
	expect_eq "a brief one late in a run, among hundreds" \
		"$(complete sh -c 'for i in $(seq 300); do sleep 1.5 & done; sleep 1; perl -e "$0" IGNORE 1500000; wait' "$parent")" false
	# shellcheck disable=SC2016 # for perl
	expect_eq "SA_NOCLDWAIT, which /proc does not show" "$(complete perl -MPOSIX -e '
		sigaction SIGCHLD, POSIX::SigAction->new("DEFAULT", POSIX::SigSet->new, SA_NOCLDWAIT);
		fork or do { $x++ for 1 .. 5000000; exit }; wait')" false
	# shellcheck disable=SC2016 # for the inner shell
	expect_eq "many that wait" \
		"$(complete sh -c 'for i in $(seq 30); do (perl -e "$0" DEFAULT 200000 &) | cat; done' "$parent")" true
}

test_good_runs_outlive_the_program() {
	needs_silicon
	printf '#!/bin/sh\n[ ! -e ran ] || rm program\n: >ran\n' >program && chmod +x program
	expect_error "the third run" 'cannot run' "$TOP/build/cpuclk" run -r 5 --json -o json ./program
	expect_eq "the report" "$(jq -c '[.repeats, .complete]' json)" '[2,false]'
}

test_old_report_stays_where_the_new_one_cannot_be_written() {
	echo old >report && chmod 640 report && ln -s report link
	expect_error "too large" 'cannot write the report' \
		bash -c 'ulimit -f 1 && exec "$0" run -r 20 --json -o link true' "$TOP/build/cpuclk"
	expect_eq "what is left" "$(echo report*) $(<report)" "report old"
	"$TOP/build/cpuclk" run --json -o link true || true
	expect_eq "a new one" "$(readlink link) $(stat -c %a report) $(jq .repeats report)" "report 640 1"
}

test_a_filter_that_kills_on_perf_kills_nothing() {
	needs_silicon
	for command in "run true" "measure -t 20ms" tsc; do
		# shellcheck disable=SC2086 # words
		expect "$command" "$TOP/build/guest/without-perf" "$TOP/build/cpuclk" $command
	done
	expect_match "the library" "$("$TOP/build/guest/without-perf" "$TOP/build/guest/multiply" 1 0)" '^error=0'
}

properties() {
	for property in "${@:2}"; do
		expect "$1 $property" "$TOP/build/unit/$1" "$property" "${SEED:-1}"
	done
}

test_packing_under_the_pentium_4s_constraints() { properties pack pentium4 pentium4_full; }

test_packing_under_other_constraints() { properties pack many other_rules; }

test_event_names_have_their_properties() { properties names lists patterns typos noise; }

# The library and the shims are all that a user's program takes in, with any rule that they compile.
test_library_is_under_the_mit_licence() {
	cd "$TOP" || return
	expect_eq "other files of the library" "$(grep -rL 'SPDX-License-Identifier: MIT' tools/lib tools/shim)" ""
	expect_eq "other rules" "$(grep -rL 'SPDX-License-Identifier: GPL-2.0-only OR MIT' module/rules module/uapi)" ""
	expect "the licence" grep -q '^Permission is hereby granted' LICENSE-MIT
}
