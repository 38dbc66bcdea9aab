// SPDX-License-Identifier: MIT
// libcpuclk for C++11 and later: a region that lasts as long as a scope. See libcpuclk(3).
#ifndef CPUCLK_HPP
#define CPUCLK_HPP

#include "cpuclk.h"

// Counts from here to the end of the scope, however that is left. A destructor cannot throw, so
// it then sets "error" to what cpuclk_end() or cpuclk_begin() returned.
class cpuclk_scope {
public:
	cpuclk_scope(cpuclk *clk, cpuclk_result &result, int &error) noexcept
		: clk_(clk), result_(result), error_(error), begin_error_(cpuclk_begin(clk))
	{
	}

	~cpuclk_scope()
	{
		error_ = begin_error_ ? begin_error_ : cpuclk_end(clk_, &result_);
	}

	cpuclk_scope(const cpuclk_scope &) = delete;
	cpuclk_scope &operator=(const cpuclk_scope &) = delete;

private:
	cpuclk *clk_;
	cpuclk_result &result_;
	int &error_;
	int begin_error_;
};

#endif
