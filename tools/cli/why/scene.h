/* SPDX-License-Identifier: GPL-2.0-only */
/* One watch of the CPUs, from the list of them to their accounts. For "why" and the recorder. */
#ifndef CPUCLK_SCENE_H
#define CPUCLK_SCENE_H

#include "account.h"
#include "gather.h"

/* Lists the CPUs that are online or @named, with no evidence yet, and finds the kind of machine. */
void scene_open(struct scene *scene, const struct cpu_list *named);

/* Calls every source of evidence. At the END the evidence is complete, and NEXT clears it. */
void scene_look(struct scene *scene, enum phase phase);

/* Sets an account for each CPU. accounts_free() frees their words. */
void scene_judge(struct scene *scene, struct account *accounts);
void accounts_free(struct account *accounts, int count);

#endif
