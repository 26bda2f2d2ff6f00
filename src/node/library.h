/* The node's blobs. It keeps each on its own disk, and fetches from elsewhere what a job refers to and it lacks.
 * Several threads may use it at once. */
#ifndef TALLYROD_NODE_LIBRARY_H
#define TALLYROD_NODE_LIBRARY_H

#include <pthread.h>

#include "blob/stores.h"
#include "db/db.h"
#include "market/spec.h"

/* A fetch holds a worker for as long as a stranger's server likes, within the stores' timeouts. */
enum { LIBRARY_FETCHES_MAX = 16, LIBRARY_FETCHES_PER_CALLER_MAX = 4 };
enum { LIBRARY_CHECKED_FILES = 1024, LIBRARY_CHECKED_BYTES_MIN = 1 << 20 };

struct library {
    const char *node_url;
    const struct blob_stores *stores;
    struct db *index;
    struct db *records;
    uint64_t bytes_max;

    const char *folder;
    struct db *shared; /* or NULL. With it, the folder is only a cache. */
    _Atomic uint64_t held_bytes;
    _Atomic bool is_store_failing;

    pthread_mutex_t lock;                       /* guards what follows */
    const char *fetchers[LIBRARY_FETCHES_MAX];  /* each a caller, or NULL */
    struct hash checked[LIBRARY_CHECKED_FILES]; /* fingerprints of files that were found to match their names */
    size_t checked_count;                       /* ever */
};

/* Creates the folder, and measures what is in it. The arena closes it. */
MUST_USE enum status library_open(struct library *library, struct arena *arena, struct db_home home,
                                  struct error *error);

/* Where this node serves a blob. */
const char *library_uri(const struct library *library, struct arena *arena, struct hash hash);

/* Keeps the regular file `fd`, which is `blob`. A full library still takes one that `is_owed`. */
MUST_USE enum status library_keep(struct library *library, struct arena *arena, int fd, struct blob blob, bool is_owed,
                                  struct error *error);
/* One that the nodes have, unchecked, as blob_local_open. */
MUST_USE enum status library_find(const struct library *library, struct arena *arena, struct hash hash, int *out_fd,
                                  struct error *error);
/* Checked against its hash. The arena closes the file. One that is nowhere to be found whole is ERR_NOT_FOUND. `caller`
 * is NULL for the node itself, whose fetches are not counted. */
MUST_USE enum status library_get(struct library *library, struct arena *arena, struct hash hash, uint64_t bytes_max,
                                 const char *caller, int *out_fd, struct error *error);

/* From what the nodes have, and checked. Genuine bytes that are no specification are ERR_INPUT or ERR_TOO_LARGE. */
MUST_USE enum status library_read_spec(const struct library *library, struct arena *arena, struct hash hash,
                                       struct spec *out, struct error *error);

#endif
