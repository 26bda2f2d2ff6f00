#include "base/spool.h"

#include <unistd.h>

#include "base/file.h"

#define NAME "a temporary file"

struct spool *spool_make(struct arena *arena, const char *folder)
{
    struct spool *spool = ARENA_NEW(arena, struct spool, 1);

    *spool = (struct spool){.held = {.arena = arena}, .folder = folder, .fd = -1};
    return spool;
}

static enum status spill(struct spool *spool, struct error *error)
{
    if (spool->fd >= 0)
        return OK;
    TRY(file_create_nameless(spool->held.arena, spool->folder, &spool->fd, error));
    return file_write_fd(spool->fd, NAME, buffer_bytes(&spool->held), error);
}

enum status spool_write(struct spool *spool, struct bytes piece, struct error *error)
{
    spool->size_bytes += piece.length;
    if (spool->fd < 0 && spool->size_bytes <= SPOOL_HELD_BYTES_MAX) {
        buffer_append(&spool->held, piece);
        return OK;
    }
    TRY(spill(spool, error));
    return file_write_fd(spool->fd, NAME, piece, error);
}

static enum status take_piece(void *spool, struct bytes piece, struct error *error)
{
    return spool_write(spool, piece, error);
}

struct sink spool_sink(struct spool *spool)
{
    return (struct sink){take_piece, spool};
}

enum status spool_copy(const struct spool *spool, uint64_t start, uint64_t end, struct sink sink, struct error *error)
{
    end = end < spool->size_bytes ? end : spool->size_bytes;
    if (start >= end)
        return OK;
    if (spool->fd < 0)
        return sink_write(sink, bytes_slice(buffer_bytes(&spool->held), start, end - start), error);
    return file_pour(spool->fd, NAME, start, end, sink, error);
}

enum status spool_as_file(struct spool *spool, int *out_fd, struct error *error)
{
    TRY(spill(spool, error));
    *out_fd = spool->fd;
    return lseek(spool->fd, 0, SEEK_SET) == 0 ? OK : FAIL_SYSTEM(error, "cannot rewind " NAME);
}
