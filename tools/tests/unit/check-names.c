// SPDX-License-Identifier: GPL-2.0-only
/* Event lists, patterns and near misses, on random input. */
#include <ctype.h>
#include <stdio.h>

#include "cli/run/names.h"
#include "properties.h"

static const char *const real[] = {
	"cycles", "ref-cycles", "instructions", "branch-misses", "INST_RETIRED:ANY_P",
	"L2_RQSTS:DEMAND_DATA_RD_MISS", "MACHINE_CLEARS:SMC", "UOPS_ISSUED:STALL_CYCLES",
};

static char *add_some(char *end, const char *from, int least)
{
	for (int i = least + below(3); i; i--)
		*end++ = from[below(strlen(from))];
	*end = '\0';
	return end;
}

static char *add_retyped(char *end, const char *name, int length)
{
	for (int i = 0; i < length; i++)
		*end++ = below(2) ? name[i] : name[i] == ':' ? '.' : name[i] == '_' ? '-' :
			 name[i] == '-' ? '_' : islower(name[i]) ? toupper(name[i]) : tolower(name[i]);
	*end = '\0';
	return end;
}

static const char *const listed[] = {
	"cycles", "ref-cycles", "INST_RETIRED:ANY_P", "r01c0:u", "cpu_atom/r81/",
	"cpu/event=0x24, umask=0x3f/",
};

static void lists(void)
{
	int chosen[8], wanted = below(9), most = 1 + below(8), count = 0;
	char list[512], *end = add_some(list, " \t,", 0), *names[8];
	const char *fault;

	for (int i = 0; i < wanted; i++) {
		chosen[i] = below(COUNT(listed));
		end = add_some(stpcpy(end, listed[chosen[i]]), ", \t\r\n", i + 1 < wanted);
	}
	fault = split_names(list, names, &count, most);
	CHECK(!fault == (wanted && wanted <= most));
	CHECK(fault ? count <= most : count == wanted);
	for (int i = 0; i < count; i++)
		CHECK(!strcmp(names[i], listed[chosen[i]]));
}

static void patterns(void)
{
	static const char *const wildcards[] = { "?", "*", "[!#]" };
	const char *name = real[below(COUNT(real))];
	int length = strlen(name), from = below(length), middle = from + below(length - from);
	char pattern[128], *end = add_some(pattern, " \t", 0);

	end = add_retyped(end, name + from, middle - from);
	end = stpcpy(end, wildcards[below(COUNT(wildcards))]);
	end = add_retyped(end, name + middle + 1, below(length - middle));
	add_some(end, "\n ", 0);
	CHECK(name_matches(pattern, name));
	strcpy(end, "#");
	CHECK(!name_matches(pattern, name));
}

static struct nearest nearest_to(const char *typed)
{
	struct nearest nearest = { .typed = typed };
	int first = below(COUNT(real));

	for (int i = 0; i < COUNT(real); i++)
		nearest_offer(&nearest, real[(first + i) % COUNT(real)]);
	CHECK(nearest.count == NEAREST_NAMES);
	for (int i = 1; i < NEAREST_NAMES; i++) {
		CHECK(nearest.best[i - 1].distance <= nearest.best[i].distance);
		CHECK(strcmp(nearest.best[i - 1].name, nearest.best[i].name));
	}
	return nearest;
}

/* A letter dropped, doubled, wrong or swapped with the next. */
static void typos(void)
{
	const char *name = real[below(COUNT(real))];
	int at = below(strlen(name) - 1), slip = below(4);
	char typed[64], letter;

	add_retyped(typed, name, strlen(name));
	letter = typed[at];
	if (slip < 2) {
		memmove(typed + at + slip, typed + at + !slip, strlen(typed + at + !slip) + 1);
	} else if (slip == 2) {
		typed[at] = 'z';
	} else {
		typed[at] = typed[at + 1];
		typed[at + 1] = letter;
	}
	CHECK(!strcmp(nearest_to(typed).best[0].name, name));
}

static void noise(void)
{
	int length = below(2) ? below(20) : below(700), count = 0;
	char *bytes = calloc(length + 1, 1), *names[4];
	struct nearest nearest = { .typed = "cycles" };

	for (int i = 0; i < length; i++)
		bytes[i] = length % 2 ? 1 + below(255) : "ab[]-*\\."[below(8)];
	nearest_to(bytes);
	nearest_offer(&nearest, bytes);
	name_matches(bytes, real[0]);
	CHECK(name_matches("", bytes));
	split_names(bytes, names, &count, COUNT(names));
	for (int i = 0; i < count; i++)
		CHECK(*names[i] && strlen(names[i]) <= MAX_NAME &&
		      (strchr(names[i], '/') || !strpbrk(names[i], ", \t\n")));
	free(bytes);
}

int main(int argc, char **argv)
{
	static const struct property properties[] = {
		{ "lists", lists, 20000 },
		{ "patterns", patterns, 20000 },
		{ "typos", typos, 3000 },
		{ "noise", noise, 500 },
	};

	return check_property(properties, COUNT(properties), argc, argv);
}
