// SPDX-License-Identifier: GPL-2.0-only
/* For "make bench": logs what formatting a row takes, also with totals that no guest reaches. */
#include <linux/ktime.h>
#include <linux/module.h>

#include "../../../module/rules/row.c"

#define ROWS	100

static char line[CPUCLK_ROW_ROOM];

static noinline void by_us(const struct cpuclk_row *row)
{
	cpuclk_row_format(line, 31, row);
}

static noinline void by_kernel(const struct cpuclk_row *row)
{
	const struct cpuclk_sample *sample = &row->sample;

	sprintf(line, "%u %s %llu %llu %llu %llu %llu %llu %llu %llu\n", 31,
		cpuclk_state_name(row->state), sample->time_ns, sample->tsc, sample->total.aperf,
		sample->total.mperf, row->freq_khz, row->resets, sample->estimated.aperf,
		sample->estimated.mperf);
}

static u64 cost(void (*format)(const struct cpuclk_row *row), u64 total)
{
	struct cpuclk_row row = {
		{ total, total, { total, total } }, 3900000, 0, CPUCLK_RUNNING, true
	};
	u64 ns;
	int i;

	local_irq_disable();
	ns = ktime_get_ns();
	for (i = 0; i < ROWS; i++)
		format(&row);
	ns = ktime_get_ns() - ns;
	local_irq_enable();
	return ns / ROWS;
}

static int __init row_cost_init(void)
{
	u64 total = 1234567890;
	int digits;

	for (digits = 10; digits <= 19; digits += 3, total = total * 1000 + 123)
		pr_info("row_cost: %6d %8llu %8llu\n", digits, cost(by_us, total),
			cost(by_kernel, total));
	return 0;
}
module_init(row_cost_init);

MODULE_DESCRIPTION("Measures cpuclk's row formatter");
MODULE_LICENSE("GPL");
