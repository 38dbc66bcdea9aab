// SPDX-License-Identifier: GPL-2.0-only
#include <math.h>
#include <string.h>

#include "lib/module/module_files.h"
#include "lib/system/file.h"
#include "marks.h"
#include "rules/expected.h"

/* An interval can be too short to hold a new dip, so the dips' rule is applied here too. */
static bool was_slow(const struct marks *marks, const struct cpu *cpu)
{
	const struct cpu_clocks *new = &marks->clocks[marks->readings % 2][cpu->number];
	const struct cpu_clocks *old = &marks->clocks[!(marks->readings % 2)][cpu->number];
	uint64_t expected_khz = new->expected_khz ?: new->base_khz ?: marks->cpufreq[cpu->number].base_khz;
	const struct rates *rates = &cpu->track.rates;

	if (old->has_dips && new->dip_ns > old->dip_ns)
		return true;
	return rates->known && rates->busy * 100 >= CPUCLK_SATURATED_PERCENT &&
	       cpuclk_is_slow(rates->busy_hz / 1e3, expected_khz, marks->slow_percent);
}

void marks_update(struct marks *marks, const struct monitor *monitor)
{
	unsigned int slot = ++marks->readings % 2;
	struct refusal ignored;

	if (!file_number(PARAMETER_DIR "dip_percent", &marks->slow_percent))
		marks->slow_percent = CPUCLK_SLOW_PERCENT;
	if (monitor->choice.method == METHOD_MODULE) {
		clocks_read(marks->clocks[slot], &ignored);
		limits_read(marks->limits[slot], &ignored);
	}
	for (int i = 0; i < monitor->count; i++) {
		int cpu = monitor->cpus[i]->number;
		const struct cpu_clocks *known = &marks->clocks[slot][cpu];

		if (!marks->asked.has[cpu] && !monitor->cpus[i]->track.rates.offline &&
		    !(known->base_khz && known->max_khz)) {
			clocks_complete(cpu, &marks->cpufreq[cpu]);
			marks->asked.has[cpu] = true;
		}
		marks->slow[cpu] = marks->slow[cpu] << 1 | was_slow(marks, monitor->cpus[i]);
	}
}

/* A mark needs a total that has grown, so totals that restart after a reload give none. */
static unsigned int marks_of_cpu(const struct marks *marks, int cpu)
{
	unsigned int now = marks->readings % 2, found = 0;
	const struct cpu_limits *new = &marks->limits[now][cpu], *old = &marks->limits[!now][cpu];

	if (marks->clocks[!now][cpu].has_dips &&
	    marks->clocks[now][cpu].dip_ns > marks->clocks[!now][cpu].dip_ns)
		found = MARK_DIP;
	for (int limit = 0; old->known && limit < LIMITS; limit++)
		found |= (new->limited_ns[limit] > old->limited_ns[limit]) << limit;
	return found;
}

struct group_status marks_of(const struct marks *marks, const struct group *group)
{
	struct group_status status = {};

	for (int i = 0; i < group->count; i++) {
		int cpu = group->members[i]->number;
		const struct cpu_clocks *known = &marks->clocks[marks->readings % 2][cpu];

		status.base_hz = fmax(status.base_hz,
					1e3 * (known->base_khz ?: marks->cpufreq[cpu].base_khz));
		status.top_hz = fmax(status.top_hz,
				       1e3 * (known->max_khz ?: marks->cpufreq[cpu].max_khz));
		status.marks |= marks_of_cpu(marks, cpu);
		status.slow |= marks->slow[cpu];
	}
	return status;
}

const char *marks_text(unsigned int marks, int width)
{
	static const char letters[LIMITS] = {
		[LIMIT_THERMAL] = 'T', [LIMIT_PROCHOT] = 'H', [LIMIT_POWER] = 'P',
		[LIMIT_CURRENT] = 'C', [LIMIT_MODULATION] = 'M',
	};
	static char words[80], brief[LIMITS + 2];
	char *word = stpcpy(words, marks & MARK_DIP ? "dip" : "");
	char *letter = stpcpy(brief, marks & MARK_DIP ? "v" : "");

	for (int limit = 0; limit < LIMITS; limit++) {
		if (!(marks & 1U << limit))
			continue;
		word = stpcpy(stpcpy(word, word > words ? " " : ""), limit_names[limit]);
		*letter++ = letters[limit];
	}
	*letter = '\0';
	return word - words <= width ? words : brief;
}
