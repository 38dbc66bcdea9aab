# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash disable=SC2154 # the variables that "multiply" prints
# cpuclk_bench() and the recipes on the host's own processor, by whichever method works here.
# packages: binutils clang cmake g++ jq libbenchmark-dev pkgconf python3
# machines: host
# shellcheck source=tools/tests/common/silicon.sh
. "$TESTS/common/silicon.sh"

# worst_ppm THREADS [PREFIX]...: how far the worst thread of "multiply" is from a latency that can
# be. A 64-bit multiplication takes 3 cycles on most cores, and a whole number of them on all.
worst_ppm() {
	local line latency

	"${@:2}" "$TOP/build/guest/multiply" "$1" 0 | while read -r line; do
		cycles=0
		eval "$line"
		latency=$(((${cycles%.*} + 500) / 1000))
		ppm "$cycles" $((1000 * (latency < 3 ? 3 : latency)))
	done | sort -g | tail -n 1
}

# A sibling thread that multiplies too can really slow the core, so the median of five runs counts.
test_bench_finds_the_latency_of_a_multiplication() {
	needs_silicon
	expect_range "alone" "$(median 5 worst_ppm 1)" 0 30000
	expect_range "in three threads at once" "$(median 5 worst_ppm 3)" 0 30000
	cpu=$(awk '/^Cpus_allowed_list/ { print $2 + 0 }' /proc/self/status)
	timeout 10 taskset -c "$cpu" sh -c 'while :; do :; done' &
	expect_range "beside a rival" "$(median 5 worst_ppm 1 taskset -c "$cpu")" 0 30000
	kill $! || true
}

# figure NAME CASE: one of the variables that "bench-cases" prints.
figure() {
	eval "$("$TOP/build/guest/bench-cases" "$2")"
	echo "${!1}"
}

# A busy sibling thread really slows additions, and nothing speeds them up.
least() { for _ in 1 2 3 4 5; do "$@"; done | sort -g | head -n 1; }

test_short_chains_are_right_or_flagged() {
	needs_silicon
	expect_range "20 additions" "$(least figure mean 20)" 18 23
	expect_range "100 additions" "$(least figure mean 100)" 95 105
	eval "$("$TOP/build/guest/bench-cases" 0)"
	expect_eq "an empty function" "$low $((flags & 0x400))" "0.0 $((0x400))"
	expect_range "its bound" "$mean" 1 40
}

test_rare_calls_count_and_are_flagged() {
	needs_silicon
	for case in seldom often; do
		eval "$("$TOP/build/guest/bench-cases" $case)"
		expect_range "the mean of $case" "$mean" 340 520
		expect_eq "its flags" "$flags" $((0x800))
	done
	expect_range "a pair" "$(figure ratio pair)" 3.4 4.6
}

test_work_elsewhere_is_flagged() {
	needs_silicon
	expect_eq "in a thread" $(($(figure flags thread) & 0x240)) $((0x240))
	expect_eq "in a child" $(($(figure flags child) & 0x240)) $((0x40))
	expect_eq "nowhere" $(($(figure flags 1000) & 0x640)) 0
}

test_a_table_keeps_names_as_text() {
	needs_silicon
	"$TOP/build/guest/bench-cases" json >rows
	expect_eq JSON "$(jq -c 'map([.function, .bytes, (.cycles_per_byte | type)])' rows)" \
		'[["length",0,"null"],["length",64,"number"],["a|*\"\\\\x1b",0,"null"],["a|*\"\\\\x1b",64,"number"]]'
	expect_near "for a byte" "$(jq '.[1] | .cycles_per_byte * 64' rows)" "$(jq '.[1].cycles_mean' rows)" 100
	expect_match Markdown "$("$TOP/build/guest/bench-cases" markdown)" '^\| a\\\|\\\*"\\\\\\x1b \| 64( \| [0-9.]+){4} \| [a-z, ]+ \|$'
	expect_match text "$("$TOP/build/guest/bench-cases" text)" '^length +0( +[0-9.]+){3} +-  .*below the floor'
	expect_error "a full disk" '^$' sh -c "$TOP/build/guest/bench-cases text >/dev/full"
}

# Each prints a count, which is far above 1000 for its work.
test_recipes_run() {
	needs_silicon
	MAKEFLAGS='' flock "$TOP/build" make -s -C "$TOP" install-lib DESTDIR=/ PREFIX="$SCRATCH"
	export PKG_CONFIG_PATH=$SCRATCH/lib/pkgconfig LD_LIBRARY_PATH=$SCRATCH/lib
	recipes=share/doc/libcpuclk
	# shellcheck disable=SC2046 # flags
	cc -O2 -Wall -Wextra -Werror $recipes/bench.c $(pkg-config --cflags --libs cpuclk) -o bench
	# shellcheck disable=SC2046 # flags
	c++ -xc++ -Wall -Wextra -Werror -c $recipes/table.c $(pkg-config --cflags cpuclk)
	# shellcheck disable=SC2046 # flags
	cc -O2 -Wall -Wextra -Werror $recipes/table.c $(pkg-config --cflags --libs cpuclk) -o table
	expect_range "the lines of a table's main()" "$(sed -n '/^int main/,$p' $recipes/table.c | wc -l)" 3 12
	cmake -S $recipes -B out -DCMAKE_CXX_FLAGS='-O1 -Wall -Wextra -Werror' >log
	MAKEFLAGS='' cmake --build out >log
	counted='^[1-9][0-9]{3,} cycles.*by the method (module|perf|timed)$'
	expect_match "C" "$(./bench)" "$counted"
	expect_match "C++" "$(out/scope)" "$counted"
	expect_match "Python" "$(python3 $recipes/bench.py)" "$counted"
	expect_match "Google Benchmark" "$(out/google_benchmark --benchmark_min_time=0.05 2>&1)" \
		'^fnv1a/1000 .* cycles=[0-9.]+k (module|perf|timed)$'
}

test_arithmetic_of_counts() {
	MAKEFLAGS='' flock "$TOP/build" make -s -C "$TOP" build/sanitized/check-counts
	expect "named cases" "$TOP/build/sanitized/check-counts"
}

test_statistics_of_made_up_batches() {
	MAKEFLAGS='' flock "$TOP/build" make -s -C "$TOP" build/sanitized/check-batches
	expect "means, flags and coverage" "$TOP/build/sanitized/check-batches"
}

test_an_estimate_follows_the_clock_of_a_command() {
	MAKEFLAGS='' flock "$TOP/build" make -s -C "$TOP" build/sanitized/check-follow
	expect "a made-up clock" "$TOP/build/sanitized/check-follow"
}

test_estimates_on_a_made_up_core() {
	MAKEFLAGS='' flock "$TOP/build" make -s -C "$TOP" build/sanitized/check-drift
	expect "drift, nesting and coarse CPU time" "$TOP/build/sanitized/check-drift"
}

test_any_method_declares_an_estimate() {
	needs_silicon
	cat >any.c <<-'END'
		#include <assert.h>
		#include <cpuclk.h>
		#include <unistd.h>
		int main(void)
		{
			struct cpuclk_result result;
			struct cpuclk *clk;
			int error;
			assert(!cpuclk_open(&clk, CPUCLK_ANY));
			do {
				cpuclk_begin(clk);
				usleep(100000);
			} while ((error = cpuclk_end(clk, &result)) == -11);
			assert(!error && result.cycles && result.elapsed_ns >= 100000000);
			assert(result.cycles < result.elapsed_ns / 5);
			assert(result.method != CPUCLK_METHOD_TIMED ||
			       (result.flags == CPUCLK_ESTIMATED && result.estimated_cycles == result.cycles));
		}
	END
	cc -I"$TOP/tools/lib" any.c "$TOP/build/libcpuclk.a" -o any
	expect "sleep takes no cycles, and what is timed is flagged" ./any
}

test_inline_helpers_work() {
	cat >helpers.c <<-'END'
		#include <assert.h>
		#include <cpuclk.h>
		static __attribute__((noinline)) void work(void)
		{
			unsigned int product = 3;
			for (int i = 0; i < 100000; i++) {
				CPUCLK_HIDE(product);
				product *= product;
			}
			CPUCLK_KEEP(product);
		}
		int main(void)
		{
			uint64_t start = cpuclk_tsc();
			work();
			assert(cpuclk_tsc() - start > 20000);
			assert(cpuclk_tsc_to_ns(2700000001, 2700000000) == 1000000000);
			assert(cpuclk_tsc_to_ns(UINT64_MAX, 5000000000) == UINT64_MAX / 5);
			assert(cpuclk_tsc_to_ns(17999999999, 18000000000) == 999999999);
		}
	END
	cc -O2 -std=c99 -pedantic -Wall -Werror -I"$TOP/tools/lib" helpers.c -o helpers
	expect "the work is kept, and the conversions are exact" ./helpers
	expect "the header is still C89" cc -std=c89 -pedantic -Werror -fsyntax-only "$TOP/tools/lib/cpuclk.h"
}

test_small_stacks_work_and_a_later_thread_is_refused() {
	needs_silicon
	expect_eq "errors" "$("$TOP/build/guest/odd-threads")" "0 0 0 0 1"
	expect_eq "errors, with 16 KB" "$("$TOP/build/guest/odd-threads" small)" "0 0 0 0 1"
}

test_hiding_adds_no_instruction_for_any_type() {
	cat >hide.c <<-'END'
		#include <cpuclk.h>
		#include <immintrin.h>
		struct odd { char bytes[67]; };
		void hide(__m256i vector, double real, long integer, struct odd *memory)
		{
			CPUCLK_HIDE(vector);
			CPUCLK_HIDE(real);
			CPUCLK_HIDE(integer);
			CPUCLK_HIDE(memory);
			CPUCLK_HIDE(*memory);
			CPUCLK_HIDE(memory->bytes);
		}
	END
	for compiler in gcc clang "g++ -xc++" "clang++ -xc++"; do
		$compiler -O2 -mavx2 -fcf-protection=none -pedantic -Wall -Wextra -Werror -I"$TOP/tools/lib" -c hide.c
		expect_eq "$compiler" "$(objdump -d --no-show-raw-insn hide.o | awk '/:\t/ && $2 != "vzeroupper" { print $2 }' | xargs)" ret
	done
}
