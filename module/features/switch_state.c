// SPDX-License-Identifier: GPL-2.0-only
#include <trace/events/sched.h>

typedef void probe_t(void *, bool, struct task_struct *, struct task_struct *, unsigned int);
static_assert(__same_type(check_trace_callback_type_sched_switch, void (probe_t *)));
