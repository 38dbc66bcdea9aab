// SPDX-License-Identifier: GPL-2.0-only
#include <stdlib.h>
#include <string.h>

#include "breaks.h"
#include "cli.h"
#include "lib/file.h"
#include "machine.h"
#include "lib/scan.h"
#include "text.h"

static const char *const names[] = {
	"seq", "time_ns", "cpu", "counter", "kind", "pid", "who", NULL
};

enum { SEQ, TIME_NS, CPU, COUNTER, KIND, PID, WHO };

bool breaks_read(struct breaks *breaks)
{
	breaks->reloaded = false;
	/* Each load of the module counts from 1 again, and its folder gets a new inode. */
	for (uint64_t load_id = file_inode(SYS_DIR);;) {
		if (load_id != breaks->load_id) {
			breaks->reloaded = breaks->load_id;
			breaks->last_seq = 0;
		}
		breaks->load_id = load_id;
		free(breaks->text);
		breaks->text = file_text(PROC_DIR "resets");
		if (!breaks->text)
			return false;
		load_id = file_inode(SYS_DIR);
		if (load_id == breaks->load_id)
			break;
	}
	breaks->epoch_ns = clock_namespace_offset_ns();
	breaks->epoch_ns += clock_ns(CLOCK_REALTIME) - clock_ns(CLOCK_MONOTONIC);
	table_open(&breaks->table, breaks->text, names);
	return true;
}

bool breaks_next(struct breaks *breaks, struct counter_break *next)
{
	char *cells[ARRAY_SIZE(names)];

	while (table_next(&breaks->table, cells)) {
		*next = (struct counter_break){
			.counter = cells[COUNTER],
			.kind = cells[KIND],
			.who = text_unescape(cells[WHO]),
		};
		if (scan_number(cells[SEQ], &next->seq) || scan_number(cells[CPU], &next->cpu) ||
		    scan_number(cells[TIME_NS], &next->time_ns) ||
		    (strcmp(cells[PID], "-") && scan_number(cells[PID], &next->pid)))
			machine_malformed(PROC_DIR "resets", "has a malformed number");
		if (next->seq > breaks->last_seq) {
			next->realtime_ns = next->time_ns + breaks->epoch_ns;
			breaks->missed = next->seq - breaks->last_seq - 1;
			breaks->last_seq = next->seq;
			return true;
		}
	}
	if (*breaks->table.fault)
		machine_malformed(PROC_DIR "resets", breaks->table.fault);
	return false;
}
