// SPDX-License-Identifier: GPL-2.0-only
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/utsname.h>

#include "absence.h"
#include "lib/file.h"

/* Four bytes of attributes, then the value. The GUID is EFI_GLOBAL_VARIABLE. */
#define SECURE_BOOT "/sys/firmware/efi/efivars/SecureBoot-8be4df61-93ca-11d2-aa0d-00e098032b8c"

#define TRY_MODPROBE "run 'sudo modprobe cpuclk', and if the key is rejected, "

static const struct absence hidden = {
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
}, secure_boot = {
	"secure_boot", "the module is built but not loaded, and Secure Boot may have refused it",
	TRY_MODPROBE "enrol it with 'sudo mokutil --import /var/lib/dkms/mok.pub' and reboot",
}, signature = {
	"signature", "the module is built but not loaded, and this kernel takes only signed ones",
	TRY_MODPROBE "sign the module with a key that the kernel trusts",
}, not_loaded = {
	"not_loaded", "the module is built but not loaded", "run 'sudo modprobe cpuclk'",
};

static bool file_has(const char *path, const char *part)
{
	char *text = file_text(path);
	bool has = text && strstr(text, part);

	free(text);
	return has;
}

static const char *in_modules(const char *name)
{
	static char path[PATH_MAX];
	struct utsname kernel;

	uname(&kernel);
	snprintf(path, sizeof(path), "/lib/modules/%s/%s", kernel.release, name);
	return path;
}

const struct absence *absence_diagnose(void)
{
	if (file_inode("/sys/module/cpuclk") || !file_inode("/sys/module"))
		return &hidden;
	if (!file_inode(in_modules("")))
		return &no_modules;
	if (!file_has(in_modules("modules.dep"), "/cpuclk.ko"))
		return file_inode(in_modules("build")) ? &not_built : &no_headers;
	if (file_byte(SECURE_BOOT, 4) == 1)
		return &secure_boot;
	if (file_has("/sys/module/module/parameters/sig_enforce", "Y") ||
	    file_has("/sys/kernel/security/lockdown", "[integrity]") ||
	    file_has("/sys/kernel/security/lockdown", "[confidentiality]"))
		return &signature;
	return &not_loaded;
}
