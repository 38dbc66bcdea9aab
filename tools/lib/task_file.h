/* SPDX-License-Identifier: MIT */
/* The module's files of a task's own cycles, which need no privilege and no perf. */
#ifndef CPUCLK_TASK_FILE_H
#define CPUCLK_TASK_FILE_H

#include <errno.h>
#include <sys/ioctl.h>
#include <sys/syscall.h>

#include "file.h"
#include "module_files.h"
#include "pmu.h"

/* Each counts from its open: the opening thread, or that and all which it starts afterwards. */
#define THREAD_FILE PROC_DIR "thread"
#define TREE_FILE PROC_DIR "tree"

/* As docs/ABI/procfs-cpuclk-tasks has it. */
struct task_counts {
	uint64_t clocks[CLOCK_EVENTS];
	uint32_t stopped;	/* the tasks that are no longer counted, as they gained privileges */
	uint32_t unread;	/* those running on isolated CPUs, whose latest cycles are missing */
};

#define TASK_FILE_READ _IOR(0xC7, 1, struct task_counts)

/* Returns the descriptor, or -errno. */
static inline int task_file_open(const char *path)
{
	int fd = file_open(path);

	return fd < 0 ? -errno : fd;
}

/*
 * Returns 0, -ENODEV once the module has gone, or -ENODATA or -ENOMEM if the count has a gap.
 * The C library's ioctl() would add a tenth to what a region costs outside the kernel.
 */
static __always_inline int task_file_read(int fd, struct task_counts *counts)
{
	long error = SYS_ioctl;

	__asm__ __volatile__("syscall" : "+a"(error) : "D"(fd), "S"(TASK_FILE_READ), "d"(counts)
			     : "rcx", "r11", "memory");
	return __builtin_expect(error == -ENOTTY, 0) ? -ENODEV : error;
}

#endif
