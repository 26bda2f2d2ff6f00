/* The SQL store: SQLite in WAL mode with synchronous=FULL, or PostgreSQL. An open database may be used by several
 * threads at once, and opened by several processes.
 *
 * Statements are string literals with parameters $1, $2…, and keep to SQL that both understand, with SQLite's `instr`.
 * After one has failed, its transaction must be ended with that failure.
 * Each value must be used, in any order and as often as needed. No result may be a floating-point number.
 * A broken unique key is ERR_CONFLICT, with the code DUPLICATE_KEY; any other broken constraint is ERR_SYSTEM. A full
 * disk or a damaged file is ERR_SYSTEM, and names the file. */
#ifndef TALLYROD_DB_DB_H
#define TALLYROD_DB_DB_H

#include "base/bytes.h"

enum {
    DB_BUSY_MS_MAX = 10000,      /* how long a writer waits for one in another process */
    DB_GROUP_WRITERS_MAX = 64,   /* how many share one commit */
    DB_POSTGRES_READERS_MAX = 4, /* connections to one store; more readers wait */
};

/* With ERR_SYSTEM. A write that fails so may yet have been committed. The next transaction connects again. */
#define DB_UNREACHABLE "DATABASE_UNREACHABLE"
/* A file that was moved to PostgreSQL is renamed with the first, and a store that is there leaves an empty file with
 * the second. */
#define DB_MOVED_SUFFIX ".moved"
#define DB_SHARED_SUFFIX ".shared"

struct db;
struct db_transaction;

/* Migration i takes the database from version i to i + 1, and may hold several statements.
 * Once one has been released it never changes: add another. */
struct db_schema {
    const char *name;
    const char *const *migrations;
    size_t migration_count;
};

/* Creates the file (0600) if need be, and migrates it. One of another schema, or a newer version, is refused. */
MUST_USE enum status db_open(const char *path, const struct db_schema *schema, struct db **out, struct error *error);
void db_close(struct db *db); /* NULL is allowed */

/* Where the stores of a node or a gate are: in files under the folder, or with a URL in PostgreSQL. */
struct db_home {
    const char *folder;
    const char *url;
};

MUST_USE enum status db_check_url(const char *url, bool *out_has_password, struct error *error);
/* Refuses a home in which the store would start empty although it exists elsewhere, and so forget who has paid. */
MUST_USE enum status db_check_home(struct arena *arena, struct db_home home, const char *name, struct error *error);
/* As db_open, after that check. `name` is the file's path within the folder, and names the store in PostgreSQL too. The
 * folder that the file would be in is made in either case. The arena closes it. */
MUST_USE enum status db_open_in(struct arena *arena, struct db_home home, const char *name,
                                const struct db_schema *schema, struct db **out, struct error *error);
/* That it can be read just now. */
MUST_USE enum status db_check(struct db *db, struct error *error);
/* Leaves db_close to the arena. */
void db_close_with(struct arena *arena, struct db *db);
/* For a process that must stay small: the writer's cache is cut from 32 MiB to 1. Call it before any thread starts. */
MUST_USE enum status db_save_memory(struct db *db, struct error *error);

enum db_type { DB_NULL, DB_INTEGER, DB_TEXT, DB_BYTES };

/* In a result, the members of the other types are 0, "" and empty. */
struct db_value {
    enum db_type type;
    int64_t integer;
    const char *text;
    struct bytes bytes;
};

struct db_value db_null(void);
struct db_value db_integer(int64_t value);
struct db_value db_text(const char *text); /* NULL gives SQL's NULL */
struct db_value db_bytes(struct bytes bytes);
/* Copies a result that must be exactly `length` bytes, such as a hash. Anything else means a damaged database. */
MUST_USE enum status db_read_exact(struct db_value value, uint8_t *out, size_t length, struct error *error);

struct db_statement {
    const char *sql;
    const struct db_value *parameters;
    size_t parameter_count;
};

#define SQL(text, ...)                                                                                                 \
    ((struct db_statement){(text), (const struct db_value[]){__VA_ARGS__},                                             \
                           COUNT_OF(((const struct db_value[]){__VA_ARGS__}))})
#define SQL_PLAIN(text) ((struct db_statement){.sql = (text)})

/* Copied to the arena: rows.at[row][column]. */
struct db_rows {
    struct db_value **at;
    size_t count;
};

enum db_access { DB_READ, DB_WRITE };

/* Readers see one committed snapshot and wait for no writer. Writers take turns, so do nothing slow in a turn.
 * A thread has at most one transaction open. */
MUST_USE enum status db_begin(struct db *db, enum db_access access, struct db_transaction **out, struct error *error);
/* Commits if `status` is OK, and otherwise undoes the transaction and returns `status` with `error` untouched.
 * Writers that were queued together share one commit. What was written, and what a writer read, is on disk when this
 * returns OK. */
MUST_USE enum status db_end(struct db_transaction *transaction, enum status status, struct error *error);

/* A writer's whole transaction, as db_begin, `work` and db_end. It may run on the thread of the writer before it, which
 * saves waking one thread for each, so use it on a hot path. */
struct db_work {
    enum status (*run)(void *context, struct db_transaction *transaction, struct error *error);
    void *context;
};

MUST_USE enum status db_perform(struct db *db, struct db_work work, struct error *error);

MUST_USE enum status db_run(struct db_transaction *transaction, struct db_statement statement, struct error *error);
MUST_USE enum status db_query(struct db_transaction *transaction, struct arena *arena, struct db_statement statement,
                              struct db_rows *out, struct error *error);

/* One statement in a transaction of its own. */
MUST_USE enum status db_write(struct db *db, struct db_statement statement, struct error *error);
MUST_USE enum status db_read(struct db *db, struct arena *arena, struct db_statement statement, struct db_rows *out,
                             struct error *error);

#endif
