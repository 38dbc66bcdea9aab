// SPDX-License-Identifier: MIT
#include <cpuid.h>
#include <errno.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/utsname.h>

#include "absence.h"
#include "module_files.h"
#include "system/file.h"

/* Four bytes of attributes, then the value. The GUID is EFI_GLOBAL_VARIABLE. */
#define SECURE_BOOT "/sys/firmware/efi/efivars/SecureBoot-8be4df61-93ca-11d2-aa0d-00e098032b8c"

#define PMUS "/sys/bus/event_source/devices/"

/* From suse-module-tools. A copy under /etc takes the place of the one under /lib. */
#define SUSE_POLICY "/modprobe.d/10-unsupported-modules.conf"

#define TRY_MODPROBE "run 'sudo modprobe cpuclk', and if the key is rejected, "

static const struct absence no_counters = {
	"no_counters",
	"this processor shows no clock counters, as in most virtual machines, so the module would not help",
	WITHOUT_COUNTERS,
}, loading = {
	"loading", "the module is being loaded or unloaded", "try again in a moment",
}, no_sysfs = {
	"hidden", "/sys cannot be seen from here, so neither can the module",
	"mount /sys in this container or service",
}, hidden = {
	"hidden", "the module is loaded, but its files cannot be seen from here",
	"mount /proc and /sys in this container or service, without ProcSubset=pid",
}, no_modules = {
	"no_modules", "the module is not loaded, and this kernel has no folder in /lib/modules",
	"in a container, run 'sudo modprobe cpuclk' on the host; after a kernel update, reboot",
}, no_headers = {
	"not_built", "the module is not built for this kernel, whose headers are missing",
	"install them (on Debian, linux-headers-$(uname -r)) and cpuclk-dkms, then run 'sudo modprobe cpuclk'",
}, not_built = {
	"not_built", "the module is not built for this kernel",
	"install cpuclk-dkms or run 'sudo dkms autoinstall', then run 'sudo modprobe cpuclk'",
}, unsupported = {
	"unsupported", "the module is built but not loaded, and modprobe takes only those that SUSE supports",
	"put 'allow_unsupported_modules 1' into /etc" SUSE_POLICY ", then run 'sudo modprobe cpuclk'",
}, secure_boot = {
	"secure_boot", "the module is built but not loaded, and Secure Boot may have refused it",
	TRY_MODPROBE "enrol it with 'sudo mokutil --import /var/lib/dkms/mok.pub' and reboot",
}, signature = {
	"signature", "the module is built but not loaded, and this kernel takes only signed ones",
	TRY_MODPROBE "sign the module with a key that the kernel trusts",
}, not_loaded = {
	"not_loaded", "the module is built but not loaded", "run 'sudo modprobe cpuclk'",
}, not_loaded_pmu = {
	"not_loaded", "the module is built but not loaded, and this processor has only the PMU's counters",
	"run 'sudo modprobe cpuclk source=pmu'",
};

static bool file_has(const char *path, const char *part)
{
	char *text = file_text(path);
	bool has = text && strstr(text, part);

	free(text);
	return has;
}

static void in_modules(char path[PATH_MAX], const char *name)
{
	struct utsname kernel;

	uname(&kernel);
	snprintf(path, PATH_MAX, "/lib/modules/%s/%s", kernel.release, name);
}

/* The kernel has tried to read them, which CPUID (leaf 6, ECX bit 0) only promises to allow. */
static bool shows_aperf(void)
{
	unsigned int eax, ebx, ecx, edx;

	if (file_inode(PMUS "msr"))
		return file_inode(PMUS "msr/events/aperf");
	return __get_cpuid(6, &eax, &ebx, &ecx, &edx) && ecx & 1;
}

bool processor_shows_counters(void)
{
	return shows_aperf() || file_inode(PMUS "cpu/events/ref-cycles") ||
	       file_inode(PMUS "cpu_core/events/ref-cycles");
}

/* The module's files come after its folder in /sys/module, and go before it. */
static bool is_loading(void)
{
	return file_has("/sys/module/cpuclk/initstate", "coming") ||
	       file_has("/sys/module/cpuclk/initstate", "going") ||
	       (file_inode(SYS_DIR "source") && file_inode(PROC_DIR "stat"));
}

static bool takes_only_supported_modules(void)
{
	const char *path = file_inode("/etc" SUSE_POLICY) ? "/etc" SUSE_POLICY : "/lib" SUSE_POLICY;
	char *text = file_text(path), *rest = text, *line;
	int allowed = 1, value;

	while ((line = strsep(&rest, "\n")))
		if (sscanf(line, " allow_unsupported_modules %d", &value) == 1)
			allowed = value;
	free(text);
	return !allowed;
}

const struct absence *absence_diagnose(void)
{
	char path[PATH_MAX];

	/* An unload may end between two of these looks, hence the second one at its folder. */
	if (file_inode("/sys/module/cpuclk"))
		return is_loading() || !file_inode("/sys/module/cpuclk") ? &loading : &hidden;
	if (!file_inode("/sys/module") && file_inode(PROC_DIR))
		return &hidden;
	if (!processor_shows_counters())
		return &no_counters;
	if (!file_inode("/sys/module"))
		return &no_sysfs;

	in_modules(path, "");
	if (!file_inode(path))
		return &no_modules;
	in_modules(path, "modules.dep");
	if (!file_has(path, "/cpuclk.ko")) {
		in_modules(path, "build");
		return file_inode(path) ? &not_built : &no_headers;
	}
	if (takes_only_supported_modules())
		return &unsupported;
	if (file_byte(SECURE_BOOT, 4) == 1)
		return &secure_boot;
	if (file_has("/sys/module/module/parameters/sig_enforce", "Y") ||
	    file_has("/sys/kernel/security/lockdown", "[integrity]") ||
	    file_has("/sys/kernel/security/lockdown", "[confidentiality]"))
		return &signature;
	return shows_aperf() ? &not_loaded : &not_loaded_pmu;
}

int refuse_absent_module(struct refusal *refusal)
{
	const struct absence *absence = absence_diagnose();

	refuse(refusal, -ENODEV, "%s; %s", absence->cause, absence->fix);
	refusal->no_counters = absence == &no_counters;
	refusal->goes_first = !strcmp(absence->kind, "not_loaded") || absence == &hidden || absence == &loading;
	return -ENODEV;
}
