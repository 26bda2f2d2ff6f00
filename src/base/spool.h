/* Bytes that arrive in pieces and may be many: in memory while they are few, and then in a file with no name. */
#ifndef TALLYROD_BASE_SPOOL_H
#define TALLYROD_BASE_SPOOL_H

#include "base/bytes.h"

enum { SPOOL_HELD_BYTES_MAX = 16 << 10 };

struct spool {
    struct buffer held; /* all of it, unless there is a file */
    const char *folder;
    int fd; /* or -1 */
    uint64_t size_bytes;
};

/* The arena closes its file. */
struct spool *spool_make(struct arena *arena, const char *folder);
MUST_USE enum status spool_write(struct spool *spool, struct bytes piece, struct error *error);
struct sink spool_sink(struct spool *spool);
/* Gives the sink the bytes from `start` up to `end`, or to the spool's end. */
MUST_USE enum status spool_copy(const struct spool *spool, uint64_t start, uint64_t end, struct sink sink,
                                struct error *error);
/* Moves it to a file, if it is not in one, and gives that, rewound. */
MUST_USE enum status spool_as_file(struct spool *spool, int *out_fd, struct error *error);

#endif
