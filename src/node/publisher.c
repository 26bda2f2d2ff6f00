#include "node/publisher.h"

#include "base/clock.h"
#include "base/log.h"
#include "base/text.h"
#include "blob/cid.h"
#include "blob/local.h"
#include "market/copies.h"

/* A try that is cut short by a crash is made again after RESUME_S. */
enum { RESUME_S = 600, DOUBLINGS_MAX = 10 };

/* Only the database's failure is returned. The store's is logged, and leaves the copy due. */
static enum status try_copy(struct library *library, struct arena *arena, int fd, struct blob blob, struct copy *copy,
                            struct error *error)
{
    struct error failure;
    const char *uri;

    copy->due_s = clock_now_s() + RESUME_S;
    TRY(copies_save(library->records, *copy, error));

    enum status status = blob_stores_publish(library->stores, arena, fd, blob, &uri, &failure);
    /* A refusal is of one blob, which anyone can upload, and says nothing about the next. */
    library->is_store_failing = status == ERR_UNREACHABLE;
    if (status != OK) {
        log_failure(&failure, "cannot publish the blob %s yet", hash_format(blob.hash).text);
        copy->due_s = clock_now_s() + (INT64_C(1) << (copy->tries < DOUBLINGS_MAX ? copy->tries : DOUBLINGS_MAX));
        copy->tries++;
    } else {
        *copy = (struct copy){.hash = blob.hash, .uri = uri};
    }
    return copies_save(library->records, *copy, error);
}

enum status publisher_add(struct library *library, struct arena *arena, int fd, struct blob blob, bool is_owed,
                          struct stored_blob *out, struct error *error)
{
    struct copy copy = {.hash = blob.hash, .due_s = clock_now_s()};

    TRY(library_keep(library, arena, fd, blob, is_owed, error));
    /* A store that hangs would cost each caller its timeout, so after one failure only publisher_catch_up tries. */
    if (library->is_store_failing)
        TRY(copies_save(library->records, copy, error));
    else if (blob_stores_can_publish(library->stores))
        TRY(try_copy(library, arena, fd, blob, &copy, error));
    *out = (struct stored_blob){.hash = blob.hash, .size_bytes = blob.size_bytes};
    return publisher_locate(library, arena, blob.hash, &out->uri, error);
}

enum status publisher_locate(const struct library *library, struct arena *arena, struct hash hash, const char **out_uri,
                             struct error *error)
{
    struct copy copy;

    TRY(copies_read(library->records, arena, hash, &copy, error));
    *out_uri = copy.uri != NULL ? copy.uri : library_uri(library, arena, hash);
    return OK;
}

_Static_assert((int)SPEC_BYTES_MAX <= (int)IPFS_BLOCK_BYTES_MAX, "a specification must fit in one block");

enum status publisher_locate_spec(const struct library *library, struct arena *arena, struct hash hash,
                                  const char **out_uri, struct error *error)
{
    if (library->stores->ipfs.url == NULL)
        return publisher_locate(library, arena, hash, out_uri, error);
    *out_uri = text_format(arena, "ipfs://%s", cid_from_hash(arena, hash));
    return OK;
}

enum status publisher_catch_up(struct library *library, struct arena *arena, bool *out_idle, struct error *error)
{
    struct blob blob = {0};
    struct copy copy;
    int fd;

    TRY(copies_read_due(library->records, arena, clock_now_s(), &copy, error));
    if (copy.due_s == 0 || !blob_stores_can_publish(library->stores))
        return OK;

    enum status status = library_find(library, arena, copy.hash, &fd, error);
    if (status == OK)
        status = blob_measure(fd, &blob, error);
    if (status != ERR_NOT_FOUND)
        TRY(status);
    if (!hash_equal(blob.hash, copy.hash)) {
        log_warning("the blob %s is lost or damaged, so it will not be published", hash_format(copy.hash).text);
        library->is_store_failing = false;
        return copies_save(library->records, (struct copy){.hash = copy.hash}, error);
    }
    TRY(try_copy(library, arena, fd, blob, &copy, error));
    *out_idle = library->is_store_failing;
    return OK;
}
