-- SPDX-License-Identifier: GPL-2.0-only
-- Format 1 of the recorder's file. docs/recorder.md describes it. A released format never changes.
CREATE TABLE runs (
	id INTEGER PRIMARY KEY,
	start_ms INTEGER NOT NULL, end_ms INTEGER NOT NULL, recorded_ms INTEGER NOT NULL,
	began TEXT NOT NULL, boot_id TEXT, processor TEXT, command TEXT
);
CREATE TABLE samples (
	id INTEGER PRIMARY KEY, level INTEGER NOT NULL,
	start_ms INTEGER NOT NULL, end_ms INTEGER NOT NULL, recorded_ms INTEGER NOT NULL,
	cpu_count INTEGER NOT NULL, method TEXT,
	mhz TEXT, busy TEXT, lost TEXT, lost_time TEXT, limits TEXT, workloads TEXT NOT NULL
);
CREATE INDEX samples_by_time ON samples (level, end_ms, start_ms);
CREATE INDEX samples_by_age ON samples (level, recorded_ms);
CREATE TABLE episodes (
	id INTEGER PRIMARY KEY,
	start_ms INTEGER NOT NULL, end_ms INTEGER NOT NULL, recorded_ms INTEGER NOT NULL,
	cpus TEXT NOT NULL, cpu_seconds REAL NOT NULL, parts INTEGER NOT NULL,
	min_mhz REAL, mean_mhz REAL, expected_mhz REAL, lost_percent REAL,
	reasons TEXT NOT NULL, evidence TEXT, advice TEXT, workloads TEXT NOT NULL
);
CREATE INDEX episodes_by_time ON episodes (end_ms, start_ms);
CREATE INDEX episodes_by_age ON episodes (recorded_ms);
CREATE TABLE pruning (merged_id INTEGER NOT NULL, dropped_episodes INTEGER NOT NULL, dropped_until_ms INTEGER);
INSERT INTO pruning VALUES (0, 0, NULL);
CREATE VIEW cpu_samples AS
SELECT level, datetime(start_ms / 1000, 'unixepoch', 'localtime') AS start, start_ms, end_ms, method, each.key AS cpu,
	json_extract(mhz, each.fullkey) AS mhz, each.value AS busy, json_extract(lost, each.fullkey) AS lost,
	json_extract(lost_time, each.fullkey) AS lost_time, json_extract(limits, each.fullkey) AS limits
FROM samples, json_each(samples.busy) AS each;
