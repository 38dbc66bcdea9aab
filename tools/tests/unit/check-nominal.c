// SPDX-License-Identifier: GPL-2.0-only
/*
 * Gives the command's reader of registers each processor on standard input (processors.txt),
 * with and without its MSRs. Prints for each the real rate, the nominal ones, and the name.
 */
#include <cpuid.h>
#include <unistd.h>

#include "check.h"
#include "lib/system/file.h"
#include "rules/tsc_rules.h"

enum {
	SIGNATURE, MAX_LEAF, LEAF15_EAX, LEAF15_EBX, LEAF15_ECX, LEAF16_EAX, MAX_EXT_LEAF, EXT7_EDX,
	PLATFORM_INFO, FSB_FREQ, P0, HWCR, FIELDS
};

static u32 vendor_name[4];
static u64 fields[FIELDS];
static bool known[FIELDS], privileged;

/* As Intel's do, it answers a leaf above the highest with junk. */
static void fake_cpuid(u32 leaf, u32 *eax, u32 *ebx, u32 *ecx, u32 *edx)
{
	*eax = *ebx = *ecx = *edx = 0;
	if (leaf > fields[leaf >> 31 ? MAX_EXT_LEAF : MAX_LEAF]) {
		*eax = 2;
		*ebx = 200;
		*ecx = *edx = 24000000;
	} else if (leaf == 0) {
		*eax = fields[MAX_LEAF];
		*ebx = vendor_name[0];
		*edx = vendor_name[1];
		*ecx = vendor_name[2];
	} else if (leaf == 0x15) {
		*eax = fields[LEAF15_EAX];
		*ebx = fields[LEAF15_EBX];
		*ecx = fields[LEAF15_ECX];
	} else if (leaf == 0x80000007) {
		*edx = fields[EXT7_EDX];
	} else {
		*eax = fields[leaf == 1 ? SIGNATURE : leaf == 0x16 ? LEAF16_EAX : MAX_EXT_LEAF];
	}
}

static ssize_t fake_pread(int device, void *value, size_t size, u32 msr)
{
	int field = msr == 0xce ? PLATFORM_INFO : msr == 0xcd ? FSB_FREQ :
		    msr == 0xc0010064 ? P0 : msr == 0xc0010015 ? HWCR : -1;

	if (device < 0 || field < 0 || !known[field])
		return -1;
	memcpy(value, &fields[field], size);
	return size;
}

#undef __cpuid_count
#define __cpuid_count(leaf, subleaf, a, b, c, d) fake_cpuid(leaf + (subleaf), &(a), &(b), &(c), &(d))
#define pread fake_pread
#define file_open(path) (privileged && strstr(path, "/msr") ? dup(0) : -1)
#define registers_read read_fake_registers
#define registers_invariant fake_is_invariant
#include "cli/info/registers.c"

/* With no real rate to hold them against, the rules stand alone. */
static double nominal_mhz(bool with_msrs, double real_mhz)
{
	struct cpuclk_tsc_nominal nominal;
	struct cpuclk_tsc_regs regs;
	bool says_so = false;

	privileged = with_msrs;
	registers_read(&regs);
	cpuclk_tsc_judge(&regs, real_mhz * 1e6, &nominal);
	for (int i = 0; i < CPUCLK_TSC_RULES; i++)
		says_so |= !!strstr(nominal.verdicts[i].reason, "only root");
	CHECK(!says_so || !with_msrs);
	return nominal.hz ? nominal.hz / 1e6 : -says_so;
}

int main(void)
{
	char line[256], *rest;
	double mhz;

	while ((rest = fgets(line, sizeof(line), stdin))) {
		if (*line == '#')
			continue;
		memcpy(vendor_name, strsep(&rest, " "), 12);
		for (int i = 0; i < FIELDS; i++) {
			known[i] = *rest != '-';
			fields[i] = strtoull(strsep(&rest, " "), NULL, 16);
		}
		mhz = atof(strsep(&rest, " "));
		story = rest;
		/* -1 says that a rule asked for the MSRs. */
		printf("%.2f %.2f %.2f %s", mhz, nominal_mhz(false, 0), nominal_mhz(true, mhz), rest);
	}
	return 0;
}
