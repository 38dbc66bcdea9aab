// SPDX-License-Identifier: MIT
#include <glob.h>

#include "pmu.h"

bool pmu_number(const char *pmu, const char *name, const char *prefix, int *number)
{
	char path[128], format[16];
	bool found;
	FILE *file;

	snprintf(path, sizeof(path), PMU_FOLDER "%.31s/%s", pmu, name);
	snprintf(format, sizeof(format), "%s%%i", prefix);
	file = fopen(path, "re");
	if (!file)
		return false;
	found = fscanf(file, format, number) == 1;
	fclose(file);
	return found;
}

int pmu_find_core_kinds(struct core_kind kinds[MAX_CORE_KINDS])
{
	int count = 0, first_cpu;
	glob_t found = { 0 };

	glob(PMU_FOLDER "cpu_*", 0, NULL, &found);
	for (size_t i = 0; i < found.gl_pathc && count < MAX_CORE_KINDS; i++) {
		struct core_kind *kind = &kinds[count];

		snprintf(kind->name, sizeof(kind->name), "%s", found.gl_pathv[i] + strlen(PMU_FOLDER));
		count += pmu_number(kind->name, "cpus", "", &first_cpu) &&
			 pmu_number(kind->name, "type", "", &kind->type);
	}
	globfree(&found);
	if (!count)
		kinds[count++] = (struct core_kind){ .name = "cpu" };
	return count;
}
