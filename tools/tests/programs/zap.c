// SPDX-License-Identifier: GPL-2.0-only
/* Writes a CPU's counters through the msr device, again and again, and prints how often. */
#include <asm/msr.h>
#include <sys/ioctl.h>

#include "model.h"

static uint64_t pick(const char *how, int fd, uint32_t msr)
{
	uint64_t random = (uint64_t)mrand48() << 32 ^ (uint32_t)mrand48();
	uint64_t now;

	/* Now and then a value that soon overflows, which is a further, hidden reset. */
	if (!strcmp(how, "wild") && random % 200 == 0)
		return -(random % 1000003);
	if (!strcmp(how, "overflow") && msr == MSR_APERF)
		return UINT64_MAX;
	if (!strcmp(how, "move"))
		return read_msr(fd, msr) + 1000000000000;
	if (strcmp(how, "any") && strcmp(how, "wild"))
		return 0;
	switch (lrand48() % 6) {
	case 0:
		return random;
	case 1:
		return random % 1000000;
	case 2:		/* a little up or down, which no check of the values could see */
		now = read_msr(fd, msr);
		return now - now % 1000000 + random % 1000000;
	case 3:
		return UINT64_MAX;
	default:
		return 0;
	}
}

static void write_by_ioctl(int fd, uint32_t msr, uint64_t value)
{
	uint32_t regs[8] = { [0] = value, [1] = msr, [2] = value >> 32 };

	if (ioctl(fd, X86_IOC_WRMSR_REGS, regs))
		err(1, "ioctl");
}

/* One of: a hidden zeroing, a seen zeroing, and a seen write of a value that soon overflows. */
static void disturb_at_random(int fd)
{
	switch (lrand48() % 3) {
	case 0:
		write_msr(fd, HIDDEN_RESETS, 1);
		break;
	case 1:
		write_msr(fd, MSR_MPERF, 0);
		write_msr(fd, MSR_APERF, 0);
		break;
	default:
		write_msr(fd, MSR_MPERF + lrand48() % 2, -(lrand48() % 3000000) - 1);
	}
}

/* Returns the number of writes. */
static unsigned int write_counters(int fd, const char *which, const char *how)
{
	bool hidden = !strcmp(how, "ioctl") || !strcmp(how, "move");
	unsigned int writes = 0;

	for (uint32_t msr = MSR_MPERF; msr <= MSR_APERF; msr++) {
		if (!strcmp(which, msr == MSR_MPERF ? "aperf" : "mperf"))
			continue;
		(hidden ? write_by_ioctl : write_msr)(fd, msr, pick(how, fd, msr));
		writes++;
	}
	return writes;
}

int main(int argc, char **argv)
{
	uint64_t end, writes = 0;
	int fd;

	if (argc < 6)
		errx(2, "usage: zap CPU PER_SECOND SECONDS aperf|mperf|both zero|any|wild|overflow|ioctl|move|chase|mix [SEED]");
	fd = open_msr(atoi(argv[1]));
	srand48(argc > 6 ? atoi(argv[6]) : 1);
	end = now_ns() + atof(argv[3]) * 1e9;
	do {
		if (!strcmp(argv[5], "mix"))
			disturb_at_random(fd);
		else
			writes += write_counters(fd, argv[4], argv[5]);
		usleep((0.5 + drand48()) * 1e6 / atof(argv[2]));
	} while (now_ns() < end);
	/* "chase" follows its zeroings, which are seen, with one that is hidden. */
	if (!strcmp(argv[5], "chase"))
		write_msr(fd, HIDDEN_RESETS, 1);
	printf("%" PRIu64 "\n", writes);
	return 0;
}
