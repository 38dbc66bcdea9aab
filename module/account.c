// SPDX-License-Identifier: GPL-2.0-only
/* This CPU's books. */
#include <linux/hardirq.h>
#include <linux/ktime.h>
#include <linux/percpu.h>
#include <asm/tsc.h>

#include "account.h"
#include "idle_time.h"
#include "params.h"
#include "snapshot.h"
#include "source.h"
#include "tsc.h"
#include "window.h"

/* A reading that took more TSC ticks than this was interrupted, by an SMI or a hypervisor. */
#define MAX_WIDTH	BIT(15)
#define MAX_READS	3

struct account {
	struct cpuclk_ledger ledger;
	bool open;
	bool busy;		/* keeps an NMI out */
	bool started;		/* the ledgers have had their first reading */
	bool away;		/* their last reading is from before the CPU went down */
	bool lost;		/* the source has failed since their last reading */
	bool noticed;		/* their last reading is from just before a write */
	bool excused;
	unsigned int written;	/* counters whose write the ledgers have yet to hear of */
	u64 time_ns, raw_tsc, tsc;
	struct cpuclk_window window;
	/* Finds breaks in MSRs 0xE7 and 0xE8; there only where those are beside the source. */
	struct cpuclk_ledger beside[];
};

static struct account __percpu *accounts __ro_after_init;

int __init cpuclk_account_init(void)
{
	u64 time_ns = ktime_get_ns(), raw_tsc = rdtsc_ordered();
	unsigned int cpu;

	accounts = __alloc_percpu(sizeof(struct account) +
				  cpuclk_choice.msr_beside * sizeof(struct cpuclk_ledger),
				  __alignof__(struct account));
	if (!accounts)
		return -ENOMEM;
	for_each_possible_cpu(cpu) {
		per_cpu_ptr(accounts, cpu)->time_ns = time_ns;
		per_cpu_ptr(accounts, cpu)->raw_tsc = raw_tsc;
	}
	return 0;
}

void cpuclk_account_exit(void)
{
	free_percpu(accounts);
}

static __always_inline struct account *enter(void)
{
	struct account *account = this_cpu_ptr(accounts);

	if (unlikely(!account->open || READ_ONCE(account->busy)))
		return NULL;
	WRITE_ONCE(account->busy, true);
	barrier();
	return account;
}

static __always_inline void leave(struct account *account)
{
	barrier();
	WRITE_ONCE(account->busy, false);
}

/* ktime_get() would hang in a probe within the timekeeping. The fast clock can step back. */
static __always_inline void read_hint(struct cpuclk_hint *hint)
{
	hint->time_ns = max_t(u64, ktime_get_mono_fast_ns(), this_cpu_read(accounts->time_ns));
	hint->idle_ns = cpuclk_idle_time_ns(hint->time_ns);
	hint->mperf_khz = cpuclk_mperf_khz();
}

/* Reads the counters and, unless @hint is NULL, the kernel's view of the same moment. */
static __always_inline bool read_source(const struct cpuclk_source *source,
					struct cpuclk_reading *reading, struct cpuclk_hint *hint)
{
	unsigned int tries = MAX_READS;

	do {
		reading->tsc = rdtsc_ordered();
		if (unlikely(!source->read(&reading->raw)))
			return false;
		if (hint)
			read_hint(hint);
		reading->width = rdtsc_ordered() - reading->tsc;
	} while (unlikely(reading->width > MAX_WIDTH) && --tries);
	return true;
}

static bool source_is_writable(void)
{
	return cpuclk_choice.id == CPUCLK_SOURCE_MSR;
}

/* Returns the counters that broke. */
static unsigned int book(const struct account *account, struct cpuclk_ledger *ledger,
			 const struct cpuclk_reading *reading, const struct cpuclk_hint *hint,
			 unsigned int written)
{
	if (unlikely(!account->started))
		cpuclk_ledger_init(ledger, reading, hint, cpuclk_choice.mperf_per_tsc);
	else if (unlikely(account->away))
		cpuclk_ledger_resume(ledger, reading, hint);
	else
		return cpuclk_ledger_update(ledger, reading, hint, written);
	return 0;
}

void cpuclk_account_blame(unsigned int counters, const struct cpuclk_writer *writer)
{
	cpuclk_snapshot_count_reset();
	cpuclk_resets_add(counters, writer);
}

/* Books a reading in the ledgers, and logs what broke unseen. */
static bool update(struct account *account, struct cpuclk_reading *reading,
		   struct cpuclk_hint *hint)
{
	unsigned int written = 0, found = 0;
	struct cpuclk_reading beside;

	if (unlikely(!read_source(cpuclk_choice.source, reading, hint))) {
		account->lost = true;
		return false;
	}
	if (unlikely(READ_ONCE(account->written)))
		written = this_cpu_xchg(accounts->written, 0);

	if (source_is_writable()) {
		written |= account->lost ? CPUCLK_BOTH : 0;
		found = book(account, &account->ledger, reading, hint, written);
	} else {
		book(account, &account->ledger, reading, hint, account->lost ? CPUCLK_BOTH : 0);
		if (cpuclk_choice.msr_beside && read_source(&cpuclk_source_msr, &beside, NULL))
			found = book(account, account->beside, &beside, hint, written);
	}
	if (unlikely(found & ~written) && !account->excused)
		cpuclk_account_blame(found & ~written, NULL);
	return true;
}

static void judge_window(struct account *account, const struct cpuclk_hint *hint, unsigned int how)
{
	struct cpuclk_window *window = &account->window;

	if (unlikely(!account->started || account->away || (how & CPUCLK_FORGET_CLOCK))) {
		cpuclk_window_restart(window, &account->ledger, hint->time_ns);
		window->busy = true;
		if (how & CPUCLK_FORGET_CLOCK)
			window->ratio = 0;
	} else if (how & CPUCLK_CLOSE_WINDOW) {
		cpuclk_window_close(window, &account->ledger, hint);
		if (how & (CPUCLK_SLEPT | CPUCLK_WOKE))
			window->busy = how & CPUCLK_WOKE;
	} else if (how & CPUCLK_PUBLISH) {
		cpuclk_window_glance(window, &account->ledger, hint,
				     READ_ONCE(cpuclk_params.interval_ms));
	}
}

static void publish(const struct account *account)
{
	const struct cpuclk_sample sample = {
		.time_ns = account->time_ns,
		.tsc = account->tsc,
		.total = account->ledger.total,
		.estimated = account->ledger.estimated,
	};

	cpuclk_snapshot_publish(&sample, account->window.ratio,
				account->window.busy ? CPUCLK_RUNNING : CPUCLK_IDLE);
}

bool cpuclk_account_sample(unsigned int how)
{
	struct account *account = enter();
	struct cpuclk_reading reading;
	struct cpuclk_pair estimated;
	struct cpuclk_hint hint;

	lockdep_assert_irqs_disabled();
	if (unlikely(!account))
		return false;

	estimated = account->ledger.estimated;
	if (likely(update(account, &reading, &hint))) {
		account->tsc += cpuclk_tsc_gain(reading.tsc - account->raw_tsc,
						hint.time_ns - account->time_ns, cpuclk_tsc_khz(),
						account->away);
		account->raw_tsc = reading.tsc;
		account->time_ns = hint.time_ns;
		judge_window(account, &hint, how);
		account->started = true;
		account->away = false;
		account->lost = false;
		if (how & CPUCLK_PUBLISH)
			publish(account);
	} else {
		cpuclk_snapshot_set_state(CPUCLK_UNSUPPORTED);
	}
	leave(account);

	return estimated.aperf != account->ledger.estimated.aperf ||
	       estimated.mperf != account->ledger.estimated.mperf;
}

/* Goes on from a ledger's last reading without the kernel's view, if nothing speaks against it. */
static __always_inline bool advance(const struct account *account, struct cpuclk_ledger *ledger,
				    const struct cpuclk_source *source, bool trusting)
{
	struct cpuclk_reading reading;

	return !account->away && !account->lost && !READ_ONCE(account->written) &&
	       read_source(source, &reading, NULL) &&
	       cpuclk_ledger_advance(ledger, &reading, trusting);
}

bool cpuclk_account_advance(void)
{
	struct account *account = enter();
	bool advanced;

	if (unlikely(!account))
		return true;
	advanced = advance(account, &account->ledger, cpuclk_choice.source, false);
	leave(account);
	return advanced;
}

const struct cpuclk_ledger *cpuclk_account_ledger(void)
{
	return &this_cpu_ptr(accounts)->ledger;
}

void cpuclk_account_open(void)
{
	struct account *account = this_cpu_ptr(accounts);

	account->away = true;
	account->excused = false;
	barrier();
	account->open = cpuclk_choice.source;
	if (account->open)
		cpuclk_account_sample(CPUCLK_PUBLISH);
	else
		cpuclk_snapshot_set_state(CPUCLK_UNSUPPORTED);
}

void cpuclk_account_close(void)
{
	cpuclk_account_sample(CPUCLK_PUBLISH | CPUCLK_CLOSE_WINDOW);
	this_cpu_write(accounts->open, false);
	cpuclk_snapshot_set_state(CPUCLK_OFFLINE);
}

void cpuclk_account_excuse(bool excused)
{
	this_cpu_write(accounts->excused, excused);
}

void cpuclk_account_before_write(void)
{
	struct account *account = enter();

	if (!account)
		return;
	/* Trusting, since a sample has just been taken, or else cannot be. */
	account->noticed = (!cpuclk_choice.msr_beside ||
			    advance(account, account->beside, &cpuclk_source_msr, true)) &&
			   advance(account, &account->ledger, cpuclk_choice.source, true);
	leave(account);
}

static void bridge(struct cpuclk_ledger *ledger, const struct cpuclk_source *source,
		   unsigned int written)
{
	struct cpuclk_reading reading;

	if (read_source(source, &reading, NULL))
		cpuclk_ledger_bridge(ledger, &reading, written);
}

void cpuclk_account_after_write(unsigned int counters)
{
	struct account *account = enter();

	if (!account || !account->noticed) {
		this_cpu_or(accounts->written, counters);
	} else {
		/* Another source should feel nothing of the write; no manual promises that. */
		bridge(&account->ledger, cpuclk_choice.source, source_is_writable() ? counters : 0);
		if (cpuclk_choice.msr_beside)
			bridge(account->beside, &cpuclk_source_msr, counters);
	}
	if (account) {
		account->noticed = false;
		leave(account);
	}
}
