// SPDX-License-Identifier: GPL-2.0-only
/* The files are those of Linux's Documentation/hwmon and Documentation/power/powercap. */
#include <glob.h>
#include <stdlib.h>
#include <string.h>

#include "cli.h"
#include "lib/system/clock.h"
#include "lib/system/file.h"
#include "sensors.h"

/* No zone draws more. Over a time in which its counter could wrap twice, there is no figure. */
#define MAX_WATTS	1000
#define MAX_RAM_WATTS	250
/* The PCI device of AMD's first node. */
#define FIRST_NODE	0x18

static struct sensor {
	enum sensor_kind kind;
	int package, core;
	char *path;
	double value, raw, range;
} *sensors;
static int sensor_count, packages;
static unsigned int wanted_kinds;
static uint64_t updated_ns;

/* The kernel reads a core's sensor on its first CPU, and a package's on the package's first. */
static struct {
	int package, core;
	bool leads_package;
} first_spared[MAX_CPUS];
static int spared_count;

static void find_spared(const struct cpu_list *spared)
{
	static struct topology seen[MAX_CPUS];
	struct cpu_list online;
	int count = 0;

	cpus_online(&online);
	for (int cpu = 0; cpu < MAX_CPUS; cpu++) {
		bool new_package = true, new_core = true;

		if (!online.has[cpu])
			continue;
		topology_read(cpu, &seen[count]);
		for (int i = 0; spared->has[cpu] && i < count; i++) {
			new_package &= seen[i].package != seen[count].package;
			new_core &= !topology_shares_core(&seen[i], &seen[count]);
		}
		if (spared->has[cpu] && new_core) {
			first_spared[spared_count].package = seen[count].package;
			first_spared[spared_count].core = seen[count].core;
			first_spared[spared_count++].leads_package = new_package;
		}
		if (seen[count++].package >= packages)
			packages = seen[count - 1].package + 1;
	}
}

static bool would_interrupt(int package, int core)
{
	for (int i = 0; i < spared_count; i++)
		if (first_spared[i].package == package &&
		    (core < 0 ? first_spared[i].leads_package : first_spared[i].core == core))
			return true;
	return false;
}

/* Its file is @stem and @ending. */
static void add(enum sensor_kind kind, int package, int core, const char *stem, const char *ending)
{
	struct sensor sensor = { .kind = kind, .package = package, .core = core, .value = NAN };

	if (!(wanted_kinds & 1 << kind) || would_interrupt(package, core))
		return;
	sensor.raw = file_value_at("%s%s", stem, ending);
	if (isnan(sensor.raw) || asprintf(&sensor.path, "%s%s", stem, ending) < 0)
		return;
	if (kind >= PACKAGE_WATTS)
		sensor.range = file_value_at("%s/max_energy_range_uj", stem);
	sensors = resize_array(sensors, sensor_count + 1, sizeof(*sensors));
	sensors[sensor_count++] = sensor;
}

/* The number that @format finds after @start in a file, or -1. */
static int number_in(const char *stem, const char *ending, const char *start, const char *format)
{
	char *text = file_text_at("%s%s", stem, ending), *at = strstr(text ?: "", start);
	int number;

	if (!at || sscanf(at + strlen(start), format, &number) != 1)
		number = -1;
	free(text);
	return number;
}

static bool is_named(const char *folder, const char *name)
{
	char *text = file_text_at("%s/name", folder);
	bool is = text && is_name(text, name);

	free(text);
	return is;
}

static void add_coretemp(const char *folder)
{
	int package = number_in(folder, "/temp1_label", "Package id", "%d");
	char pattern[96];
	glob_t labels = {};

	if (package < 0 && packages > 1)
		return;
	package = package < 0 ? 0 : package;
	add(PACKAGE_CELSIUS, package, ANY_PLACE, folder, "/temp1_input");
	add(THROTTLE_CELSIUS, package, ANY_PLACE, folder, "/temp1_crit");
	snprintf(pattern, sizeof(pattern), "%s/temp*_label", folder);
	glob(pattern, 0, NULL, &labels);
	for (size_t i = 0; i < labels.gl_pathc; i++) {
		int core = number_in(labels.gl_pathv[i], "", "Core", "%d");

		*strrchr(labels.gl_pathv[i], '_') = '\0';
		if (core >= 0)
			add(CORE_CELSIUS, package, core, labels.gl_pathv[i], "_input");
	}
	globfree(&labels);
}

/* It has a device for each node. Some add an offset to Tctl, and then give the truth as Tdie. */
static void add_k10temp(const char *folder, int nodes)
{
	int node = number_in(folder, "/device/uevent", "PCI_SLOT_NAME=0000:00:", "%x") - FIRST_NODE;
	bool has_die = !isnan(file_value_at("%s/temp2_input", folder));

	if (packages <= 1 || node >= 0)
		add(PACKAGE_CELSIUS, packages <= 1 ? 0 : node * packages / nodes, ANY_PLACE, folder,
		    has_die ? "/temp2_input" : "/temp1_input");
}

/* A zone's parts, such as intel-rapl:0:1, follow it in the list. */
static void add_zones(void)
{
	int package = -1;
	glob_t zones = {};

	glob("/sys/class/powercap/intel-rapl:*", 0, NULL, &zones);
	for (size_t i = 0; i < zones.gl_pathc; i++) {
		const char *zone = zones.gl_pathv[i];
		bool is_part = strchr(zone, ':') != strrchr(zone, ':');

		if (!is_part)
			package = number_in(zone, "/name", "package-", "%d");
		if (package >= 0 && (!is_part || is_named(zone, "core") || is_named(zone, "dram")))
			add(!is_part ? PACKAGE_WATTS : is_named(zone, "core") ? CORE_WATTS : RAM_WATTS,
			    package, ANY_PLACE, zone, "/energy_uj");
	}
	globfree(&zones);
}

void sensors_open(unsigned int kinds, const struct cpu_list *spared)
{
	glob_t chips = {};
	int nodes = 0;

	while (sensor_count)
		free(sensors[--sensor_count].path);
	spared_count = 0;
	wanted_kinds = kinds;
	find_spared(spared);
	glob("/sys/class/hwmon/hwmon*", 0, NULL, &chips);
	for (size_t i = 0; i < chips.gl_pathc; i++)
		nodes += is_named(chips.gl_pathv[i], "k10temp");
	for (size_t i = 0; i < chips.gl_pathc; i++) {
		if (is_named(chips.gl_pathv[i], "coretemp"))
			add_coretemp(chips.gl_pathv[i]);
		else if (nodes && is_named(chips.gl_pathv[i], "k10temp"))
			add_k10temp(chips.gl_pathv[i], nodes);
	}
	globfree(&chips);
	add_zones();
	updated_ns = clock_ns(CLOCK_MONOTONIC_RAW);
}

void sensors_update(void)
{
	uint64_t now_ns = clock_ns(CLOCK_MONOTONIC_RAW);
	double us = (now_ns - updated_ns) / 1e3;

	for (struct sensor *sensor = sensors; sensor < sensors + sensor_count; sensor++) {
		double raw = file_value_at("%s", sensor->path), uj = raw - sensor->raw;
		double most_uj = us * (sensor->kind == RAM_WATTS ? MAX_RAM_WATTS : MAX_WATTS);

		uj += uj < 0 ? sensor->range : 0;
		if (sensor->kind < PACKAGE_WATTS)
			sensor->value = raw / 1000;
		else
			sensor->value = uj >= 0 && uj < 2 * most_uj && !(most_uj > sensor->range) ? uj / us : NAN;
		sensor->raw = raw;
	}
	updated_ns = now_ns;
}

bool sensors_have(enum sensor_kind kind)
{
	for (int i = 0; i < sensor_count; i++)
		if (sensors[i].kind == kind)
			return true;
	return false;
}

double sensors_value(enum sensor_kind kind, int package, int core)
{
	double result = NAN;
	int found = 0;

	/* A sum that lacks a package would pass for the machine's. */
	for (int other = 0; kind >= PACKAGE_WATTS && package < 0 && other < packages; other++)
		if (would_interrupt(other, ANY_PLACE))
			return NAN;
	for (const struct sensor *sensor = sensors; sensor < sensors + sensor_count; sensor++)
		if (sensor->kind == kind && (package < 0 || sensor->package == package) &&
		    (core < 0 || sensor->core == core))
			result = found++ && kind >= PACKAGE_WATTS ? result + sensor->value :
								    fmax(result, sensor->value);
	return result;
}

/* A laptop has a second set of limits, in intel-rapl-mmio. */
double sensors_power_limit(int package, double watts, char name[16])
{
	static const char *const names[] = { "PL1", "PL2" };
	double best = NAN;
	glob_t zones = {};

	watts = isnan(watts) ? 0 : watts;
	if (package < packages && !would_interrupt(package, ANY_PLACE))
		glob("/sys/class/powercap/intel-rapl*:*", 0, NULL, &zones);
	for (size_t i = 0; i < zones.gl_pathc * ARRAY_SIZE(names); i++) {
		const char *zone = zones.gl_pathv[i / ARRAY_SIZE(names)];
		double limit;

		if (number_in(zone, "/name", "package-", "%d") != package || !file_value_at("%s/enabled", zone))
			continue;
		limit = file_value_at("%s/constraint_%zu_power_limit_uw", zone, i % ARRAY_SIZE(names)) / 1e6;
		if (limit > 0 && !(fabs(best - watts) <= fabs(limit - watts))) {
			best = limit;
			strcpy(name, names[i % ARRAY_SIZE(names)]);
		}
	}
	globfree(&zones);
	return best;
}
