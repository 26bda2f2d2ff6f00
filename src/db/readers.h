/* The pool of connections that read, for this folder alone. Any thread may use it. */
#ifndef TALLYROD_DB_READERS_H
#define TALLYROD_DB_READERS_H

#include "db/connection.h"

struct db_readers;

/* The place's texts must outlast it. */
struct db_readers *db_readers_open(struct db_place place);
void db_readers_close(struct db_readers *readers);

/* A connection that is in a transaction. */
MUST_USE enum status db_readers_begin(struct db_readers *readers, struct db_connection **out, struct error *error);
void db_readers_end(struct db_readers *readers, struct db_connection *connection);

#endif
