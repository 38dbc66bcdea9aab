// SPDX-License-Identifier: GPL-2.0-only
/*
 * Each reader has latches of its own, which are charged to its memory cgroup. So no
 * reader can take another's place, and there are no more than were made in one lifetime.
 */
#include <linux/cred.h>
#include <linux/hashtable.h>
#include <linux/jhash.h>
#include <linux/jiffies.h>
#include <linux/sched/signal.h>
#include <linux/slab.h>
#include <linux/spinlock.h>

#include "latch.h"

/* Twice the 20 ms that are promised, for the start of a program on a busy machine. */
#define LIFETIME_MS	40
/* Each new latch frees up to this many expired ones. */
#define MAX_FREED	8

struct owner {
	const struct pid *session;	/* only compared */
	kuid_t user;
	u16 cpu;
	u16 privileged;
};

struct latch {
	struct hlist_node node;
	struct list_head by_age;
	struct owner owner;
	unsigned long expires;
	unsigned int counter;
	u64 value;
};

/* A spinlock, so that a reader who is throttled or preempted holds up no other. */
static DEFINE_SPINLOCK(lock);
static DEFINE_HASHTABLE(latches, 10);
static LIST_HEAD(oldest_first);

static struct owner current_owner(unsigned int cpu, bool privileged)
{
	struct owner owner = { .user = current_uid(), .cpu = cpu, .privileged = privileged };

	rcu_read_lock();
	owner.session = task_session(current);
	rcu_read_unlock();
	return owner;
}

static u32 hash_of(const struct owner *owner)
{
	return jhash(owner, sizeof(*owner), 0);
}

static struct latch *find(const struct owner *owner)
{
	struct latch *latch;

	hash_for_each_possible(latches, latch, node, hash_of(owner))
		if (!memcmp(&latch->owner, owner, sizeof(*owner)))
			return latch;
	return NULL;
}

static void drop(struct latch *latch)
{
	hash_del(&latch->node);
	list_del(&latch->by_age);
	kfree(latch);
}

static bool has_expired(const struct latch *latch)
{
	return time_after(jiffies, latch->expires);
}

bool cpuclk_latch_take(unsigned int cpu, bool privileged, unsigned int counter, u64 *value)
{
	struct owner owner = current_owner(cpu, privileged);
	struct latch *latch;
	bool found;

	spin_lock(&lock);
	latch = find(&owner);
	found = latch && latch->counter == counter && !has_expired(latch);
	if (found) {
		*value = latch->value;
		drop(latch);
	}
	spin_unlock(&lock);
	return found;
}

static void insert(struct latch *latch)
{
	struct latch *old = find(&latch->owner);
	unsigned int freed;

	if (old)
		drop(old);
	for (freed = 0; freed < MAX_FREED; freed++) {
		old = list_first_entry_or_null(&oldest_first, struct latch, by_age);
		if (!old || !has_expired(old))
			break;
		drop(old);
	}
	latch->expires = jiffies + msecs_to_jiffies(LIFETIME_MS);
	hash_add(latches, &latch->node, hash_of(&latch->owner));
	list_add_tail(&latch->by_age, &oldest_first);
}

int cpuclk_latch_read(const struct cpuclk_view *view, unsigned int cpu, bool privileged,
		      unsigned int counter, u64 *value)
{
	struct latch *latch = kmalloc(sizeof(*latch), GFP_KERNEL_ACCOUNT);
	struct cpuclk_row row;

	if (!latch)
		return -ENOMEM;
	latch->owner = current_owner(cpu, privileged);
	latch->counter = CPUCLK_BOTH & ~counter;
	/* The sample is copied under the lock, so that no latch is older than a value given. */
	spin_lock(&lock);
	cpuclk_view_row(view, cpu, &row);
	*value = counter == CPUCLK_APERF ? row.sample.total.aperf : row.sample.total.mperf;
	latch->value = counter == CPUCLK_APERF ? row.sample.total.mperf : row.sample.total.aperf;
	if (row.has_counts)
		insert(latch);
	spin_unlock(&lock);
	if (row.has_counts)
		return 0;
	kfree(latch);
	return -ENODATA;
}

void cpuclk_latch_exit(void)
{
	struct latch *latch, *next;

	list_for_each_entry_safe(latch, next, &oldest_first, by_age)
		drop(latch);
}
