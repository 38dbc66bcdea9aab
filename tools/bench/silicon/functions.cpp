// SPDX-License-Identifier: GPL-2.0-only
// usage: functions chains|coverage|pairs|streams|threads|peer
// cpuclk_bench() on work whose cycles are known, and on real libraries. It prints one figure to a line.
#include <algorithm>
#include <chrono>
#include <cmath>
#include <cstdlib>
#include <cstring>
#include <string>
#include <vector>

#include <benchmark/benchmark.h>
#include <blake2.h>
#include <cpuclk.h>
#include <err.h>
#include <xxhash.h>
#include <zstd.h>

typedef void (*function_t)(void *);

static const int trials = atoi(getenv("TRIALS") ?: "20");
static char text[1 << 22], output[1 << 23];
static ZSTD_CCtx *context;
static size_t position;

template <int length> static void additions(void *argument)
{
	uint64_t a = (uintptr_t)argument, b = 3;

	asm volatile(".rept %c2\n add %1, %0\n add %0, %1\n .endr" : "+r"(a), "+r"(b) : "i"(length / 2) : "cc");
}

// The argument of each is its number of bytes.
static void xxh3(void *size) { CPUCLK_KEEP(XXH3_64bits(text, (size_t)size)); }
static void blake(void *size) { blake2b((uint8_t *)output, text, nullptr, 64, (size_t)size, 0); }
static void zstd(void *size) { ZSTD_compress2(context, output, sizeof(output), text, (size_t)size); }
static void copy(void *size) { CPUCLK_KEEP(memcpy(output, text, (size_t)size)); }

static void stream(void *size)
{
	ZSTD_inBuffer in = { text + position, (size_t)size, 0 };
	ZSTD_outBuffer out = { output, sizeof(output), 0 };

	ZSTD_compressStream2(context, &out, &in, ZSTD_e_continue);
	position = (position + (size_t)size) % sizeof(text);
}

// Each size has fifty whole blocks of its function, so that one more is 2% more work.
static const struct real {
	const char *name;
	function_t function;
	size_t size;
} reals[] = { { "xxh3", xxh3, 51200 }, { "BLAKE2b", blake, 6400 }, { "zstd", zstd, 12800 }, { "memcpy", copy, 12800 } };

static cpuclk_bench_result bench(function_t function, size_t size)
{
	cpuclk_bench_result result;
	int error = cpuclk_bench(function, (void *)size, nullptr, &result);

	if (error)
		errx(1, "%s", cpuclk_strerror(error));
	return result;
}

static double median(std::vector<double> values)
{
	std::sort(values.begin(), values.end());
	return values[values.size() / 2];
}

// Prints the length, the median figure, and how many trials were off by over 2 cycles and 2%, or were flagged.
template <int length> static void chain()
{
	std::vector<double> means;
	int wrong = 0, flagged = 0;

	for (int trial = 0; trial < trials; trial++) {
		cpuclk_bench_result result = bench(additions<length>, 1);

		means.push_back(result.cycles_mean);
		flagged += !!(result.flags & CPUCLK_BELOW_FLOOR);
		wrong += fabs(result.cycles_mean - length) > std::max(2.0, 0.02 * length);
	}
	printf("%d %.1f %d %d\n", length, median(means), wrong, flagged);
}

// Prints the name, the median figure and half-width in percent, and how many of 50 pairs do not overlap: means, and medians.
static void coverage(const real &real)
{
	std::vector<double> means, widths;
	int apart = 0, medians_apart = 0;

	for (int pair = 0; pair < 50; pair++) {
		cpuclk_bench_result a = bench(real.function, real.size), b = bench(real.function, real.size);

		apart += a.cycles_mean_low > b.cycles_mean_high || b.cycles_mean_low > a.cycles_mean_high;
		medians_apart += a.cycles_low > b.cycles_high || b.cycles_low > a.cycles_high;
		means.push_back(a.cycles_mean);
		widths.push_back(50 * (a.cycles_mean_high - a.cycles_mean_low) / a.cycles_mean);
	}
	printf("%s %.0f %.1f %d %d\n", real.name, median(means), median(widths), apart, medians_apart);
}

// Prints the name, the median ratio, how often 2% was found, the false alarms, and the longest trial's seconds.
static void pairs(const char *name, function_t a, size_t a_size, function_t b, size_t b_size)
{
	std::vector<double> ratios;
	int found = 0, alarms = 0;
	double longest = 0;

	for (int trial = 0; trial < 2 * trials; trial++) {
		auto start = std::chrono::steady_clock::now();
		bool differ = trial % 2;
		cpuclk_ratio ratio;

		if (cpuclk_bench_pair(a, (void *)a_size, differ ? b : a, (void *)(differ ? b_size : a_size), nullptr, &ratio))
			errx(1, "cannot compare");
		longest = std::max(longest, std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count());
		found += differ && ratio.ratio_low > 1;
		alarms += !differ && (ratio.ratio_low > 1 || ratio.ratio_high < 1);
		if (differ)
			ratios.push_back(ratio.ratio);
	}
	printf("%s %.4f %d %d %.2f\n", name, median(ratios), found, alarms, longest);
}

// Prints the size, the mean of a long region less that of calling, cpuclk_bench()'s mean and median, and whether it is uneven.
static void streams(size_t size)
{
	cpuclk_bench_result result = bench(stream, size);
	const size_t calls = 4 * sizeof(text) / size;
	cpuclk_result region;
	cpuclk *clk;

	if (cpuclk_open(&clk, CPUCLK_ANY) || cpuclk_begin(clk))
		errx(1, "cannot count");
	for (size_t call = 0; call < calls; call++)
		stream((void *)size);
	if (cpuclk_end(clk, &region))
		errx(1, "cannot count");
	cpuclk_close(clk);
	printf("%zu %.0f %.0f %.0f %s\n", size, (double)region.cycles / calls, result.cycles_mean, result.cycles,
	       result.flags & CPUCLK_UNEVEN ? "yes" : "no");
}

int main(int argc, char **argv)
{
	std::string what = argc > 1 ? argv[1] : "";

	for (size_t at = 0; at < sizeof(text) - 16;)
		at += sprintf(text + at, "word%ld ", random() % 1000);
	context = ZSTD_createCCtx();
	if (what == "chains") {
		chain<0>(), chain<8>(), chain<20>(), chain<50>(), chain<100>(), chain<300>(), chain<1000>();
	} else if (what == "coverage") {
		for (const real &real : reals)
			coverage(real);
	} else if (what == "pairs") {
		pairs("additions", additions<1000>, 1, additions<1020>, 1);
		pairs(reals[0].name, xxh3, reals[0].size, xxh3, reals[0].size / 50 * 51);
		pairs(reals[1].name, blake, reals[1].size, blake, reals[1].size / 50 * 51);
	} else if (what == "streams") {
		streams(8), streams(16), streams(32);
	} else if (what == "threads") {
		ZSTD_CCtx_setParameter(context, ZSTD_c_nbWorkers, 2);
		puts(bench(zstd, sizeof(text)).flags & CPUCLK_OTHER_THREADS ? "yes" : "no");
	} else if (what == "peer") {
		for (size_t size : { reals[1].size, reals[1].size / 50 * 51 })
			benchmark::RegisterBenchmark(std::to_string(size).c_str(), [size](benchmark::State &state) {
				for (auto _ : state)
					blake((void *)size);
			});
		benchmark::Initialize(&argc, argv);
		benchmark::RunSpecifiedBenchmarks();
	} else {
		errx(2, "no such measurement");
	}
}
