/* An open database, for this folder alone. */
#ifndef TALLYROD_DB_PARTS_H
#define TALLYROD_DB_PARTS_H

#include "db/readers.h"
#include "db/writer.h"

struct db {
    struct arena arena;
    struct db_place place;
    struct db_connection *write_connection;
    struct db_writer *writer;
    struct db_readers *readers;
};

struct db_transaction {
    struct db *db;
    struct db_connection *connection;
    struct db_turn *turn; /* NULL for a reader */
};

#endif
