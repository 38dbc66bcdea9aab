// SPDX-License-Identifier: GPL-2.0-only
#include <linux/suspend.h>

static __maybe_unused void feature(void)
{
	unlock_system_sleep(lock_system_sleep());
}
