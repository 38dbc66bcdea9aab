// SPDX-License-Identifier: GPL-2.0-only
/* Parses the module's parameters, and says why it refuses one. */
#include <linux/kernel.h>
#include <linux/module.h>
#include <linux/string.h>
#include <linux/sysfs.h>

#include "params.h"
#include "rules/expected.h"

#define MAX_TEXT	64

const char * const cpuclk_source_names[] = {
	[CPUCLK_SOURCE_AMD_RO] = "amd_ro",
	[CPUCLK_SOURCE_MSR] = "msr",
	[CPUCLK_SOURCE_PMU] = "pmu",
	[CPUCLK_SOURCE_NONE] = "none",
	[CPUCLK_SOURCE_AUTO] = "auto",
};

struct cpuclk_params cpuclk_params __read_mostly = {
	.interval_ms = 100,
	.dip_percent = CPUCLK_SLOW_PERCENT,
	.source = CPUCLK_SOURCE_AUTO,
	.tasks_max = 262144,
};

static int (*subscriber)(bool loading);

int cpuclk_params_subscribe(int (*apply)(bool loading))
{
	int ret;

	kernel_param_lock(THIS_MODULE);
	ret = apply ? apply(true) : 0;
	subscriber = ret ? NULL : apply;
	kernel_param_unlock(THIS_MODULE);
	return ret;
}

static int changed(void)
{
	return subscriber ? subscriber(false) : 0;
}

/* @text without the space around it. Text that is too long becomes empty, and so is refused. */
static const char *trim(const char *text, char buffer[MAX_TEXT])
{
	return strscpy(buffer, skip_spaces(text), MAX_TEXT) < 0 ? "" : strim(buffer);
}

static int refuse(const char *text, const struct kernel_param *param, const char *wanted)
{
	char buffer[MAX_TEXT];
	const char *value = trim(text, buffer);

	pr_err("%s=\"%*pE\" is refused: give %s\n", param->name, (int)strlen(value), value, wanted);
	return -EINVAL;
}

static int find_word(const char *text, const char * const *words, int count)
{
	char buffer[MAX_TEXT];
	const char *word = trim(text, buffer);

	while (--count >= 0 && strcasecmp(word, words[count]))
		;
	return count;
}

struct number {
	unsigned int *value, min, max;
};

static int number_set(const char *text, const struct kernel_param *param)
{
	const struct number *number = param->arg;
	char buffer[MAX_TEXT];
	unsigned int value;

	if (kstrtouint(trim(text, buffer), 10, &value) || value < number->min ||
	    value > number->max) {
		sprintf(buffer, "a whole number from %u to %u", number->min, number->max);
		return refuse(text, param, buffer);
	}
	WRITE_ONCE(*number->value, value);
	/* The others are read where they are used, and need not interrupt every CPU. */
	return number->value == &cpuclk_params.interval_ms ? changed() : 0;
}

static int number_get(char *buffer, const struct kernel_param *param)
{
	return sprintf(buffer, "%u\n", *((const struct number *)param->arg)->value);
}

static const struct kernel_param_ops number_ops = {
	.set = number_set,
	.get = number_get,
};

static struct number interval_ms = { &cpuclk_params.interval_ms, 10, 10000 };
/* Up to as many as there can be pids. */
static struct number tasks_max = { &cpuclk_params.tasks_max, 1, 4194304 };
static struct number dip_percent = { &cpuclk_params.dip_percent, 0, 100 };

static int source_set(const char *text, const struct kernel_param *param)
{
	int id = find_word(text, cpuclk_source_names, ARRAY_SIZE(cpuclk_source_names));

	if (id < 0)
		return refuse(text, param, "auto, amd_ro, msr, pmu or none");
	cpuclk_params.source = id;
	return 0;
}

static int source_get(char *buffer, const struct kernel_param *param)
{
	return sprintf(buffer, "%s\n", cpuclk_source_names[cpuclk_params.source]);
}

static const struct kernel_param_ops source_ops = {
	.set = source_set,
	.get = source_get,
};

/* Not kstrtobool(), which reads one letter: "restrict=nonsense" must not mean "no". */
static int switch_set(const char *text, const struct kernel_param *param)
{
	static const char * const words[] = {
		"0", "1", "n", "y", "no", "yes", "off", "on", "false", "true",
	};
	int index = text ? find_word(text, words, ARRAY_SIZE(words)) : 1;
	bool *value = param->arg, old = *value;
	int ret;

	if (index < 0)
		return refuse(text, param, "0 or 1");
	WRITE_ONCE(*value, index % 2);
	ret = changed();
	if (ret) {
		WRITE_ONCE(*value, old);
		changed();
	}
	return ret;
}

static int switch_get(char *buffer, const struct kernel_param *param)
{
	return sprintf(buffer, "%d\n", *(bool *)param->arg);
}

static const struct kernel_param_ops switch_ops = {
	.flags = KERNEL_PARAM_OPS_FL_NOARG,
	.set = switch_set,
	.get = switch_get,
};

module_param_cb(interval_ms, &number_ops, &interval_ms, 0644);
MODULE_PARM_DESC(interval_ms, "background sampling interval, 10 to 10000 (default 100)");
module_param_cb(source, &source_ops, NULL, 0444);
MODULE_PARM_DESC(source, "auto (default), amd_ro, msr, pmu or none");
module_param_cb(sample_isolated, &switch_ops, &cpuclk_params.sample_isolated, 0644);
MODULE_PARM_DESC(sample_isolated, "1 samples isolated CPUs like any other (default 0)");
module_param_cb(trace_writes, &switch_ops, &cpuclk_params.trace_writes, 0644);
MODULE_PARM_DESC(trace_writes, "1 also names kernel code that writes the counters (default 0)");
module_param_cb(restrict, &switch_ops, &cpuclk_params.restricted, 0444);
MODULE_PARM_DESC(restrict, "1 keeps counts and frequencies to privileged readers (default 0)");
module_param_cb(tasks, &switch_ops, &cpuclk_params.tasks, 0644);
MODULE_PARM_DESC(tasks, "1 counts the cycles of every process and cgroup (default 0)");
module_param_cb(tasks_max, &number_ops, &tasks_max, 0644);
MODULE_PARM_DESC(tasks_max, "most processes, and most cgroups, to keep apart (default 262144)");
module_param_cb(dip_percent, &number_ops, &dip_percent, 0644);
MODULE_PARM_DESC(dip_percent, "a saturated CPU below this share of its expected clock dips (default 90)");
