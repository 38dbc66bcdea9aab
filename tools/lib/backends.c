// SPDX-License-Identifier: MIT
/* The list of the back ends, and the one place where one is chosen. */
#include "backend.h"

const struct backend *const backends[METHODS] = {
	[METHOD_MODULE] = &module_backend,
	[METHOD_PERF] = &perf_backend,
	[METHOD_TIMED] = &timed_backend,
};

int backend_choose(enum job job, enum method wanted, void *argument, struct method_choice *choice)
{
	int first_error = 0;

	perf_recheck_seccomp();
	*choice = (struct method_choice){ .method = METHOD_AUTO };
	for (enum method method = METHOD_AUTO + 1; method < METHODS; method++) {
		int error;

		if (wanted != METHOD_AUTO && wanted != method)
			continue;
		error = backends[method]->start[job](argument, &choice->why_not[method]);
		if (!error) {
			choice->method = method;
			return 0;
		}
		first_error = first_error ?: error;
	}
	return first_error;
}

const char *cpuclk_method_name(uint64_t method)
{
	return method && method < METHODS ? method_names[method] : "unknown";
}
