/* SPDX-License-Identifier: GPL-2.0-only */
/* The tracepoints; docs/ABI/tracefs-cpuclk describes them. Each fires on its own CPU. */
#undef TRACE_SYSTEM
#define TRACE_SYSTEM cpuclk

#if !defined(CPUCLK_TRACE_H) || defined(TRACE_HEADER_MULTI_READ)
#define CPUCLK_TRACE_H

#include <linux/tracepoint.h>

#include "rules/dip.h"
#include "rules/limits.h"
#include "rules/row.h"
#include "resets.h"

/* Plain numbers, in the order of enum cpuclk_limit: perf and trace-cmd parse this text. */
#define LIMITS_TEXT								\
	(__entry->limits ?							\
	 __print_flags(__entry->limits, ",", { 1, "thermal" }, { 2, "prochot" },	\
		       { 4, "power" }, { 8, "current" }, { 16, "modulation" },	\
		       { 32, "capped" }, { 128, "-" }) : "none")

TRACE_EVENT(sample,
	    TP_PROTO(const struct cpuclk_sample *sample, u64 freq_khz, u8 limits),
	    TP_ARGS(sample, freq_khz, limits),
	    TP_STRUCT__entry(__field(u64, time_ns)
			     __field(u64, tsc)
			     __field(u64, aperf)
			     __field(u64, mperf)
			     __field(u64, aperf_estimated)
			     __field(u64, mperf_estimated)
			     __field(u32, freq_khz)
			     __field(u32, cpu_id)
			     __field(u8, limits)),
	    TP_fast_assign(__entry->time_ns = sample->time_ns;
			   __entry->tsc = sample->tsc;
			   __entry->aperf = sample->total.aperf;
			   __entry->mperf = sample->total.mperf;
			   __entry->aperf_estimated = sample->estimated.aperf;
			   __entry->mperf_estimated = sample->estimated.mperf;
			   __entry->freq_khz = freq_khz;
			   __entry->cpu_id = raw_smp_processor_id();
			   __entry->limits = limits;),
	    TP_printk("cpu_id=%u time_ns=%llu tsc=%llu aperf=%llu mperf=%llu freq_khz=%u aperf_estimated=%llu mperf_estimated=%llu limits=%s",
		      __entry->cpu_id, __entry->time_ns, __entry->tsc, __entry->aperf,
		      __entry->mperf, __entry->freq_khz, __entry->aperf_estimated,
		      __entry->mperf_estimated, LIMITS_TEXT));

/* @writer is NULL for a reset that was found afterwards. */
TRACE_EVENT(reset,
	    TP_PROTO(unsigned int counters, const struct cpuclk_writer *writer),
	    TP_ARGS(counters, writer),
	    TP_STRUCT__entry(__field(u32, cpu_id)
			     __field(pid_t, writer_pid)
			     __field(u8, counters)
			     __field(bool, seen)
			     __array(char, who, 64)),
	    TP_fast_assign(__entry->cpu_id = raw_smp_processor_id();
			   __entry->writer_pid = writer ? writer->pid : 0;
			   __entry->counters = counters;
			   __entry->seen = writer;
			   strscpy_pad(__entry->who,
				       writer && *writer->name ? writer->name : "unknown", 64);),
	    TP_printk("cpu_id=%u counter=%s kind=%s writer_pid=%d who=%s", __entry->cpu_id,
		      __print_symbolic(__entry->counters, { 1, "aperf" }, { 2, "mperf" },
				       { 3, "both" }),
		      __entry->seen ? "write" : "detected", __entry->writer_pid, __entry->who));

TRACE_EVENT(dip,
	    TP_PROTO(const struct cpuclk_dip *dip, bool ended),
	    TP_ARGS(dip, ended),
	    TP_STRUCT__entry(__field(u64, seq)
			     __field(u64, start_ns)
			     __field(u64, duration_ns)
			     __field(u32, min_khz)
			     __field(u32, mean_khz)
			     __field(u32, cpu_id)
			     __field(u8, limits)
			     __field(bool, ended)),
	    TP_fast_assign(__entry->seq = dip->seq;
			   __entry->start_ns = dip->start_ns;
			   __entry->duration_ns = dip->duration_ns;
			   __entry->min_khz = dip->min_khz;
			   __entry->mean_khz = dip->mean_khz;
			   __entry->cpu_id = raw_smp_processor_id();
			   __entry->limits = dip->limits;
			   __entry->ended = ended;),
	    TP_printk("seq=%llu cpu_id=%u start_ns=%llu duration_ns=%llu min_khz=%u mean_khz=%u limits=%s ended=%d",
		      __entry->seq, __entry->cpu_id, __entry->start_ns, __entry->duration_ns,
		      __entry->min_khz, __entry->mean_khz, LIMITS_TEXT, __entry->ended));

#endif

#undef TRACE_INCLUDE_PATH
#define TRACE_INCLUDE_PATH records
#undef TRACE_INCLUDE_FILE
#define TRACE_INCLUDE_FILE trace
#include <trace/define_trace.h>
