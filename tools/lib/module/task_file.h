/* SPDX-License-Identifier: MIT */
/* The module's files of a task's own cycles, which need no privilege and no perf. */
#ifndef CPUCLK_TASK_FILE_H
#define CPUCLK_TASK_FILE_H

#include <errno.h>
#include <stdbool.h>
#include <sys/syscall.h>

#include "module_files.h"
#include "system/file.h"
#include "system/pmu.h"
#include "uapi/cpuclk.h"

/* Each counts from its open: the opening thread, or that and all which it starts afterwards. */
#define THREAD_FILE PROC_DIR "thread"
#define TREE_FILE PROC_DIR "tree"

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
static inline int task_file_read(int fd, struct cpuclk_task_counts *counts)
{
	long error = SYS_ioctl;

	__asm__ __volatile__("syscall" : "+a"(error) : "D"(fd), "S"(CPUCLK_IOC_READ), "d"(counts)
			     : "rcx", "r11", "memory");
	return __builtin_expect(error == -ENOTTY, 0) ? -ENODEV : error;
}

#endif
