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

/*
 * A latch can be found by three keys, the nearest first. A shell's "read" comes twice from
 * one process, and two cats have one parent: so scripts that share a session do not part each
 * other's reads. The session serves where each read has a subshell of its own.
 */
enum { PROCESS, PARENT, SESSION, KEYS };

struct owner {
	pid_t session;
	pid_t process;		/* or 0 for any */
	kuid_t user;
	u16 cpu;
	u16 privileged;
};

struct latch {
	struct link {
		struct hlist_node node;
		struct owner key;
		unsigned int index;
	} links[KEYS];
	struct list_head by_age;
	unsigned long expires;
	unsigned int counter;	/* the one that has yet to be read */
	struct cpuclk_pair totals;
};

/* A spinlock, so that a reader who is throttled or preempted holds up no other. */
static DEFINE_SPINLOCK(lock);
static DEFINE_HASHTABLE(links, 10);
static LIST_HEAD(oldest_first);

static struct latch *new_latch(unsigned int cpu, bool privileged, unsigned int counter)
{
	struct latch *latch = kzalloc(sizeof(*latch), GFP_KERNEL_ACCOUNT);
	const pid_t ids[KEYS] = { task_tgid_nr(current), task_ppid_nr(current), 0 };
	const pid_t session = task_session_nr_ns(current, &init_pid_ns);
	unsigned int i;

	if (!latch)
		return NULL;
	for (i = 0; i < KEYS; i++)
		latch->links[i] = (struct link) {
			.key = { session, ids[i], current_uid(), cpu, privileged },
			.index = i,
		};
	latch->counter = CPUCLK_BOTH & ~counter;
	return latch;
}

static struct latch *latch_of(struct link *link)
{
	return container_of(link - link->index, struct latch, links[0]);
}

static u32 hash_of(const struct owner *key)
{
	return jhash(key, sizeof(*key), 0);
}

static struct link *find(const struct owner *key)
{
	struct link *link;

	hash_for_each_possible(links, link, node, hash_of(key))
		if (!memcmp(&link->key, key, sizeof(*key)))
			return link;
	return NULL;
}

/* Takes the links from @first up to @end out of the table, and frees a latch that has none left. */
static void unlink_keys(struct latch *latch, unsigned int first, unsigned int end)
{
	bool linked = false;
	unsigned int i;

	for (i = 0; i < KEYS; i++) {
		if (i >= first && i < end)
			hash_del(&latch->links[i].node);
		linked |= hash_hashed(&latch->links[i].node);
	}
	if (!linked) {
		list_del(&latch->by_age);
		kfree(latch);
	}
}

static bool has_expired(const struct latch *latch)
{
	return time_after(jiffies, latch->expires);
}

/* Takes over @latch, which from now on is found by its first @keys keys. */
static void insert(struct latch *latch, unsigned int keys)
{
	unsigned int i;

	for (i = 0; i < MAX_FREED && !list_empty(&oldest_first); i++) {
		struct latch *oldest = list_first_entry(&oldest_first, struct latch, by_age);

		if (!has_expired(oldest))
			break;
		unlink_keys(oldest, 0, KEYS);
	}
	latch->expires = jiffies + msecs_to_jiffies(LIFETIME_MS);
	list_add_tail(&latch->by_age, &oldest_first);
	for (i = 0; i < keys; i++) {
		struct link *link = &latch->links[i], *old = find(&link->key);

		hash_add(links, &link->node, hash_of(&link->key));
		if (old)
			unlink_keys(latch_of(old), old->index, old->index + 1);
	}
	unlink_keys(latch, keys, KEYS);
}

/*
 * Copies the totals into @latch from the one that its nearest key finds, if that awaits this
 * read. Returns that key's index, or -ENOENT. The read may be another script's first, so both
 * scripts keep their nearer keys.
 */
static int take_latched(struct latch *latch)
{
	int i;

	for (i = 0; i < KEYS; i++) {
		struct link *link = find(&latch->links[i].key);

		if (!link || has_expired(latch_of(link)))
			continue;
		if (latch_of(link)->counter == latch->counter)
			break;
		latch->totals = latch_of(link)->totals;
		unlink_keys(latch_of(link), link->index, KEYS);
		return i;
	}
	return -ENOENT;
}

/* Returns KEYS, or -ENODATA. Under the lock, so that no latch is older than a value given. */
static int take_sample(struct latch *latch, const struct cpuclk_view *view, unsigned int cpu)
{
	struct cpuclk_row row;

	cpuclk_view_row(view, cpu, &row);
	latch->totals = row.sample.total;
	return row.has_counts ? KEYS : -ENODATA;
}

int cpuclk_latch_read(const struct cpuclk_view *view, unsigned int cpu, bool privileged,
		      unsigned int counter, u64 *value)
{
	struct latch *latch = new_latch(cpu, privileged, counter);
	int keys;

	if (!latch)
		return -ENOMEM;
	spin_lock(&lock);
	keys = view ? take_sample(latch, view, cpu) : take_latched(latch);
	*value = counter == CPUCLK_APERF ? latch->totals.aperf : latch->totals.mperf;
	insert(latch, max(keys, 0));
	spin_unlock(&lock);
	return min(keys, 0);
}

void cpuclk_latch_exit(void)
{
	struct latch *latch, *next;

	list_for_each_entry_safe(latch, next, &oldest_first, by_age)
		unlink_keys(latch, 0, KEYS);
}
