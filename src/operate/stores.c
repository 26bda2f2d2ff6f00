#include "operate/stores.h"

#include <fnmatch.h>
#include <sys/stat.h>

#include "base/file.h"
#include "base/text.h"
#include "blob/shared.h"
#include "buyer/buyer.h"
#include "codec/field.h"
#include "db/copy.h"
#include "gate/store.h"
#include "kernel/store.h"
#include "market/diary.h"
#include "market/index.h"
#include "market/journal.h"
#include "market/records.h"
#include "pay/settlements.h"
#include "registry/store.h"
#include "task/store.h"
#include "task/vault_ledger.h"
#include "wallet/schema.h"
#include <string.h>

static const struct kind {
    const char *pattern;
    const struct db_schema *schema;
    bool is_shared; /* a node's or a gate's */
} KINDS[] = {
    {"index.db", &INDEX_SCHEMA, true},       {"records.db", &RECORDS_SCHEMA, true},
    {"registry.db", &REGISTRY_SCHEMA, true}, {"vault.db", &VAULT_LEDGER_SCHEMA, true},
    {"tasks.db", &TASKS_SCHEMA, true},       {SHARED_BLOBS_NAME, &SHARED_BLOBS_SCHEMA, true},
    {"gate.db", &GATE_SCHEMA, true},         {"orchestrator.db", &BUYER_SCHEMA, true},
    {"purchases.db", &BUYER_SCHEMA, false},  {"journal.db", &JOURNAL_SCHEMA, false},
    {"*-diary.db", &DIARY_SCHEMA, false},    {"settlements.db", &SETTLEMENTS_SCHEMA, false},
    {"ledger-*.db", &LEDGER_SCHEMA, false},  {"kernel.db", &KERNEL_SCHEMA, false},
};

static const struct kind *kind_of(const char *path)
{
    for (size_t i = 0; i < COUNT_OF(KINDS); i++) {
        if (fnmatch(KINDS[i].pattern, path_name(path), 0) == 0)
            return &KINDS[i];
    }
    return NULL;
}

const struct db_schema *stores_schema_of(const char *path)
{
    return kind_of(path) != NULL ? kind_of(path)->schema : NULL;
}

static bool matches(const char *name, const char *const *patterns)
{
    for (; *patterns != NULL; patterns++) {
        if (fnmatch(*patterns, name, 0) == 0)
            return true;
    }
    return false;
}

static bool is_passing(const char *name)
{
    return matches(name, KEYS("*.db-wal", "*.db-shm", "*.db-journal", "*.lock", "lock", "locks", "thinking"));
}

/* What a store that is in PostgreSQL leaves in its place. */
static bool is_mark(const char *name)
{
    return matches(name, KEYS(("*.db" DB_MOVED_SUFFIX), ("*.db" DB_SHARED_SUFFIX)));
}

struct listing {
    const char *folder;
    bool has_marks;
    struct buffer paths;
};

static enum status walk(struct listing *listing, const char *within, struct error *error)
{
    struct arena *arena = listing->paths.arena;
    const char **names;
    struct stat facts;

    TRY(folder_list(arena, text_format(arena, "%s/%s", listing->folder, within), &names, error));
    for (; *names != NULL; names++) {
        const char *path = text_format(arena, "%s%s", within, *names);

        if (is_passing(*names) || (is_mark(*names) && !listing->has_marks) ||
            stat(path_join(arena, listing->folder, path), &facts) != 0)
            continue;
        if (S_ISDIR(facts.st_mode))
            TRY(walk(listing, text_format(arena, "%s/", path), error));
        else if (S_ISREG(facts.st_mode))
            buffer_append(&listing->paths, (struct bytes){(const uint8_t *)&path, sizeof path});
    }
    return OK;
}

static enum status list(struct listing listing, const char ***out, struct error *error)
{
    TRY(walk(&listing, "", error));
    (void)buffer_extend(&listing.paths, sizeof **out);
    *out = (const char **)(void *)listing.paths.data;
    return OK;
}

enum status stores_list_files(struct arena *arena, const char *folder, const char ***out, struct error *error)
{
    return list((struct listing){folder, false, {.arena = arena}}, out, error);
}

enum status stores_check_home(struct arena *arena, struct db_home home, struct error *error)
{
    const char **paths;

    if (!file_exists(home.folder))
        return OK;
    TRY(list((struct listing){home.folder, true, {.arena = arena}}, &paths, error));
    for (; *paths != NULL; paths++) {
        const char *name =
            is_mark(*paths) ? text_format(arena, "%.*s", (int)(strrchr(*paths, '.') - *paths), *paths) : *paths;

        if (kind_of(name) != NULL && kind_of(name)->is_shared)
            TRY(db_check_home(arena, home, name, error));
    }
    return OK;
}

static enum status move_blobs(struct arena *arena, struct db_home home, int64_t *out_count, struct error *error)
{
    const char *folder = path_join(arena, home.folder, "blobs");
    struct db *db;

    if (!file_exists(folder))
        return OK;
    TRY(db_open_in(arena, home, SHARED_BLOBS_NAME, &SHARED_BLOBS_SCHEMA, &db, error));
    return blob_shared_put_folder(db, arena, folder, out_count, error);
}

static bool is_to_be_moved(const char *path)
{
    return kind_of(path) != NULL && kind_of(path)->is_shared;
}

enum status stores_move(struct arena *arena, struct db_home home, json_t **out, struct error *error)
{
    json_t *moved = json_make(arena, "[]");
    int64_t blob_count = 0;
    const char **paths;

    TRY(stores_list_files(arena, home.folder, &paths, error));
    /* All are tried before any is moved, so that a gate which still runs does not leave a node's half moved. */
    for (const char **path = paths; *path != NULL; path++) {
        if (is_to_be_moved(*path))
            TRY(db_check_unused(path_join(arena, home.folder, *path), error));
    }
    for (const char **path = paths; *path != NULL; path++) {
        struct arena scratch = {0};
        int64_t rows = 0;

        if (!is_to_be_moved(*path))
            continue;

        enum status status = db_move(&scratch, home, *path, stores_schema_of(*path), &rows, error);
        arena_reset(&scratch);
        TRY(status);
        json_push(moved, json_make(arena, "{ss sI}", "name", text_from_bytes(arena, bytes_from_text(*path)), "rows",
                                   (json_int_t)rows));
    }
    TRY(move_blobs(arena, home, &blob_count, error));
    *out = json_make(arena, "{sO sI}", "stores", moved, "blobs", (json_int_t)blob_count);
    return OK;
}
