// SPDX-License-Identifier: GPL-2.0-only
/* Reads what the processor and the kernel say of the TSC, for tsc_rules.c to judge. */
#include <linux/cpu.h>
#include <linux/pci.h>
#include <linux/string.h>
#include <linux/workqueue.h>
#include <asm/processor.h>
#include <asm/tsc.h>

#include "compat.h"
#include "isolation.h"
#include "tsc.h"
#include "tsc_check.h"

/* Hyper-V's Top Level Functional Specification, "Feature and Interface Discovery". */
#define HYPERV_EAX_FREQUENCY_MSRS	BIT(11)
#define HYPERV_EDX_FREQUENCY_MSRS	BIT(8)
#define HYPERV_TSC_FREQUENCY		0x40000022

#define AMD_BOOST_CONTROL		0x15c

static struct cpuclk_tsc_regs regs __ro_after_init;
static u32 nominal_khz __ro_after_init;
/* The clock source has shown that the TSC runs at @true_khz, while tsc_khz said @refuted_khz. */
static u32 true_khz __read_mostly, refuted_khz __read_mostly;

/* A correction lapses once the kernel changes its figure. */
static u32 corrected_khz(void)
{
	/* Pairs with the release in check_here(). */
	u32 khz = smp_load_acquire(&true_khz);

	return unlikely(khz) && READ_ONCE(refuted_khz) == READ_ONCE(tsc_khz) ? khz : 0;
}

static u32 measured_khz(void)
{
	return corrected_khz() ?: READ_ONCE(tsc_khz);
}

u32 cpuclk_tsc_khz(void)
{
	return measured_khz() ?: nominal_khz;
}

static long check_here(void *unused)
{
	u32 believed_khz = READ_ONCE(tsc_khz), khz = cpuclk_tsc_check(believed_khz);

	if (khz && believed_khz == READ_ONCE(tsc_khz)) {
		WRITE_ONCE(refuted_khz, believed_khz);
		/* Pairs with the acquire in corrected_khz(). */
		smp_store_release(&true_khz, khz);
		pr_notice("the TSC runs at %u kHz by the clock source, not at the kernel's %u\n",
			  khz, believed_khz);
	}
	return 0;
}

static void check_rate(struct work_struct *unused)
{
	cpus_read_lock();
	work_on_cpu(cpuclk_housekeeper(), check_here, NULL);
	cpus_read_unlock();
}

static DECLARE_DELAYED_WORK(check_work, check_rate);

/*
 * The kernel may give up on the TSC after the module has loaded, and tells no
 * module. This deferrable timer looks, and leaves it a second to change clocks.
 */
static void watch_stability(struct timer_list *timer)
{
	if (check_tsc_unstable())
		queue_delayed_work(system_freezable_wq, &check_work, HZ);
	else
		mod_timer(timer, round_jiffies(jiffies + 2 * HZ));
}

static struct timer_list stability_timer;

static u64 __init read_or_zero(u32 msr)
{
	u64 value;

	return rdmsrq_safe(msr, &value) ? 0 : value;
}

static void __init read_hypervisor(void)
{
	u32 signature[3];

	regs.guest = true;
	cpuid(0x40000000, &regs.max_hypervisor_leaf, &signature[0], &signature[1], &signature[2]);
	memcpy(regs.hypervisor, signature, sizeof(regs.hypervisor));
	regs.hypervisor_khz = cpuid_eax(0x40000010);
	if (!memcmp(signature, "Microsoft Hv", sizeof(signature)) &&
	    regs.max_hypervisor_leaf >= 0x40000003 &&
	    (cpuid_eax(0x40000003) & HYPERV_EAX_FREQUENCY_MSRS) &&
	    (cpuid_edx(0x40000003) & HYPERV_EDX_FREQUENCY_MSRS))
		regs.hyperv_hz = read_or_zero(HYPERV_TSC_FREQUENCY);
}

static void __init read_intel(void)
{
	u32 unused;

	regs.vendor = CPUCLK_INTEL;
	cpuid(0x15, &regs.leaf15_eax, &regs.leaf15_ebx, &regs.leaf15_ecx, &unused);
	regs.leaf16_eax = cpuid_eax(0x16);
	regs.platform_info = read_or_zero(MSR_PLATFORM_INFO);
	regs.has_fsb_freq = !rdmsrq_safe(MSR_FSB_FREQ, &regs.fsb_freq);
}

static void __init read_amd(void)
{
	struct pci_dev *link;
	unsigned int i;

	regs.vendor = CPUCLK_AMD;
	regs.ext7_edx = cpuid_edx(0x80000007);
	regs.hwcr = read_or_zero(MSR_K7_HWCR);
	for (i = 0; i < CPUCLK_AMD_PSTATES; i++)
		regs.pstate[i] = read_or_zero(MSR_AMD_PSTATE_DEF_BASE + i);

	if (!IS_ENABLED(CONFIG_PCI) || regs.family >= 0x17)
		return;
	link = pci_get_domain_bus_and_slot(0, 0, PCI_DEVFN(0x18, 4));
	regs.has_boost_control = link && link->vendor == PCI_VENDOR_ID_AMD &&
				 !pci_read_config_dword(link, AMD_BOOST_CONTROL,
							&regs.boost_control) &&
				 regs.boost_control != U32_MAX;
	pci_dev_put(link);
}

int __init cpuclk_tsc_init(void)
{
	const struct cpuinfo_x86 *cpu = &boot_cpu_data;
	struct cpuclk_tsc_nominal nominal;

	regs.family = cpu->x86;
	regs.model = cpu->x86_model;
	regs.max_leaf = cpuid_eax(0);
	regs.max_ext_leaf = cpuid_eax(0x80000000);
	if (boot_cpu_has(X86_FEATURE_HYPERVISOR))
		read_hypervisor();
	if (cpu->x86_vendor == X86_VENDOR_INTEL)
		read_intel();
	else if (cpu->x86_vendor == X86_VENDOR_AMD || cpu->x86_vendor == X86_VENDOR_HYGON)
		read_amd();

	cpuclk_tsc_judge(&regs, 0, &nominal);
	nominal_khz = DIV_ROUND_CLOSEST_ULL(nominal.hz, 1000);

	check_rate(NULL);
	timer_setup(&stability_timer, watch_stability, TIMER_DEFERRABLE);
	if (!true_khz)
		watch_stability(&stability_timer);
	return 0;
}

void cpuclk_tsc_exit(void)
{
	timer_delete_sync(&stability_timer);
	cancel_delayed_work_sync(&check_work);
}

bool cpuclk_tsc_is_stable(void)
{
	return boot_cpu_has(X86_FEATURE_CONSTANT_TSC) && boot_cpu_has(X86_FEATURE_NONSTOP_TSC);
}

void cpuclk_tsc_get_nominal(struct cpuclk_tsc_nominal *nominal)
{
	cpuclk_tsc_judge(&regs, measured_khz() * 1000ULL, nominal);
}

struct cpuclk_verdict cpuclk_tsc_kernel_verdict(void)
{
	struct cpuclk_verdict verdict = {
		"kernel", CPUCLK_TAKEN, READ_ONCE(tsc_khz) * 1000ULL
	};

	if (!verdict.hz) {
		verdict.outcome = CPUCLK_REJECTED;
		verdict.reason = "the kernel could not calibrate the TSC";
	} else if (corrected_khz()) {
		verdict.outcome = CPUCLK_REJECTED;
		verdict.reason = "the clock source contradicts it";
	} else if (check_tsc_unstable()) {
		verdict.reason = "calibrated at boot, but the kernel has marked the TSC unstable";
	} else if (boot_cpu_has(X86_FEATURE_TSC_KNOWN_FREQ)) {
		verdict.reason = "reported to the kernel, which did not measure it";
	} else {
		verdict.reason = "calibrated at boot";
	}
	return verdict;
}

struct cpuclk_verdict cpuclk_tsc_clocksource_verdict(void)
{
	u64 hz = corrected_khz() * 1000ULL;

	return (struct cpuclk_verdict) {
		.rule = "clocksource",
		.outcome = hz ? CPUCLK_TAKEN : CPUCLK_UNUSED,
		.hz = hz,
		.reason = hz ? "timed against the clock source in use" :
			       "the clock source in use does not contradict the kernel's figure",
	};
}
