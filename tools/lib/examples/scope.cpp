// SPDX-License-Identifier: MIT
// How many cycles does it take to sort a million numbers? CMakeLists.txt builds this.
#include <algorithm>
#include <iostream>
#include <memory>
#include <random>
#include <vector>

#include <cpuclk.hpp>

int main()
{
	std::vector<unsigned int> numbers(1000000);
	std::generate(numbers.begin(), numbers.end(), std::minstd_rand());

	cpuclk *clk;
	cpuclk_result result;
	int error = cpuclk_open(&clk, CPUCLK_ANY);
	std::unique_ptr<cpuclk, decltype(&cpuclk_close)> closer(clk, cpuclk_close);

	if (!error) {
		cpuclk_scope region(clk, result, error);

		std::sort(numbers.begin(), numbers.end());
		CPUCLK_KEEP(numbers.data());
	}
	if (error) {
		std::cerr << cpuclk_strerror(error) << '\n';
		return 1;
	}
	std::cout << result.cycles << " cycles, by the method " << cpuclk_method_name(result.method) << '\n';
}
