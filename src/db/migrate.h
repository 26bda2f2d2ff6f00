/* Brings a database to its schema's last version, for this folder alone. The table schema_version has one row: the
 * schema's name, and how many of its migrations have been run. */
#ifndef TALLYROD_DB_MIGRATE_H
#define TALLYROD_DB_MIGRATE_H

#include "db/connection.h"

/* Runs all that are due or none. A database that is refused is not changed. */
MUST_USE enum status db_migrate(struct db_connection *connection, const struct db_schema *schema, struct error *error);
/* 0 for one that is empty. It refuses what db_migrate would. */
MUST_USE enum status db_read_version(struct db_connection *connection, const struct db_schema *schema, size_t *out,
                                     struct error *error);

#endif
