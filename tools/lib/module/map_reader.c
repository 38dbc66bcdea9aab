// SPDX-License-Identifier: MIT
#include <errno.h>
#include <sched.h>
#include <stdbool.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "map_reader.h"
#include "module_files.h"
#include "system/clock.h"
#include "system/file.h"
#include "uapi/cpuclk.h"

/* A try fails only where the CPU has finished another sample during those few instructions. */
#define TRIES 1000

#define LOAD(field) __atomic_load_n(&(field), __ATOMIC_ACQUIRE)

static bool is_known_layout(const struct cpuclk_map_header *header, size_t size)
{
	return size >= sizeof(*header) && header->version == CPUCLK_MAP_VERSION &&
	       header->header_size >= sizeof(*header) && header->slots <= MAX_CPUS &&
	       header->sample_size >= sizeof(struct cpuclk_map_sample) &&
	       header->slot_size >= offsetof(struct cpuclk_map_slot, samples) +
				    2 * (size_t)header->sample_size &&
	       header->header_size + (size_t)header->slots * header->slot_size <= size;
}

int map_open(struct map *map, bool public)
{
	int fd = file_open(PROC_DIR "map"), error = 0;
	struct stat status = {};
	void *start;

	if (fd < 0)
		return -errno;
	fstat(fd, &status);
	/* A module that does not know this request has no other map. */
	if (public && ioctl(fd, CPUCLK_IOC_PUBLIC) && errno != ENOTTY)
		error = -errno;
	start = error ? MAP_FAILED : mmap(NULL, status.st_size, PROT_READ, MAP_SHARED, fd, 0);
	if (start == MAP_FAILED)
		error = -errno;
	close(fd);
	if (error)
		return error;
	*map = (struct map){ start, status.st_size };
	if (is_known_layout(map->header, map->size))
		return 0;
	map_close(map);
	return -EPROTO;
}

void map_close(struct map *map)
{
	if (map->header)
		munmap((void *)map->header, map->size);
	map->header = NULL;
}

static const struct cpuclk_map_slot *slot_of(const struct cpuclk_map_header *header,
					     unsigned int cpu)
{
	return (const void *)header + header->header_size + (size_t)cpu * header->slot_size;
}

static inline bool is_left_alone(const struct cpuclk_map_slot *slot)
{
	return LOAD(slot->left_alone) | slot->isolated_since;
}

/* What all the CPUs of one read share. */
struct pass {
	size_t sample_size;
	uint64_t mperf_hz;
	int64_t asleep_before_ns;
};

/* Sets all but the CPU's number and state. False where the copy is torn. */
static inline bool copy_sample(struct cpuclk_cpu *cpu, const struct cpuclk_map_slot *slot,
			       struct pass pass, uint32_t *state)
{
	uint32_t seq = LOAD(slot->seq);
	const struct cpuclk_map_sample *sample =
		(const void *)slot->samples + seq % 2 * pass.sample_size;

	/* Runs that lie in the same order on both sides take half the moves. */
	memcpy(&cpu->time_ns, &sample->time_ns, 4 * sizeof(uint64_t));
	memcpy(&cpu->aperf_estimated, &sample->aperf_estimated, 2 * sizeof(uint64_t));
	cpu->freq_khz = sample->freq_khz;
	cpu->resets = slot->resets;
	*state = sample->state;
	cpu->flags = CPUCLK_CPU_COUNTED;
	cpu->mperf_hz = pass.mperf_hz;
	memset(cpu->reserved, 0, sizeof(cpu->reserved));
	__atomic_thread_fence(__ATOMIC_ACQUIRE);
	return __atomic_load_n(&slot->seq, __ATOMIC_RELAXED) == seq;
}

/* Any CPU at all. Returns its state, or -1. */
static __attribute__((noinline, cold))
int read_any(struct cpuclk_cpu *cpu, const struct cpuclk_map_slot *slot, struct pass pass,
	     uint64_t fresh_ns)
{
	bool left_alone = is_left_alone(slot);
	uint32_t state;

	for (int tries = TRIES; !copy_sample(cpu, slot, pass, &state);)
		if (!--tries)
			return -1;
	state = cpuclk_judge_state(state, left_alone && cpu->time_ns < fresh_ns, cpu->time_ns,
				   pass.asleep_before_ns);
	if (!cpuclk_state_has_counts(state) || !pass.mperf_hz)
		*cpu = (struct cpuclk_cpu){ .mperf_hz = pass.mperf_hz };
	return state % CPUCLK_MAP_STATES;
}

/* The same in fewer instructions for a CPU that runs or is idle, and so has a source. */
static inline int read_cpu(struct cpuclk_cpu *cpu, const struct cpuclk_map_slot *slot,
			   struct pass pass, uint64_t fresh_ns)
{
	uint32_t state;

	if (is_left_alone(slot) || !copy_sample(cpu, slot, pass, &state) ||
	    (state != CPUCLK_RUNNING && state != CPUCLK_IDLE))
		return read_any(cpu, slot, pass, fresh_ns);
	return cpuclk_judge_state(state, false, cpu->time_ns, pass.asleep_before_ns);
}

/*
 * An isolated CPU publishes nothing. So where the caller runs on one while all others sleep, their
 * last work stays unpublished, and their samples become overdue. An open of the map publishes it.
 */
static void publish_if_alone(const struct cpuclk_map_header *header, int64_t asleep_before_ns)
{
	unsigned int here = sched_getcpu();

	if (here >= header->slots || !is_left_alone(slot_of(header, here)))
		return;
	for (unsigned int cpu = 0; cpu < header->slots; cpu++) {
		const struct cpuclk_map_slot *slot = slot_of(header, cpu);
		const struct cpuclk_map_sample *sample =
			(const void *)slot->samples + LOAD(slot->seq) % 2 * header->sample_size;

		if (is_left_alone(slot) || (sample->state != CPUCLK_RUNNING && sample->state != CPUCLK_IDLE))
			continue;
		if ((int64_t)sample->time_ns < asleep_before_ns)
			file_byte(PROC_DIR "map", 0);
		return;
	}
}

int map_read(const struct map *map, struct cpuclk_machine *machine, struct cpuclk_cpu *cpus,
	     unsigned int room, uint64_t fresh_ns)
{
	const struct cpuclk_map_header *header = map->header;
	const struct cpuclk_map_slot *slot = slot_of(header, 0);
	const unsigned int slots = header->slots;
	const size_t slot_size = header->slot_size;
	const struct pass pass = {
		/* The coarse clock never needs the kernel, and the limit has room for its tick. */
		.asleep_before_ns = clock_ns(CLOCK_MONOTONIC_COARSE) - machine->offset_ns -
				    LOAD(header->overdue_ns),
		.sample_size = header->sample_size,
		.mperf_hz = LOAD(header->mperf_hz),
	};
	unsigned int count = 0;

	if ((int64_t)slot->samples->time_ns < pass.asleep_before_ns)
		publish_if_alone(header, pass.asleep_before_ns);
	for (unsigned int number = 0; number < slots; number++, slot = (void *)slot + slot_size) {
		int state;

		if (!slot->present || count++ >= room)
			continue;
		state = read_cpu(cpus, slot, pass, fresh_ns);
		if (state < 0)
			return -EAGAIN;
		cpus->cpu = number;
		memcpy(cpus->state, header->state_names[state], sizeof(cpus->state));
		cpus++;
	}
	machine->mperf_hz = pass.mperf_hz;
	machine->tsc_hz = LOAD(header->tsc_hz);
	machine->interval_ns = LOAD(header->interval_ns);
	/* Last, since an unload marks every CPU offline on its way. */
	return LOAD(header->loaded) ? (int)count : -ENODEV;
}
