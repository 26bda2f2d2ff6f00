/* Whole stores: listing, checking, moving and backing them up. */
#ifndef TALLYROD_DB_COPY_H
#define TALLYROD_DB_COPY_H

#include "db/db.h"

/* The names of the stores in a PostgreSQL, NULL-terminated. */
MUST_USE enum status db_list_shared(struct arena *arena, const char *url, const char ***out, struct error *error);

/* Checks that this program could open it, and that a file is whole. Nothing is changed. */
MUST_USE enum status db_examine(struct arena *arena, struct db_home home, const char *name,
                                const struct db_schema *schema, struct error *error);

/* ERR_CONFLICT if another process has the file open. */
MUST_USE enum status db_check_unused(const char *path, struct error *error);
/* From its file, which nothing may have open, to the home's PostgreSQL, which must have no rows of that store. The
 * file is then renamed. A move that was cut short can be repeated. */
MUST_USE enum status db_move(struct arena *arena, struct db_home home, const char *name, const struct db_schema *schema,
                             int64_t *out_rows, struct error *error);

/* One moment of a store, which may be in use, as a new SQLite file. */
MUST_USE enum status db_back_up(struct arena *arena, struct db_home home, const char *name,
                                const struct db_schema *schema, const char *path, struct error *error);
/* A backup is marked in the file itself, so that it is known for one however it comes back. This gives when it was
 * taken, or 0 for a database that is none, and removes the mark. */
MUST_USE enum status db_take_backup_mark(struct db_transaction *transaction, struct arena *arena, int64_t *out_taken_s,
                                         struct error *error);

#endif
