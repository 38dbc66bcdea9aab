// SPDX-License-Identifier: GPL-2.0-only
/*
 * The writer keeps a log beside the file, so that no reader holds it up. It copies the log into the
 * file at each commit, so that the file alone is whole, also after a crash.
 */
#include <endian.h>
#include <err.h>
#include <errno.h>
#include <fcntl.h>
#include <math.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/cli.h"
#include "common/text.h"
#include "embed.h"
#include "store.h"

#define FORMAT		1
#define APPLICATION_ID	0x63636c6b	/* "cclk" */
#define MAX_QUERIES	64
#define PAGE_BYTES	1024
#define LOGGED_PAGE_BYTES (PAGE_BYTES + 24)
#define BUSY_MS		3000

EMBED(store_schema, "schema.sql");

/* From SQLite's "Database File Format". The numbers are big-endian. */
struct header {
	char magic[16], unused[44];
	uint32_t user_version, vacuum, application_id;
};

static struct {
	sqlite3 *db;
	char *name, fault[160];
	bool writes;
	int fd, count;
	int64_t held_bytes;
	struct {
		const char *sql;
		sqlite3_stmt *query;
	} prepared[MAX_QUERIES];
} store;

static bool check(int result)
{
	int error = sqlite3_system_errno(store.db);

	if (result == SQLITE_OK || result == SQLITE_ROW || result == SQLITE_DONE)
		return true;
	if (!*store.fault)
		snprintf(store.fault, sizeof(store.fault), "%s",
			 printable((result == SQLITE_IOERR || result == SQLITE_CANTOPEN) && error ? strerror(error) : sqlite3_errmsg(store.db)));
	if (!store.writes)
		die("cannot read '%s': %s", store.name, store.fault);
	return false;
}

static void run_script(const char *sql)
{
	if (!*store.fault)
		check(sqlite3_exec(store.db, sql, NULL, NULL, NULL));
}

/* SQLite is not asked, since it would finish another program's journal. */
static void check_header(int fd, const struct stat *status)
{
	struct header header = {};

	if (!S_ISREG(status->st_mode) || pread(fd, &header, sizeof(header), 0) != sizeof(header) ||
	    memcmp(header.magic, "SQLite format 3", sizeof(header.magic)) || be32toh(header.application_id) != APPLICATION_ID)
		die("'%s' is not a recording of cpuclk; name another file", store.name);
	if (be32toh(header.user_version) != FORMAT)
		die("'%s' has format %u, and this cpuclk knows only format %d; use a newer cpuclk, or name another file",
		    store.name, be32toh(header.user_version), FORMAT);
}

/* As a URI, no name has a meaning of its own, as ":memory:" would. */
static int connect_to(const char *path, int flags, const char *options)
{
	char *full = realpath(path, NULL);
	sqlite3_str *uri = sqlite3_str_new(NULL);
	int result;

	sqlite3_str_appendall(uri, "file:");
	for (const char *byte = full ?: path; *byte; byte++)
		sqlite3_str_appendf(uri, "%%%02x", (unsigned char)*byte);
	sqlite3_str_appendall(uri, options);
	result = sqlite3_open_v2(sqlite3_str_value(uri), &store.db, flags | SQLITE_OPEN_URI | SQLITE_OPEN_NOMUTEX, NULL);
	sqlite3_free(sqlite3_str_finish(uri));
	free(full);
	sqlite3_busy_timeout(store.db, BUSY_MS);
	return result ?: sqlite3_exec(store.db, "PRAGMA trusted_schema = OFF; PRAGMA temp_store = MEMORY; SELECT 1 FROM sqlite_master",
				      NULL, NULL, NULL);
}

/* It will hold what only this user may read. Its owner may give it to a group, but not to everyone. */
static void make_private(int fd, const struct stat *status)
{
	mode_t mode = status->st_mode & (status->st_size ? 0770 : 0700);

	if (status->st_uid != geteuid())
		die("'%s' belongs to another user, who could read what is recorded; name another file", store.name);
	if (mode != (status->st_mode & 0777) && fchmod(fd, mode))
		warn("others may be able to read '%s'", store.name);
}

/* The descriptor stays open for its lock, which lies outside the bytes that SQLite locks. */
void store_open_to_write(const char *path)
{
	int fd = open(path, O_RDWR | O_CREAT | O_CLOEXEC | O_NONBLOCK | O_NOCTTY, 0600);
	struct flock lock = { .l_type = F_WRLCK, .l_len = 1 };
	struct stat status;

	store.name = text_for_terminal(path);
	store.writes = true;
	store.fd = fd;
	if (fd < 0)
		die("cannot write '%s': %s; name another file with -o", store.name, strerror(errno));
	if (fcntl(fd, F_OFD_SETLK, &lock) && errno == EAGAIN)
		die("another recorder is writing '%s'; stop that, or name another file with -o", store.name);
	fstat(fd, &status);
	if (status.st_size || !S_ISREG(status.st_mode))
		check_header(fd, &status);
	make_private(fd, &status);
	check(connect_to(path, SQLITE_OPEN_READWRITE, ""));
	/* A crash while the file was being made is undone by now. */
	if (!fstat(fd, &status) && !status.st_size) {
		char *script = format_text("PRAGMA page_size = %d; PRAGMA auto_vacuum = INCREMENTAL; BEGIN; PRAGMA application_id = %d; PRAGMA user_version = %d; %s COMMIT",
					   PAGE_BYTES, APPLICATION_ID, FORMAT, store_schema);

		run_script(script);
		free(script);
	}
	run_script("PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL; PRAGMA journal_size_limit = 1000000; PRAGMA secure_delete = OFF; BEGIN");
	if (*store.fault)
		die("cannot write '%s': %s", store.name, store.fault);
	sqlite3_busy_timeout(store.db, 0);
}

mode_t store_open_to_read(const char *path)
{
	int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY), result;
	struct stat status;

	store.name = text_for_terminal(path);
	if (fd < 0 || fstat(fd, &status))
		die("cannot read '%s': %s; %s", store.name, strerror(errno), errno == EACCES ? "use sudo" :
		    strcmp(path, STORE_PATH) ? "name a file of 'cpuclk record'" :
		    "name a file, or start recording with 'sudo systemctl enable --now cpuclk-recorder'");
	check_header(fd, &status);
	close(fd);
	result = connect_to(path, SQLITE_OPEN_READONLY, "");
	/* In a folder that cannot be written, there is no log, and so no writer. */
	if (result == SQLITE_CANTOPEN || result == SQLITE_READONLY) {
		sqlite3_close(store.db);
		result = connect_to(path, SQLITE_OPEN_READONLY, "?immutable=1");
	}
	check(result);
	run_script("BEGIN");
	return status.st_mode;
}

/* Without its log the file can also be read where nothing can be written. A reader may prevent that. */
void store_close(void)
{
	while (store.count)
		sqlite3_finalize(store.prepared[--store.count].query);
	sqlite3_exec(store.db, store.writes ? "ROLLBACK; PRAGMA journal_mode = DELETE" : "ROLLBACK", NULL, NULL, NULL);
	sqlite3_close(store.db);
	free(store.name);
	memset(&store, 0, sizeof(store));
}

static sqlite3_stmt *prepare(const char *sql)
{
	for (int i = 0; i < store.count; i++)
		if (store.prepared[i].sql == sql)
			return store.prepared[i].query;
	if (store.count == MAX_QUERIES)
		die("there are too many queries");
	store.prepared[store.count].sql = sql;
	return check(sqlite3_prepare_v2(store.db, sql, -1, &store.prepared[store.count].query, NULL)) ?
	       store.prepared[store.count++].query : NULL;
}

sqlite3_stmt *store_query(const char *sql, const char *types, ...)
{
	sqlite3_stmt *query = prepare(sql);
	va_list arguments;

	sqlite3_reset(query);
	va_start(arguments, types);
	for (int i = 1; *types; i++, types++) {
		if (*types == 'i')
			sqlite3_bind_int64(query, i, va_arg(arguments, int64_t));
		else if (*types == 'd')
			sqlite3_bind_double(query, i, va_arg(arguments, double));
		else
			sqlite3_bind_text(query, i, va_arg(arguments, char *), -1, *types == 'T' ? free : SQLITE_TRANSIENT);
	}
	va_end(arguments);
	return query;
}

bool store_next(sqlite3_stmt *query)
{
	int result = *store.fault ? SQLITE_DONE : sqlite3_step(query);

	if (result == SQLITE_ROW)
		return true;
	check(result);
	sqlite3_reset(query);
	return false;
}

int64_t store_number(sqlite3_stmt *query)
{
	int64_t number = 0;

	while (store_next(query))
		number = sqlite3_column_int64(query, 0);
	return number;
}

double column_number(sqlite3_stmt *query, int column)
{
	return sqlite3_column_type(query, column) == SQLITE_NULL ? NAN : sqlite3_column_double(query, column);
}

const char *column_text(sqlite3_stmt *query, int column)
{
	return (const char *)sqlite3_column_text(query, column);
}

const char *store_commit(int64_t max_bytes)
{
	static char fault[sizeof(store.fault)];
	struct stat status;
	int pages = 0, copied = 0;

	if (store.held_bytes && !fstat(store.fd, &status) && status.st_size + store.held_bytes > max_bytes)
		strcpy(store.fault, "a reader keeps its log from being emptied, and the size limit is reached");
	run_script("COMMIT");
	strcpy(fault, store.fault);
	*store.fault = '\0';
	if (!sqlite3_get_autocommit(store.db))
		sqlite3_exec(store.db, "ROLLBACK", NULL, NULL, NULL);
	sqlite3_wal_checkpoint_v2(store.db, NULL, SQLITE_CHECKPOINT_PASSIVE, &pages, &copied);
	store.held_bytes = copied < pages ? (int64_t)pages * LOGGED_PAGE_BYTES : 0;
	run_script("BEGIN");
	return *fault ? fault : NULL;
}
