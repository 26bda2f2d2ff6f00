/* The content-addressed store in a database, for nodes that share no disk. */
#ifndef TALLYROD_BLOB_SHARED_H
#define TALLYROD_BLOB_SHARED_H

#include "blob/blob.h"
#include "db/db.h"

#define SHARED_BLOBS_NAME "blobs.db"

extern const struct db_schema SHARED_BLOBS_SCHEMA;

/* Stores the regular file `fd`, which is `blob`, unless it is there. Nobody finds it until it is whole. */
MUST_USE enum status blob_shared_put(struct db *db, struct arena *arena, int fd, struct blob blob, struct error *error);
/* Appends it to `fd`, unchecked. One that is not there is ERR_NOT_FOUND, with the code BLOB_NOT_FOUND. */
MUST_USE enum status blob_shared_get(struct db *db, struct arena *arena, struct hash hash, int fd, struct error *error);
/* The size of all together. */
MUST_USE enum status blob_shared_measure(struct db *db, uint64_t *out_bytes, struct error *error);

/* Stores every blob of a folder that blob_local_put has filled. A damaged one is passed over. */
MUST_USE enum status blob_shared_put_folder(struct db *db, struct arena *arena, const char *folder, int64_t *out_count,
                                            struct error *error);

#endif
