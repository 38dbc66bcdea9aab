// SPDX-License-Identifier: GPL-2.0-only
#include <linux/sched.h>
#include <trace/events/task.h>

typedef void probe_t(void *, struct task_struct *, u64);
static_assert(__same_type(check_trace_callback_type_task_newtask, void (probe_t *)));
