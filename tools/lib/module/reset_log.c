// SPDX-License-Identifier: MIT
#include <stdlib.h>
#include <string.h>

#include "module_files.h"
#include "reset_log.h"
#include "system/file.h"
#include "system/scan.h"

#define PATH PROC_DIR "resets"

static const char *const names[] = {
	"seq", "time_ns", "cpu", "counter", "kind", "pid", "who", NULL
};

enum { SEQ, TIME_NS, CPU, COUNTER, KIND, PID, WHO };

int reset_log_read(struct reset_log *log)
{
	log->reloaded = false;
	/* Each load of the module counts from 1 again, and its folder gets a new inode. */
	for (uint64_t load_id = file_inode(SYS_DIR);;) {
		if (load_id != log->load_id) {
			log->reloaded = log->load_id;
			log->last_seq = 0;
		}
		log->load_id = load_id;
		free(log->text);
		log->text = file_text(PATH);
		if (!log->text)
			return refuse_unreadable(&log->refusal, PATH);
		load_id = file_inode(SYS_DIR);
		if (load_id == log->load_id)
			break;
	}
	wall_clock_read(&log->wall_clock);
	table_open(&log->table, log->text, names);
	return 0;
}

int reset_log_next(struct reset_log *log, struct reset *next)
{
	char *cells[ARRAY_SIZE(names)];

	while (table_next(&log->table, cells)) {
		*next = (struct reset){
			.counter = cells[COUNTER],
			.kind = cells[KIND],
			.who = table_unescape(cells[WHO]),
		};
		if (scan_number(cells[SEQ], &next->seq) || scan_number(cells[CPU], &next->cpu) ||
		    scan_number(cells[TIME_NS], &next->time_ns) ||
		    (strcmp(cells[PID], "-") && scan_number(cells[PID], &next->pid)))
			return refuse_malformed(&log->refusal, PATH, "has a malformed number");
		if (next->seq > log->last_seq) {
			next->realtime_ns = wall_clock_at(&log->wall_clock, next->time_ns);
			next->missed = next->seq - log->last_seq - 1;
			log->last_seq = next->seq;
			return 1;
		}
	}
	return *log->table.fault ? refuse_malformed(&log->refusal, PATH, log->table.fault) : 0;
}
