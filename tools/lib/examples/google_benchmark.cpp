// SPDX-License-Identifier: MIT
// Cycles as a counter in Google Benchmark. CMakeLists.txt builds this.
#include <cstdint>
#include <vector>

#include <benchmark/benchmark.h>
#include <cpuclk.hpp>

static void fnv1a(benchmark::State &state)
{
	std::vector<unsigned char> bytes(state.range(0));
	cpuclk *clk;
	cpuclk_result result;
	int error = cpuclk_open(&clk, CPUCLK_ANY);

	if (!error) {
		cpuclk_scope region(clk, result, error);

		for (auto _ : state) {
			std::uint64_t hash = 0xcbf29ce484222325;

			for (unsigned char byte : bytes)
				hash = (hash ^ byte) * 0x100000001b3;
			benchmark::DoNotOptimize(hash);
		}
	}
	cpuclk_close(clk);
	if (error) {
		state.SkipWithError(cpuclk_strerror(error));
		return;
	}
	state.counters["cycles"] = benchmark::Counter(result.cycles, benchmark::Counter::kAvgIterations);
	state.SetLabel(cpuclk_method_name(result.method));
}
BENCHMARK(fnv1a)->Arg(1000);

BENCHMARK_MAIN();
