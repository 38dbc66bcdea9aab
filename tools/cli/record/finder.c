// SPDX-License-Identifier: GPL-2.0-only
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <unistd.h>

#include "common/cli.h"
#include "common/text.h"
#include "common/when.h"
#include "finder.h"
#include "history.h"
#include "lib/module/module_files.h"
#include "lib/module/wall_clock.h"
#include "lib/system/descendants.h"
#include "lib/system/file.h"

/* An episode takes so many slow watches. With the module, lost time needs only to last as long as the second. */
#define MIN_WATCHES	3
#define MIN_NS		(300 * NS_PER_MS)
/* CPUs that slow down within this time share an episode, and so do any that are slow in the same way at once. */
#define TOGETHER_NS	NS_PER_S
#define ALIKE		0.1
/* A dip may go on after so long, with two lulls between. */
#define LATE_NS		(500 * NS_PER_MS)
#define MAX_OPEN	64
#define MAX_QUOTAS	16
/* For a reason that has no size. */
#define TOKEN_S		1e-6

/* A slow time of one CPU, or of a cgroup. */
struct piece {
	uint64_t from_ns, to_ns;
	struct slowness slowness;
};

struct open_episode {
	struct episode episode;
	/* Its workloads have been added up to @counted_ns. Those of a quota come with each piece. */
	uint64_t from_ns, to_ns, counted_ns;
	bool is_quota, has_grown;
};

/* Slow watches in a row. @piece has those that are in no episode yet. */
struct streak {
	int watches;
	struct piece piece;
	struct open_episode *open;
};

static struct watched {
	struct streak streak;
	int slow_watches;
	/* The part of its latest dip that has been taken. */
	struct dip dip;
} *cpus;
static struct slow_span spans[MAX_CPUS];
static int cpu_count;

static struct quota {
	char *name;
	struct streak streak;
	double used_s;
	bool was_seen;
} quotas[MAX_QUOTAS];

static struct open_episode *opened[MAX_OPEN];
static int open_count;
static int64_t last_id;
static uint64_t first_ns, watch_from_ns, watch_to_ns, interval_ns, module_inode;
static const struct scene *scene;
static bool has_unread_dips;

static void close_episode(int i)
{
	struct open_episode *open = opened[i];

	if (!open->is_quota)
		victims_add(&open->episode, spans, open->counted_ns, open->to_ns, true);
	episode_write(&open->episode);
	for (int cpu = 0; cpu < cpu_count; cpu++)
		cpus[cpu].streak.open = cpus[cpu].streak.open == open ? NULL : cpus[cpu].streak.open;
	for (struct quota *quota = quotas; quota < quotas + MAX_QUOTAS; quota++)
		quota->streak.open = quota->streak.open == open ? NULL : quota->streak.open;
	workloads_clear(&open->episode.workloads);
	free(open);
	opened[i] = opened[--open_count];
}

/* Where too many are open, the one that has been still for the longest makes room. */
static struct open_episode *open_episode(uint64_t from_ns, bool is_quota)
{
	struct open_episode *open = resize_array(NULL, 1, sizeof(*open));
	static struct wall_clock wall_clock;
	int stillest = 0;

	for (int i = 0; i < open_count; i++)
		stillest = opened[i]->to_ns < opened[stillest]->to_ns ? i : stillest;
	if (open_count == MAX_OPEN)
		close_episode(stillest);
	wall_clock_read(&wall_clock);
	*open = (struct open_episode){
		.episode = { .id = ++last_id, .start_ms = wall_clock_at(&wall_clock, from_ns) / NS_PER_MS, .parts = 1 },
		.from_ns = from_ns, .to_ns = from_ns, .counted_ns = from_ns, .is_quota = is_quota,
	};
	return opened[open_count++] = open;
}

static void extend(struct open_episode *open, struct piece *piece)
{
	if (piece->from_ns < open->from_ns) {
		open->episode.start_ms -= (open->from_ns - piece->from_ns) / NS_PER_MS;
		open->counted_ns = open->counted_ns == open->from_ns ? piece->from_ns : open->counted_ns;
		open->from_ns = piece->from_ns;
	}
	open->to_ns = MAX(open->to_ns, piece->to_ns);
	open->episode.end_ms = open->episode.start_ms + (open->to_ns - open->from_ns) / NS_PER_MS;
	open->episode.recorded_ms = history_recorded_ms();
	open->has_grown = true;
	slowness_add(&open->episode.slowness, &piece->slowness);
	piece->slowness = (struct slowness){};
	piece->from_ns = 0;
}

static bool belongs_to(const struct open_episode *open, const struct piece *piece)
{
	const struct slowness *own = &piece->slowness, *other = &open->episode.slowness;
	enum reason own_reasons[REASONS], other_reasons[REASONS];

	if (open->is_quota || piece->from_ns > open->to_ns || piece->to_ns < open->from_ns)
		return false;
	slowness_reasons(own, own_reasons);
	slowness_reasons(other, other_reasons);
	if (piece->from_ns < open->from_ns + TOGETHER_NS && open->from_ns < piece->from_ns + TOGETHER_NS)
		return *own_reasons == *other_reasons || *own_reasons == REASON_UNKNOWN || *other_reasons == REASON_UNKNOWN;
	return *own_reasons == *other_reasons && fabs(mean_of(own->lost) - mean_of(other->lost)) < ALIKE;
}

static void add_piece(int cpu, struct piece *piece)
{
	struct open_episode **own = &cpus[cpu].streak.open;
	bool goes_on = *own && piece->from_ns <= spans[cpu].to_ns + MIN(interval_ns, MIN_NS) / 2;

	if (!goes_on) {
		*own = NULL;
		for (int i = 0; i < open_count && !*own; i++)
			*own = belongs_to(opened[i], piece) ? opened[i] : NULL;
		*own = *own ?: open_episode(piece->from_ns, false);
		spans[cpu].from_ns = piece->from_ns;
	}
	spans[cpu].to_ns = piece->to_ns;
	(*own)->episode.cpus.has[cpu] = true;
	extend(*own, piece);
}

static void add_reason(struct slowness *slowness, enum reason reason, double loss, const struct finding *finding)
{
	/* The words of any known cause go before those of none. */
	double share = reason == REASON_UNKNOWN ? TOKEN_S / 2 : fmax(loss, TOKEN_S);

	slowness->reasons[reason] += fmax(loss * slowness->cpu_seconds, TOKEN_S);
	if (share <= slowness->evidence_share)
		return;
	slowness->evidence_share = share;
	snprintf(slowness->evidence, sizeof(slowness->evidence), "%s", finding->seen);
	snprintf(slowness->advice, sizeof(slowness->advice), "%s",
		 reason == REASON_UNKNOWN && !scene->privileged && scene->kind != MACHINE_GUEST ?
		 "record as root, who can read the processor's own reasons" : advice_for(scene, reason, finding));
}

/* A setting is a cause only if it was read in this watch. */
static void add_findings(struct slowness *slowness, const struct account *account)
{
	for (enum reason reason = 0; account->pace == PACE_SLOW && reason < REASONS; reason++) {
		bool is_setting = reason >= REASON_TURBO_OFF && reason <= REASON_GOVERNOR;

		if (account->findings[reason].seen && (account->cpu->is_due || !is_setting))
			add_reason(slowness, reason, account->findings[reason].loss, &account->findings[reason]);
	}
}

static struct slowness slowness_of(double seconds, double khz, double expected_khz, double loss, double busy)
{
	struct slowness slowness = { .cpu_seconds = seconds, .min_mhz = khz / 1e3 };

	mean_add(&slowness.mhz, khz / 1e3 ?: NAN, seconds);
	mean_add(&slowness.expected_mhz, expected_khz / 1e3 ?: NAN, seconds);
	mean_add(&slowness.lost, loss, seconds);
	mean_add(&slowness.busy, busy, seconds);
	return slowness;
}

/* Takes what the dip has gained since it was last seen. Its mean is of the whole, and so corrects the earlier parts. */
static void add_dip(const struct dip *dip, const struct account *account)
{
	struct dip *taken = &cpus[dip->cpu].dip;
	uint64_t end_ns = dip->start_ns + dip->duration_ns, before_ns = dip->seq == taken->seq ? taken->duration_ns : 0;
	struct piece piece = { MAX(dip->start_ns + before_ns, first_ns), end_ns, {} };
	double khz, expected_khz = account->expected_khz > dip->mean_khz ? account->expected_khz : 0;

	if (dip->seq < taken->seq || end_ns <= piece.from_ns)
		return;
	khz = ((double)dip->mean_khz * dip->duration_ns - (double)taken->mean_khz * before_ns) / (dip->duration_ns - before_ns);
	piece.slowness = slowness_of((end_ns - piece.from_ns) / 1e9, khz, expected_khz, expected_khz ? 1 - khz / expected_khz : NAN,
				     CPUCLK_SATURATED_PERCENT / 100.0);
	piece.slowness.min_mhz = dip->min_khz / 1e3;
	add_findings(&piece.slowness, account);
	for (int limit = 0; limit <= LIMIT_CAPPED; limit++)
		if (dip->limits & 1 << limit)
			add_reason(&piece.slowness, limit == LIMIT_CAPPED ? REASON_CAPPED : limit, 0,
				   &(struct finding){ .seen = (char *)limit_texts[limit] });
	add_reason(&piece.slowness, REASON_UNKNOWN, 0, &(struct finding){ .seen = "no cause could be read" });
	*taken = *dip;
	add_piece(dip->cpu, &piece);
}

static void add_dips(const struct account *accounts)
{
	struct dip *dips = NULL;
	int count = dips_read(&dips, &(struct refusal){ 0 });

	for (int i = 0; i < count; i++)
		if (scene->by_number[dips[i].cpu])
			add_dip(&dips[i], &accounts[scene->by_number[dips[i].cpu] - scene->cpus]);
	free(dips);
}

/* Returns whether the streak has become an episode. */
static bool add_to_streak(struct streak *streak, uint64_t from_ns, const struct slowness *slowness, bool lost_time)
{
	struct piece *piece = &streak->piece;

	piece->from_ns = piece->from_ns ?: from_ns;
	piece->to_ns = watch_to_ns;
	slowness_add(&piece->slowness, slowness);
	if (module_inode && lost_time && piece->to_ns - piece->from_ns >= MIN_NS)
		streak->watches = MIN_WATCHES;
	streak->watches += streak->watches < MIN_WATCHES;
	return streak->watches == MIN_WATCHES;
}

/* A dip says more exactly when the clock was slow than a watch does. */
static void add_account(const struct account *account)
{
	const struct evidence *cpu = account->cpu;
	struct watched *own = &cpus[cpu->cpu];
	struct slowness slowness;

	own->slow_watches = account->pace == PACE_SLOW || cpu->has_dipped ? own->slow_watches + 1 : 0;
	if (account->pace != PACE_SLOW || cpu->has_dipped) {
		own->streak = (struct streak){ .open = own->streak.open };
		return;
	}
	slowness = slowness_of((watch_to_ns - watch_from_ns) / 1e9, cpu->khz, account->expected_khz, account->loss,
			       cpu->demand * (1 - cpu->steal));
	add_findings(&slowness, account);
	if (add_to_streak(&own->streak, MAX(watch_from_ns, spans[cpu->cpu].to_ns), &slowness, lost_time(account) >= SLOW_LOSS))
		add_piece(cpu->cpu, &own->streak.piece);
}

/* The command's own quota is in the accounts of its CPUs. */
static void add_quota(const char *name, struct usage gain)
{
	double loss = quota_share(gain, (watch_to_ns - victims_scanned_ns()) / 1e9);
	struct slowness slowness = slowness_of(gain.used + gain.throttled, 0, 0, loss, NAN);
	struct quota *quota = NULL;
	double cycles;
	char *seen;

	if (loss < SLOW_LOSS || scene->program)
		return;
	for (struct quota *other = quotas; other < quotas + MAX_QUOTAS; other++)
		if (other->name ? !strcmp(other->name, name) : !quota)
			quota = other;
	if (!quota)
		return;
	quota->name = quota->name ?: format_text("%s", name);
	quota->was_seen = true;
	quota->used_s += gain.used;
	seen = format_text("cgroup %.150s had used up its quota", printable(name));
	add_reason(&slowness, REASON_QUOTA, loss, &(struct finding){ .seen = seen });
	free(seen);
	if (!add_to_streak(&quota->streak, victims_scanned_ns(), &slowness, true))
		return;
	quota->streak.open = quota->streak.open ?: open_episode(quota->streak.piece.from_ns, true);
	extend(quota->streak.open, &quota->streak.piece);
	cycles = quota->used_s * victims_mhz() * 1e6;
	workloads_add(&quota->streak.open->episode.workloads, &(struct workload){ quota->name, quota->used_s, cycles, cycles, true });
	quota->used_s = 0;
}

static void end_quota_streaks(bool all)
{
	for (struct quota *quota = quotas; quota < quotas + MAX_QUOTAS; quota++) {
		if (all || !quota->was_seen) {
			free(quota->name);
			*quota = (struct quota){};
		}
		quota->was_seen = false;
	}
}

void finder_end(void)
{
	while (open_count)
		close_episode(0);
	end_quota_streaks(true);
	for (int cpu = 0; cpu < cpu_count; cpu++)
		cpus[cpu] = (struct watched){ .dip = cpus[cpu].dip };
}

/* Each load of the module counts its dips from 1 again. */
void finder_begin(uint64_t now_ns, uint64_t new_interval_ns, const char *command)
{
	struct task_stat own;

	task_stat_at(&own, "/proc/%d", getpid());
	last_id = last_id ?: store_do("SELECT max(merged_id, ifnull((SELECT max(id) FROM episodes), 0)) FROM pruning", "");
	first_ns = first_ns ?: now_ns - MIN(own.age_ns, now_ns);
	watch_to_ns = now_ns;
	interval_ns = new_interval_ns;
	if (module_inode != file_inode(SYS_DIR))
		cpu_count = 0;
	module_inode = file_inode(SYS_DIR);
	has_unread_dips = true;
	victims_begin(now_ns, command);
}

const struct workloads *finder_add(const struct scene *new_scene, const struct account *accounts, uint64_t now_ns, bool is_last)
{
	int needed = new_scene->cpus[new_scene->count - 1].cpu + 1;
	enum urgency urgency = is_last ? SCAN_NOW : SCAN_ROUTINE;
	const struct workloads *workloads;

	scene = new_scene;
	watch_from_ns = watch_to_ns;
	watch_to_ns = now_ns;
	for (cpus = resize_array(cpus, MAX(needed, cpu_count), sizeof(*cpus)); cpu_count < needed; cpu_count++)
		cpus[cpu_count] = (struct watched){};
	for (int i = 0; i < scene->count; i++) {
		int slow_watches = cpus[scene->cpus[i].cpu].slow_watches;

		has_unread_dips |= scene->cpus[i].has_dipped;
		add_account(&accounts[i]);
		if (cpus[scene->cpus[i].cpu].slow_watches ? slow_watches < MIN_WATCHES : slow_watches)
			urgency = MAX(urgency, SCAN_SOON);
	}
	if (has_unread_dips && module_inode)
		add_dips(accounts);
	has_unread_dips = false;
	victims_note(scene, accounts);
	workloads = victims_scan(scene, now_ns, urgency, add_quota);
	if (workloads)
		end_quota_streaks(false);
	for (int i = open_count; i--;) {
		struct open_episode *open = opened[i];

		if (!open->is_quota)
			open->counted_ns = victims_add(&open->episode, spans, open->counted_ns, open->to_ns, false);
		if (!open->has_grown && open->to_ns < victims_scanned_ns() && (open->is_quota || open->to_ns + LATE_NS < now_ns))
			close_episode(i);
		else
			open->has_grown = false;
	}
	return workloads;
}

void finder_withdraw(void)
{
	for (int i = 0; i < open_count; i++)
		store_do("DELETE FROM episodes WHERE id = ?", "i", opened[i]->episode.id);
}

/* The window that an episode has not yet outlasted goes into a copy, since it may be taken again in full. */
void finder_write(void)
{
	static struct episode copy;

	for (int i = 0; i < open_count; i++) {
		copy = opened[i]->episode;
		copy.workloads.count = 0;
		workloads_add_all(&copy.workloads, &opened[i]->episode.workloads);
		if (!opened[i]->is_quota)
			victims_add(&copy, spans, opened[i]->counted_ns, opened[i]->to_ns, true);
		episode_write(&copy);
		workloads_clear(&copy.workloads);
	}
}
