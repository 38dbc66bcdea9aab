// SPDX-License-Identifier: GPL-2.0-only
/* What drivers pass on of the limits: thermal counts and sensors, AMD's HSMP and amdgpu, and Intel's TPMI. */
#include <glob.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "common/sensors.h"
#include "gather.h"
#include "lib/system/file.h"

#define MAX_PACKAGES		8
#define HSMP_DIR		"/sys/devices/platform/AMDI0097:%02X/"
/* A package this near to a limit is taken to be at it. */
#define NEAR_CELSIUS		2
#define NEAR_WATTS_SHARE	0.03

/* From the driver's kgd_pp_interface.h and amdgpu_smu.h. Versions 2.2 to 2.4 have bits, and 3.0 counts. */
#define V2_STATUS_OFFSET	120
#define V3_COUNTS_OFFSET	228
static const uint64_t v2_bits[LIMITS] = {
	[LIMIT_THERMAL] = 1ULL << 33 | 1ULL << 37, [LIMIT_PROCHOT] = 1ULL << 46,
	[LIMIT_POWER] = 0xff, [LIMIT_CURRENT] = 1 << 19 | 1 << 21,
};

/* The sixth is the heat of the graphics. */
static const int v3_counts[] = {
	LIMIT_PROCHOT, LIMIT_POWER, LIMIT_POWER, LIMIT_POWER, LIMIT_THERMAL, -1, LIMIT_THERMAL,
};

struct word {
	const char *text;
	enum limit limit;
};

static struct package {
	int looks, limited[LIMITS];
	double agent_cap_khz;
} packages[MAX_PACKAGES];

static unsigned int limits_in(const char *text, const struct word *words)
{
	unsigned int limits = 0;

	for (; words->text; words++)
		limits |= !!strstr(text, words->text) << words->limit;
	return limits;
}

static void add_look(struct package *package, unsigned int limits)
{
	package->looks++;
	for (int i = 0; i < LIMITS; i++)
		package->limited[i] += limits >> i & 1;
}

static bool look_at_hsmp(int number)
{
	static const struct word words[] = {
		{ "cHTC", LIMIT_THERMAL }, { "PROCHOT", LIMIT_PROCHOT }, { "TDC", LIMIT_CURRENT }, { "PPT", LIMIT_POWER }, {}
	};
	char *sources = file_text_at(HSMP_DIR "pwr_current_active_freq_limit_source", number);
	double prochot = file_value_at(HSMP_DIR "prochot_status", number);
	bool found = sources || !isnan(prochot);

	if (found)
		add_look(&packages[number], limits_in(sources ?: "", words) | (prochot == 1) << LIMIT_PROCHOT);
	if (sources && strstr(sources, "Agent"))
		packages[number].agent_cap_khz =
			fmax(file_value_at(HSMP_DIR "pwr_current_active_freq_limit", number) * 1000, 0);
	free(sources);
	return found;
}

/* False for a graphics card, whose limits are not the processor's. A read would wake one that sleeps. */
static bool look_at_amdgpu(const char *device)
{
	static uint32_t before[ARRAY_SIZE(v3_counts)];
	static bool has_before;
	char *status = file_text_at("%s/power/runtime_status", device), path[128];
	uint32_t counts[ARRAY_SIZE(v3_counts)];
	unsigned char table[256];
	unsigned int limits = 0;
	ssize_t length = 0;
	uint64_t bits;
	int fd;

	snprintf(path, sizeof(path), "%s/gpu_metrics", device);
	fd = status && is_name(status, "suspended") ? -1 : file_open(path);
	free(status);
	if (fd >= 0) {
		length = read(fd, table, sizeof(table));
		close(fd);
	}
	if (length >= V2_STATUS_OFFSET + 8 && table[2] == 2 && table[3] >= 2 && table[3] <= 4) {
		memcpy(&bits, table + V2_STATUS_OFFSET, sizeof(bits));
		for (int i = 0; bits != UINT64_MAX && i < LIMITS; i++)
			limits |= !!(bits & v2_bits[i]) << i;
		add_look(packages, limits);
		return true;
	}
	if (length < (ssize_t)sizeof(table) || table[2] != 3 || table[3])
		return false;
	memcpy(counts, table + V3_COUNTS_OFFSET, sizeof(counts));
	for (size_t i = 0; i < ARRAY_SIZE(counts); i++)
		if (v3_counts[i] >= 0 && counts[i] > before[i])
			limits |= 1 << v3_counts[i];
	if (has_before)
		add_look(packages, limits);
	memcpy(before, counts, sizeof(counts));
	has_before = true;
	return true;
}

static void look_at_amd(void)
{
	static glob_t cards;
	static bool listed;

	for (int number = 0; number < MAX_PACKAGES && look_at_hsmp(number);)
		number++;
	if (!listed)
		glob("/sys/class/drm/card[0-9]/device", 0, NULL, &cards);
	listed = true;
	for (size_t i = 0; i < cards.gl_pathc && !look_at_amdgpu(cards.gl_pathv[i]);)
		i++;
}

/* These reasons stay until someone clears them, and cpuclk writes nothing. So they are only signs. */
static void read_tpmi(struct scene *scene)
{
	static const struct word words[] = {
		{ "THERMAL", LIMIT_THERMAL }, { "HOT_VR", LIMIT_THERMAL }, { "PROCHOT", LIMIT_PROCHOT },
		{ "POWER", LIMIT_POWER }, { "CURRENT", LIMIT_CURRENT }, {}
	};
	glob_t domains = {};

	glob("/sys/kernel/debug/tpmi-*/plr/domain*/status", 0, NULL, &domains);
	for (size_t i = 0; i < domains.gl_pathc; i++) {
		char *text = file_text(domains.gl_pathv[i]), *rest = text;
		unsigned int of_die = 0, cpu;

		for (const char *line; (line = strsep(&rest, "\n"));) {
			if (!strncmp(line, "cpus", 4))
				of_die = limits_in(line, words);
			else if (sscanf(line, "cpu%u", &cpu) == 1 && cpu < MAX_CPUS && scene->by_number[cpu])
				for (int limit = 0; limit < LIMITS; limit++)
					if ((limits_in(line, words) ?: of_die) >> limit & 1)
						scene->by_number[cpu]->signs[limit] = "TPMI has logged it";
		}
		free(text);
	}
	globfree(&domains);
}

static void take_package(struct evidence *cpu, const struct package *package, unsigned int near)
{
	cpu->has_limits |= package->looks;
	cpu->agent_cap_khz = package->agent_cap_khz;
	for (int i = 0; package->looks && i < LIMITS; i++)
		cpu->limited[i] = fmax(cpu->limited[i], (double)package->limited[i] / package->looks);
	if (near & 1 << LIMIT_THERMAL)
		cpu->signs[LIMIT_THERMAL] = "its temperature is at the limit";
	if (near & 1 << LIMIT_POWER)
		cpu->signs[LIMIT_POWER] = "it draws what powercap allows";
}

static unsigned int limits_near(int package)
{
	double watts = sensors_value(PACKAGE_WATTS, package, ANY_PLACE);
	double headroom = sensors_value(THROTTLE_CELSIUS, package, ANY_PLACE) -
			  sensors_value(PACKAGE_CELSIUS, package, ANY_PLACE);
	char limit_name[16];
	double load = watts / sensors_power_limit(package, watts, limit_name);

	return (headroom <= NEAR_CELSIUS) << LIMIT_THERMAL | (fabs(load - 1) <= NEAR_WATTS_SHARE) << LIMIT_POWER;
}

/* The counts and the watts say something only if they were last read as this watch began. */
void gather_firmware(struct scene *scene, enum phase phase)
{
	static uint64_t heat[MAX_CPUS];
	static struct cpu_list spared;
	static bool was_thorough;
	bool has_watts = was_thorough;

	if (phase == BEGIN || phase == NEXT)
		memset(packages, 0, sizeof(packages));
	if (scene->processor.identity.vendor != CPUCLK_INTEL && scene->is_thorough)
		look_at_amd();
	if (phase == MEANWHILE || phase == NEXT)
		return;
	for_each_cpu(cpu, scene) {
		uint64_t before = heat[cpu->cpu];

		heat[cpu->cpu] = cpu->is_due ? thermal_throttle_total(cpu->cpu) : before;
		cpu->counted_heat = phase == END && cpu->was_due && heat[cpu->cpu] > before;
		spared.has[cpu->cpu] = cpu->spared;
	}
	was_thorough = scene->is_thorough;
	if (phase == BEGIN)
		sensors_open(1 << PACKAGE_CELSIUS | 1 << THROTTLE_CELSIUS | !scene->forgoes_privilege << PACKAGE_WATTS, &spared);
	if (phase == BEGIN || !scene->is_thorough)
		return;
	sensors_update();
	if (!scene->forgoes_privilege)
		read_tpmi(scene);
	for (int number = 0; number < MAX_PACKAGES; number++) {
		unsigned int near = limits_near(number) & ~(!has_watts << LIMIT_POWER);

		for_each_cpu(cpu, scene)
			if (cpu->place.package == number)
				take_package(cpu, &packages[number], near);
	}
}
