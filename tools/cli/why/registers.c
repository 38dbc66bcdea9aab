// SPDX-License-Identifier: GPL-2.0-only
/* The processor's limits, settings and SMIs: from the module, or else from the msr device by the module's rules. */
#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "gather.h"
#include "lib/system/clock.h"
#include "lib/system/file.h"
#include "rules/settings.h"

/* A CPU's limits say something only if it was seen to work for so long. */
#define MIN_BUSY_NS		20000000
#define MAX_COUNT_AGE_NS	200000000

static struct cpu_clocks first_clocks[MAX_CPUS], clocks[MAX_CPUS];
static struct cpu_limits first_limits[MAX_CPUS], limits[MAX_CPUS];
static struct cpu_settings settings[MAX_CPUS];
static struct cpuclk_limit_plan plan;
static int history_looks, usual_looks[MAX_CPUS];

static struct {
	int looks, limited[LIMITS];
	uint64_t first_smis;
	bool has_smis;
	double base_khz, top_khz;
} by_device[MAX_CPUS];

/* One device is open at a time, as there may be more CPUs than files. */
static int device = -1, device_cpu = -1;
static bool is_denied;

static bool read_msr(u32 msr, u64 *value)
{
	return pread(device, value, sizeof(*value), msr) == sizeof(*value);
}

static bool open_device(const struct scene *scene, const struct evidence *cpu)
{
	char path[32];

	if (cpu->spared || cpu->offline || is_denied || scene->forgoes_privilege)
		return false;
	if (device_cpu != cpu->cpu) {
		if (device >= 0)
			close(device);
		snprintf(path, sizeof(path), "/dev/cpu/%d/msr", cpu->cpu);
		device = file_open(path);
		device_cpu = cpu->cpu;
		is_denied = device < 0 && errno != ENXIO;
	}
	return device >= 0;
}

bool read_msr_of(const struct scene *scene, const struct evidence *cpu, uint32_t msr, uint64_t *value)
{
	return open_device(scene, cpu) && read_msr(msr, (u64 *)value);
}

/* -1 where the first of them is absent, or faults. */
static int read_limits(const struct cpuclk_limit_register *registers)
{
	int found = 0;
	u64 value;

	for (int i = 0; i < CPUCLK_LIMIT_REGISTERS; i++) {
		if (registers[i].msr && read_msr(registers[i].msr, &value))
			found |= cpuclk_limits_decode(&registers[i], value);
		else if (!i)
			return -1;
	}
	return found;
}

/* A package's registers are slow, so they are read once for each run of its CPUs. */
static void look_by_device(struct scene *scene)
{
	const struct topology *read_for = NULL;
	int of_package = 0, own;

	for_each_cpu(cpu, scene) {
		if (!cpu->chosen || !cpu->is_due || !is_active(cpu) || limits[cpu->cpu].known || !plan.cpu[0].msr ||
		    !open_device(scene, cpu))
			continue;
		if (!read_for || read_for->package != cpu->place.package || read_for->die != cpu->place.die)
			of_package = read_limits(plan.package);
		read_for = &cpu->place;
		own = read_limits(plan.cpu);
		by_device[cpu->cpu].looks += own >= 0;
		for (int i = 0; own >= 0 && i < LIMITS; i++)
			by_device[cpu->cpu].limited[i] += (own | (of_package < 0 ? 0 : of_package)) >> i & 1;
	}
}

/* What the module's tables "clocks" and "settings" would hold. Leaf 0x16 is only this CPU's. */
static void read_by_device(const struct scene *scene, const struct evidence *cpu)
{
	bool uniform = !strcmp(cpu->place.core_type, "uniform");
	const struct cpuclk_core core = {
		&scene->processor.identity, !strcmp(cpu->place.core_type, "efficiency"),
		uniform * scene->processor.top_mhz, read_msr,
	};
	double stated_khz = 1e3 * scene->processor.base_mhz;
	struct cpuclk_settings read = cpuclk_core_settings(&core);
	int own = read_limits(plan.cpu), of_package = read_limits(plan.package);

	settings[cpu->cpu] = (struct cpu_settings){
		.turbo_off = !read.turbo,
		.cap_percent = read.cap_percent > 0 ? read.cap_percent : 0,
		.pstate_limit = read.pstate_limit > 0 ? read.pstate_limit : 0,
		.has_limits = own >= 0,
		.limits = own < 0 ? 0 : own | (of_package < 0 ? 0 : of_package),
	};
	if (strcmp(cpu->place.core_type, "unknown"))
		memcpy(settings[cpu->cpu].turbo_table, read.turbo_table, sizeof(read.turbo_table));
	if (uniform && !clocks[cpu->cpu].base_khz) {
		struct cpuclk_clocks claimed = cpuclk_core_clocks(&core, stated_khz ?: mperf_khz());

		by_device[cpu->cpu].base_khz = claimed.base_khz;
		by_device[cpu->cpu].top_khz = claimed.max_khz;
	}
}

/* The shares of the busy time where there are such, and else the limits of this moment. */
static void take_limits(struct evidence *cpu)
{
	const struct cpu_limits *first = &first_limits[cpu->cpu], *last = &limits[cpu->cpu];
	double busy_ns = (double)last->busy_ns - first->busy_ns;

	cpu->has_limits |= cpu->settings.has_limits || last->known;
	for (int i = 0; i < LIMITS; i++) {
		double share = cpu->settings.limits >> i & 1;

		if (busy_ns >= MIN_BUSY_NS)
			share = ((double)last->limited_ns[i] - first->limited_ns[i]) / busy_ns;
		else if (by_device[cpu->cpu].looks)
			share = (double)by_device[cpu->cpu].limited[i] / by_device[cpu->cpu].looks;
		cpu->limited[i] = fmax(cpu->limited[i], fmin(share, 1));
	}
}

/* The counter has 32 bits. */
static void take_smis(const struct scene *scene, struct evidence *cpu, double seconds)
{
	const struct cpu_clocks *first = &first_clocks[cpu->cpu], *last = &clocks[cpu->cpu];
	uint64_t smis;

	if (by_device[cpu->cpu].has_smis && read_msr_of(scene, cpu, plan.smi_count, &smis))
		cpu->smis_per_s = (uint32_t)(smis - by_device[cpu->cpu].first_smis) / seconds;
	else if (first->smis_ns && last->smis_ns > first->smis_ns)
		cpu->smis_per_s = (uint32_t)(last->smis - first->smis) * 1e9 / (last->smis_ns - first->smis_ns);
	else
		cpu->smis_per_s = NAN;
}

/* Keeps the means of the looks. */
static void look_at_history(struct scene *scene)
{
	history_looks++;
	for_each_cpu(cpu, scene) {
		struct cpu_clocks *first = &first_clocks[cpu->cpu], *now = &clocks[cpu->cpu];

		/* A CPU that slept has no count of SMIs, or an old one. */
		if (now->smis_ns - first->smis_ns > MAX_COUNT_AGE_NS + scene->seconds * 1e9) {
			first->smis = now->smis;
			first->smis_ns = now->smis_ns;
		}
		cpu->least_khz += (now->expected_khz - cpu->least_khz) / history_looks;
		if (now->usual_khz)
			cpu->usual_khz += (now->usual_khz - cpu->usual_khz) / ++usual_looks[cpu->cpu];
	}
}

static void begin(struct scene *scene, enum phase phase)
{
	struct refusal unused;

	if (phase == BEGIN) {
		cpuclk_limits_plan(&scene->processor.identity, &plan);
		clocks_read(clocks, &unused);
		scene->limits_error = scene->forgoes_privilege ? -EACCES : limits_read(limits, &unused);
	}
	history_looks = 0;
	for_each_cpu(cpu, scene) {
		typeof(*by_device) *own = &by_device[cpu->cpu];

		first_clocks[cpu->cpu] = clocks[cpu->cpu];
		first_limits[cpu->cpu] = limits[cpu->cpu];
		usual_looks[cpu->cpu] = 0;
		/* The limits of a moment are not those of the next watch. */
		settings[cpu->cpu].has_limits = false;
		settings[cpu->cpu].limits = 0;
		*own = (typeof(*own)){ .base_khz = own->base_khz, .top_khz = own->top_khz };
		own->has_smis = plan.smi_count && cpu->chosen && !scene->records && read_msr_of(scene, cpu, plan.smi_count, &own->first_smis);
	}
}

void gather_registers(struct scene *scene, enum phase phase)
{
	uint64_t now_ns = clock_ns(CLOCK_MONOTONIC);
	static bool has_settings;
	static uint64_t begun_ns;
	struct refusal unused;

	if (phase == BEGIN || phase == NEXT) {
		begun_ns = now_ns;
		begin(scene, phase);
		return;
	}
	clocks_read(clocks, &unused);
	/* The history follows the load, which may be over by the end. */
	if (phase == MEANWHILE || !history_looks)
		look_at_history(scene);
	if (phase == MEANWHILE) {
		look_by_device(scene);
		return;
	}
	if (!scene->forgoes_privilege)
		scene->limits_error = limits_read(limits, &unused);
	if (scene->is_thorough && !scene->forgoes_privilege)
		has_settings = !settings_read(settings, &unused);
	for_each_cpu(cpu, scene) {
		const struct cpu_clocks *own = &clocks[cpu->cpu];

		take_smis(scene, cpu, (now_ns - begun_ns) / 1e9);
		if (cpu->is_due && (!has_settings || !own->base_khz) && open_device(scene, cpu))
			read_by_device(scene, cpu);
		cpu->base_khz = own->base_khz ?: by_device[cpu->cpu].base_khz;
		cpu->top_khz = (own->base_khz ? 0 : by_device[cpu->cpu].top_khz) ?: own->max_khz;
		/* Without a history the module expects the base clock. */
		cpu->least_khz *= cpu->least_khz > 1.001 * own->base_khz;
		cpu->usual_khz *= 2 * usual_looks[cpu->cpu] >= history_looks;
		cpu->settings = settings[cpu->cpu];
		cpu->has_dipped = own->dip_ns != first_clocks[cpu->cpu].dip_ns;
		take_limits(cpu);
	}
}
