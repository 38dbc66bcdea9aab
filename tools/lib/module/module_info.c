// SPDX-License-Identifier: MIT
#include <stdlib.h>
#include <string.h>

#include "module_files.h"
#include "module_info.h"
#include "system/file.h"
#include "system/scan.h"
#include "system/table.h"

int module_settings_read(void (*take)(const struct module_setting *setting, void *context),
			 void *context, struct refusal *refusal)
{
	/* Only the first must be there. */
	static const struct {
		const char *path;
		int kind;
	} files[] = {
		{ SYS_DIR "source", SETTING_WORD },
		{ SYS_DIR "mperf_hz", SETTING_NUMBER },
		{ SYS_DIR "tsc_hz", SETTING_NUMBER },
		{ SYS_DIR "tsc_stable", SETTING_SWITCH },
		{ SYS_DIR "tsc_nominal_hz", SETTING_NUMBER },
		{ SYS_DIR "tsc_nominal_source", SETTING_WORD },
		{ SYS_DIR "crystal_hz", SETTING_NUMBER },
		{ PARAMETER_DIR "interval_ms", SETTING_NUMBER },
		{ PARAMETER_DIR "sample_isolated", SETTING_SWITCH },
		{ PARAMETER_DIR "trace_writes", SETTING_SWITCH },
		{ PARAMETER_DIR "restrict", SETTING_SWITCH },
	};

	for (size_t i = 0; i < ARRAY_SIZE(files); i++) {
		struct module_setting setting = { .name = basename(files[i].path) };
		char *text = file_text(files[i].path), *rest = text;

		if (!text && !i)
			return refuse_unreadable(refusal, files[i].path);
		setting.word = strsep(&rest, "\n");
		if (text && (files[i].kind == SETTING_WORD || !scan_number(text, &setting.number)))
			setting.kind = files[i].kind;
		take(&setting, context);
		free(text);
	}
	return 0;
}

int module_probe_read(void (*take)(const struct probe_row *row, void *context), void *context,
		      struct refusal *refusal)
{
	static const char *const names[] = {
		"subject", "rule", "verdict", "value", "reason", NULL
	};
	char *text = file_text(PROC_DIR "probe"), *cells[ARRAY_SIZE(names)];
	struct table table;

	if (!text)
		return refuse_unreadable(refusal, PROC_DIR "probe");
	for (table_open(&table, text, names); table_next(&table, cells);) {
		struct probe_row row = {
			cells[0], cells[1], cells[2], strcmp(cells[4], "-") ? cells[4] : NULL, 0
		};

		if (scan_number(cells[3], &row.hz))
			row.hz = 0;
		for (char *gap = cells[4]; (gap = strchr(gap, '_'));)
			*gap = ' ';
		take(&row, context);
	}
	free(text);
	return *table.fault ? refuse_malformed(refusal, PROC_DIR "probe", table.fault) : 0;
}
