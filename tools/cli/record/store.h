/* SPDX-License-Identifier: GPL-2.0-only */
/* The recorder's file, which is an SQLite database by schema.sql. A process has one open. */
#ifndef CPUCLK_STORE_H
#define CPUCLK_STORE_H

#include <sqlite3.h>
#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

#define STORE_FOLDER	"/var/lib/cpuclk"
#define STORE_PATH	STORE_FOLDER "/history.db"

/* Each ends the program where the file cannot be used, and then leaves it as it was. The second returns its mode. */
void store_open_to_write(const char *path);
mode_t store_open_to_read(const char *path);
void store_close(void);

/*
 * @sql is a constant. @types has a letter for each argument: i for int64_t, d for a double that may
 * be NAN, t for a string that may be NULL, and T for one that is then freed.
 *
 * An error ends a reader. For a writer it is kept until store_commit(), and all until then does nothing.
 */
sqlite3_stmt *store_query(const char *sql, const char *types, ...);
/* False after the last row. */
bool store_next(sqlite3_stmt *query);
/* Runs it to its end, and returns the first column of its last row, or 0. */
int64_t store_number(sqlite3_stmt *query);
#define store_do(...) store_number(store_query(__VA_ARGS__))

#define for_each_result(query, ...) for (sqlite3_stmt *query = store_query(__VA_ARGS__); store_next(query);)

/* NAN or NULL for NULL. */
double column_number(sqlite3_stmt *query, int column);
const char *column_text(sqlite3_stmt *query, int column);

/*
 * Makes all since the last call safe from a power cut. Returns NULL, or why it was lost instead:
 * as where a reader has made the log grow, until the file and that have @max_bytes.
 */
const char *store_commit(int64_t max_bytes);

#endif
