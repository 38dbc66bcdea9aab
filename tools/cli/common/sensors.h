/* SPDX-License-Identifier: GPL-2.0-only */
/* Temperatures from hwmon, and watts and their limits from powercap, as far as this user may read them. */
#ifndef CPUCLK_SENSORS_H
#define CPUCLK_SENSORS_H

#include "lib/system/topology.h"

enum sensor_kind { CORE_CELSIUS, PACKAGE_CELSIUS, THROTTLE_CELSIUS, PACKAGE_WATTS, CORE_WATTS, RAM_WATTS };

/* For a package or a core: all of them. */
#define ANY_PLACE -1

/* @kinds has a bit for each. Leaves out the sensors that would interrupt one of @spared. */
void sensors_open(unsigned int kinds, const struct cpu_list *spared);
/* Watts are the mean since the last call, or since the opening. */
void sensors_update(void);

bool sensors_have(enum sensor_kind kind);
/* The highest of the temperatures, or the sum of the watts. NAN where unknown. */
double sensors_value(enum sensor_kind kind, int package, int core);

/* The package's power limit that is nearest to @watts, or for NAN its lowest. NAN where it has none. */
double sensors_power_limit(int package, double watts, char name[16]);

#endif
