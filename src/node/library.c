#include "node/library.h"

#include <string.h>
#include <sys/stat.h>

#include "base/file.h"
#include "base/log.h"
#include "base/text.h"
#include "blob/local.h"
#include "blob/shared.h"
#include "crypto/keccak.h"
#include "market/references.h"

static void close_library(void *library)
{
    pthread_mutex_destroy(&((struct library *)library)->lock);
}

enum status library_open(struct library *library, struct arena *arena, struct db_home home, struct error *error)
{
    struct arena scratch = {0};
    const char **names = NULL;
    struct stat facts;

    INVARIANT(pthread_mutex_init(&library->lock, NULL) == 0);
    arena_defer(arena, close_library, library);
    library->folder = path_join(arena, home.folder, "blobs");
    TRY(folder_create(library->folder, error));
    /* The file comes from a backup of PostgreSQL. */
    if (home.url != NULL || file_exists(path_join(arena, home.folder, SHARED_BLOBS_NAME)))
        TRY(db_open_in(arena, home, SHARED_BLOBS_NAME, &SHARED_BLOBS_SCHEMA, &library->shared, error));
    enum status status = folder_list(&scratch, library->folder, &names, error);
    for (; status == OK && *names != NULL; names++) {
        if (stat(path_join(&scratch, library->folder, *names), &facts) == 0)
            library->held_bytes += (uint64_t)facts.st_size;
    }
    arena_reset(&scratch);
    return status;
}

const char *library_uri(const struct library *library, struct arena *arena, struct hash hash)
{
    return text_format(arena, "%s/blobs/%s", library->node_url, hash_format(hash).text);
}

static enum status check_room(const struct library *library, uint64_t size_bytes, struct error *error)
{
    uint64_t held_bytes = library->held_bytes;

    if (library->shared != NULL)
        TRY(blob_shared_measure(library->shared, &held_bytes, error));
    if (held_bytes + size_bytes <= library->bytes_max)
        return OK;
    return FAIL_HINT(error, ERR_TOO_LARGE, "STORAGE_FULL", "its operator can raise storage_bytes_max",
                     "the node's blobs would pass its limit of %s", text_size(library->bytes_max).text);
}

enum status library_keep(struct library *library, struct arena *arena, int fd, struct blob blob, bool is_owed,
                         struct error *error)
{
    int existing_fd;
    bool is_new = blob_local_open(arena, library->folder, blob.hash, &existing_fd, error) != OK;

    if (is_new && !is_owed)
        TRY(check_room(library, blob.size_bytes, error));
    TRY(blob_local_put(arena, library->folder, fd, &blob, error));
    library->held_bytes += is_new ? blob.size_bytes : 0;
    return library->shared != NULL ? blob_shared_put(library->shared, arena, fd, blob, error) : OK;
}

enum status library_find(const struct library *library, struct arena *arena, struct hash hash, int *out_fd,
                         struct error *error)
{
    enum status status = blob_local_open(arena, library->folder, hash, out_fd, error);
    struct blob blob;

    if (status != ERR_NOT_FOUND || library->shared == NULL)
        return status;
    TRY(file_create_nameless(arena, library->folder, out_fd, error));
    TRY(blob_shared_get(library->shared, arena, hash, *out_fd, error));
    TRY(blob_local_put(arena, library->folder, *out_fd, &blob, error));
    return blob_local_open(arena, library->folder, hash, out_fd, error);
}

/* The causes go to the log alone: they would show a stranger what answers at an address of its choosing. */
static enum status fetch(struct library *library, struct arena *arena, struct hash hash, const struct references *named,
                         uint64_t bytes_max, int fd, struct error *error)
{
    const char *own_uri = library_uri(library, arena, hash);
    bool was_altered = false;
    bool may_come = false;

    for (size_t i = 0; i == 0 || i < named->uri_count; i++) {
        const char *uri = named->uri_count > 0 && !text_equal(named->uris[i], own_uri) ? named->uris[i] : NULL;
        enum status status = blob_stores_fetch(library->stores, arena, hash, uri, bytes_max, fd, error);

        if (status == OK || status == ERR_STOPPED || status == ERR_SYSTEM)
            return status;
        if (status != ERR_NOT_FOUND)
            log_failure(error, "cannot fetch the blob %s", hash_format(hash).text);
        was_altered |= error_is(error, "BLOB_ALTERED");
        may_come |= status == ERR_UNREACHABLE;
    }
    return FAIL(error, ERR_NOT_FOUND, was_altered ? "BLOB_ALTERED" : "BLOB_NOT_FOUND",
                "the node has no blob %s, and %s", hash_format(hash).text,
                was_altered ? "its location gave other bytes"
                : may_come  ? "its location does not answer"
                            : "could find it nowhere else");
}

static enum status fail_damaged(struct hash hash, struct error *error)
{
    return FAIL_HINT(error, ERR_NOT_FOUND, "BLOB_ALTERED", "upload it again, or try another node",
                     "the node's copy of the blob %s is damaged", hash_format(hash).text);
}

static bool was_checked(struct library *library, struct hash fingerprint)
{
    bool is_known = false;

    pthread_mutex_lock(&library->lock);
    for (size_t i = 0; i < LIBRARY_CHECKED_FILES && !is_known; i++)
        is_known = hash_equal(library->checked[i], fingerprint);
    pthread_mutex_unlock(&library->lock);
    return is_known;
}

static void note_checked(struct library *library, struct hash fingerprint)
{
    pthread_mutex_lock(&library->lock);
    library->checked[library->checked_count++ % LIBRARY_CHECKED_FILES] = fingerprint;
    pthread_mutex_unlock(&library->lock);
}

/* Hashing a large file for each reader would be slow, so one is hashed again only if it has changed, or been forgotten.
 * The oldest is forgotten first and small ones take no place, so no caller can cheaply have a large one forgotten. */
static enum status open_checked(struct library *library, struct arena *arena, struct hash hash, int *out_fd,
                                struct error *error)
{
    struct stat facts;
    struct blob blob;

    TRY(library_find(library, arena, hash, out_fd, error));
    if (fstat(*out_fd, &facts) != 0)
        return FAIL_SYSTEM(error, "cannot read a blob");

    const int64_t marks[] = {(int64_t)facts.st_ino, facts.st_size, facts.st_ctim.tv_sec, facts.st_ctim.tv_nsec};
    uint8_t marked[sizeof hash + sizeof marks];
    memcpy(mempcpy(marked, hash.bytes, sizeof hash), marks, sizeof marks);
    struct hash fingerprint = sha256(BYTES_OF(marked));
    bool is_large = facts.st_size >= LIBRARY_CHECKED_BYTES_MIN;

    if (is_large && was_checked(library, fingerprint))
        return OK;
    TRY(blob_measure(*out_fd, &blob, error));
    if (!hash_equal(blob.hash, hash))
        return fail_damaged(hash, error);
    if (is_large)
        note_checked(library, fingerprint);
    return OK;
}

/* NULL if the caller must wait its turn. */
static const char **take_place(struct library *library, const char *caller)
{
    const char **place = NULL;
    size_t own_count = 0;

    pthread_mutex_lock(&library->lock);
    for (size_t i = 0; i < LIBRARY_FETCHES_MAX; i++) {
        if (library->fetchers[i] == NULL)
            place = &library->fetchers[i];
        else
            own_count += text_equal(library->fetchers[i], caller);
    }
    if (own_count >= LIBRARY_FETCHES_PER_CALLER_MAX)
        place = NULL;
    if (place != NULL)
        *place = caller;
    pthread_mutex_unlock(&library->lock);
    return place;
}

static void leave_place(struct library *library, const char **place)
{
    pthread_mutex_lock(&library->lock);
    *place = NULL;
    pthread_mutex_unlock(&library->lock);
}

enum status library_get(struct library *library, struct arena *arena, struct hash hash, uint64_t bytes_max,
                        const char *caller, int *out_fd, struct error *error)
{
    struct references named;
    struct blob blob;
    enum status status = open_checked(library, arena, hash, out_fd, error);

    if (status != ERR_NOT_FOUND)
        return status;

    bool is_damaged = error_is(error, "BLOB_ALTERED");
    /* Only what the chain names is fetched, so that the node is no one's proxy. */
    TRY(references_read(library->index, arena, hash, &named, error));
    if (!named.is_named)
        return status;
    TRY(check_room(library, 1, error));
    TRY(file_create_nameless(arena, library->folder, out_fd, error));

    const char **place = caller != NULL ? take_place(library, caller) : NULL;
    if (caller != NULL && place == NULL)
        return FAIL_HINT(error, ERR_STOPPED, "SERVER_BUSY", "try again in a moment",
                         "the node is fetching too many blobs");
    status = fetch(library, arena, hash, &named, bytes_max, *out_fd, error);
    if (place != NULL)
        leave_place(library, place);
    if (status == ERR_NOT_FOUND && is_damaged)
        return fail_damaged(hash, error);
    TRY(status);
    TRY(blob_measure(*out_fd, &blob, error));
    return library_keep(library, arena, *out_fd, blob, true, error);
}

enum status library_read_spec(const struct library *library, struct arena *arena, struct hash hash, struct spec *out,
                              struct error *error)
{
    struct arena files = {0};
    struct bytes bytes;
    int fd;

    enum status status = library_find(library, &files, hash, &fd, error);
    if (status == OK)
        status = file_read_fd(arena, fd, "the specification", SPEC_BYTES_MAX, &bytes, error);
    arena_reset(&files);
    TRY(status);
    if (!hash_equal(keccak256(bytes), hash))
        return fail_damaged(hash, error);
    return spec_decode(arena, bytes, out, error);
}
