/* Group commit on the one connection that writes, for this folder alone.
 *
 * A commit costs a flush of the disk, which is far slower than the statements before it. So writers take turns, first
 * come first served, inside one SQL transaction, each under a savepoint of its own. One that ends its turn while
 * another is queued passes the turn on and sleeps. The one that finds nobody queued, or the group full, commits for
 * all of them. Nobody waits for company, so a lone writer is not slowed. A writer that has handed in its work need
 * not wake for its turn: the one before it does that work too. */
#ifndef TALLYROD_DB_WRITER_H
#define TALLYROD_DB_WRITER_H

#include "db/connection.h"

struct db_writer;
struct db_turn;

/* The caller keeps `connection`, and uses it only between db_turn_begin and db_turn_end. */
struct db_writer *db_writer_open(struct db_connection *connection);
void db_writer_close(struct db_writer *writer); /* NULL is allowed */

MUST_USE enum status db_turn_begin(struct db_writer *writer, struct db_turn **out, struct error *error);
/* Says that `cause` made the database undo the whole transaction, and with it the work of the group so far. */
void db_turn_lose_group(struct db_turn *turn, const struct error *cause);
/* As db_end. */
MUST_USE enum status db_turn_end(struct db_turn *turn, enum status status, struct error *error);

struct db_errand {
    /* `turn` is that of whichever thread runs it. */
    enum status (*run)(void *context, struct db_turn *turn, struct error *error);
    void *context;
};

/* As db_perform. */
MUST_USE enum status db_turn_perform(struct db_writer *writer, struct db_errand errand, struct error *error);

#endif
