#include "blob/shared.h"

#include "base/file.h"
#include "base/text.h"
#include "db/column.h"

enum { PIECE_BYTES = 1 << 20 };

static const char *const MIGRATIONS[] = {
    "CREATE TABLE blobs ("
    "    hash BYTEA PRIMARY KEY,"
    "    size_bytes BIGINT NOT NULL,"
    "    is_whole BIGINT NOT NULL);"
    "CREATE TABLE pieces ("
    "    hash BYTEA NOT NULL REFERENCES blobs (hash) ON DELETE CASCADE,"
    "    start BIGINT NOT NULL,"
    "    data BYTEA NOT NULL,"
    "    PRIMARY KEY (hash, start));",
};

const struct db_schema SHARED_BLOBS_SCHEMA = {"blobs", MIGRATIONS, COUNT_OF(MIGRATIONS)};

static enum status append(void *buffer, struct bytes piece, struct error *error)
{
    (void)error;
    buffer_append(buffer, piece);
    return OK;
}

static enum status put_piece(struct db *db, struct arena *arena, int fd, struct blob blob, uint64_t start,
                             struct error *error)
{
    uint64_t end = start + PIECE_BYTES < blob.size_bytes ? start + PIECE_BYTES : blob.size_bytes;
    struct buffer piece = {.arena = arena};

    TRY(file_pour(fd, "the blob", start, end, (struct sink){append, &piece}, error));
    return db_write(db,
                    SQL("INSERT INTO pieces (hash, start, data) VALUES ($1, $2, $3) ON CONFLICT DO NOTHING",
                        db_hash(&blob.hash), db_integer((int64_t)start), db_bytes(buffer_bytes(&piece))),
                    error);
}

static enum status find_size(struct db *db, struct arena *arena, struct hash hash, uint64_t *out, struct error *error)
{
    struct db_rows rows;

    TRY(db_read(db, arena, SQL("SELECT size_bytes FROM blobs WHERE hash = $1 AND is_whole = 1", db_hash(&hash)), &rows,
                error));
    if (rows.count == 0)
        return FAIL(error, ERR_NOT_FOUND, "BLOB_NOT_FOUND", "there is no blob %s", hash_format(hash).text);
    *out = (uint64_t)rows.at[0][0].integer;
    return OK;
}

/* A transaction for each piece, so that a large blob holds up no other. */
enum status blob_shared_put(struct db *db, struct arena *arena, int fd, struct blob blob, struct error *error)
{
    uint64_t size_bytes;

    TRY(db_write(db,
                 SQL("INSERT INTO blobs (hash, size_bytes, is_whole) VALUES ($1, $2, 0) ON CONFLICT DO NOTHING",
                     db_hash(&blob.hash), db_integer((int64_t)blob.size_bytes)),
                 error));

    enum status status = find_size(db, arena, blob.hash, &size_bytes, error);
    if (status != ERR_NOT_FOUND)
        return status;
    for (uint64_t start = 0; start < blob.size_bytes; start += PIECE_BYTES) {
        struct arena scratch = {0};

        status = put_piece(db, &scratch, fd, blob, start, error);
        arena_reset(&scratch);
        TRY(status);
    }
    return db_write(db, SQL("UPDATE blobs SET is_whole = 1 WHERE hash = $1", db_hash(&blob.hash)), error);
}

enum status blob_shared_get(struct db *db, struct arena *arena, struct hash hash, int fd, struct error *error)
{
    uint64_t size_bytes;

    TRY(find_size(db, arena, hash, &size_bytes, error));
    for (uint64_t start = 0; start < size_bytes; start += PIECE_BYTES) {
        struct arena scratch = {0};
        struct db_rows rows;
        enum status status = db_read(
            db, &scratch,
            SQL("SELECT data FROM pieces WHERE hash = $1 AND start = $2", db_hash(&hash), db_integer((int64_t)start)),
            &rows, error);

        if (status == OK && rows.count == 0)
            status = FAIL(error, ERR_SYSTEM, "DATABASE_DAMAGED", "a stored blob has lost a piece");
        if (status == OK)
            status = file_write_fd(fd, "the blob", rows.at[0][0].bytes, error);
        arena_reset(&scratch);
        TRY(status);
    }
    return OK;
}

enum status blob_shared_measure(struct db *db, uint64_t *out_bytes, struct error *error)
{
    struct arena arena = {0};
    struct db_rows rows;
    enum status status = db_read(db, &arena, SQL_PLAIN("SELECT COALESCE(SUM(size_bytes), 0) FROM blobs"), &rows, error);

    *out_bytes = status == OK ? (uint64_t)rows.at[0][0].integer : 0;
    arena_reset(&arena);
    return status;
}

static enum status put_file(struct db *db, struct arena *arena, const char *path, int64_t *count, struct error *error)
{
    struct blob blob;
    int fd;

    TRY(file_open(arena, path, &fd, error));
    TRY(blob_measure(fd, &blob, error));
    if (!text_equal(hash_format(blob.hash).text, path_name(path)))
        return OK;
    ++*count;
    return blob_shared_put(db, arena, fd, blob, error);
}

enum status blob_shared_put_folder(struct db *db, struct arena *arena, const char *folder, int64_t *out_count,
                                   struct error *error)
{
    const char **names;

    *out_count = 0;
    TRY(folder_list(arena, folder, &names, error));
    for (; *names != NULL; names++) {
        struct arena scratch = {0};
        enum status status = put_file(db, &scratch, path_join(&scratch, folder, *names), out_count, error);

        arena_reset(&scratch);
        TRY(status);
    }
    return OK;
}
