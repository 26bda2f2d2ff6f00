/* Every kind of store, and finding those in a folder. */
#ifndef TALLYROD_OPERATE_STORES_H
#define TALLYROD_OPERATE_STORES_H

#include "codec/json.h"
#include "db/db.h"

/* The schema of the store at that path, or NULL if its name is no store's. */
const struct db_schema *stores_schema_of(const char *path);

/* The paths, from `folder`, of the files in it and under it that are worth keeping: not locks, a database's log,
 * scratch, or a store that has been moved. NULL-terminated. */
MUST_USE enum status stores_list_files(struct arena *arena, const char *folder, const char ***out, struct error *error);

/* db_check_home, for each store of a node or a gate that the folder has a trace of. */
MUST_USE enum status stores_check_home(struct arena *arena, struct db_home home, struct error *error);

/* Moves the stores and blobs of the nodes and gates in the home's folder to its PostgreSQL. {"stores", "blobs"} */
MUST_USE enum status stores_move(struct arena *arena, struct db_home home, json_t **out, struct error *error);

#endif
