#include "operate/backup.h"

#include <string.h>

#include "base/file.h"
#include "base/text.h"
#include "crypto/hash.h"
#include "db/copy.h"
#include "operate/stores.h"

#define SUMS_FILE "SHA256SUMS"

enum { SUMS_BYTES_MAX = 128 << 20, DIGITS = 64 };

const char *const BACKUP_PART_NAMES[PART_COUNT] = {"wallet", "state", "evidence"};

static enum status copy_file(struct arena *arena, const char *from, const char *to, struct error *error)
{
    struct file_draft *draft;
    int fd;

    TRY(file_open(arena, from, &fd, error));
    TRY(folder_create(path_folder(arena, to), error));
    TRY(file_draft_open(arena, path_folder(arena, to), &draft, error));
    TRY(file_copy_fd(fd, draft->fd, to, UINT64_MAX / 2, error));
    return file_draft_publish(draft, to, error);
}

static enum status sum_file(const char *path, struct hash_text *out, struct error *error)
{
    struct arena arena = {0};
    struct bytes contents;
    int fd;
    enum status status = file_open(&arena, path, &fd, error);

    if (status == OK)
        status = file_map(&arena, fd, path, &contents, error);
    if (status == OK)
        *out = hash_format(sha256(contents));
    arena_reset(&arena);
    return status;
}

static void add_part(struct arena *arena, json_t *result, size_t part, const char *folder, int64_t files)
{
    json_push(json_object_get(result, "parts"),
              json_make(arena, "{ss ss sI}", "part", BACKUP_PART_NAMES[part], "folder",
                        text_from_bytes(arena, bytes_from_text(folder)), "files", (json_int_t)files));
}

static json_t *empty_result(struct arena *arena, const char *folder)
{
    return json_make(arena, "{ss s[]}", "backup", text_from_bytes(arena, bytes_from_text(folder)), "parts");
}

struct taking {
    const char *folder;
    const char *part;
    struct buffer sums;
    int64_t files;
};

static enum status take_file(struct taking *taking, struct arena *arena, struct db_home home, const char *name,
                             struct error *error)
{
    const char *copy = text_format(arena, "%s/%s/%s", taking->folder, taking->part, name);
    const struct db_schema *schema = stores_schema_of(name);
    struct arena handles = {0};
    struct hash_text sum;

    TRY(folder_create(path_folder(arena, copy), error));

    enum status status = schema != NULL ? db_back_up(&handles, home, name, schema, copy, error)
                                        : copy_file(&handles, path_join(arena, home.folder, name), copy, error);
    arena_reset(&handles);
    if (status != OK)
        return schema == NULL && error_is(error, "FILE_NOT_FOUND") ? OK : status;
    TRY(sum_file(copy, &sum, error));
    buffer_format(&taking->sums, "%s  %s/%s\n", sum.text + strlen("0x"), taking->part, name);
    taking->files++;
    return OK;
}

static bool is_plain(const char *name)
{
    return name[0] != '\0' && name[0] != '/' && name[0] != '.' && strstr(name, "/.") == NULL &&
           strpbrk(name, "\n\\") == NULL;
}

static enum status take_files(struct taking *taking, struct db_home home, const char **names, bool takes_stores,
                              struct error *error)
{
    for (; *names != NULL; names++) {
        struct arena scratch = {0};

        if ((stores_schema_of(*names) != NULL) != takes_stores)
            continue;
        if (!is_plain(*names))
            return FAIL(error, ERR_INPUT, "BAD_PATH", "%s has a name that a backup cannot list", *names);

        enum status status = take_file(taking, &scratch, home, *names, error);
        arena_reset(&scratch);
        TRY(status);
    }
    return OK;
}

/* A file is written before the row that names it, so the stores go first, and the files are listed after. */
static enum status take_part(struct taking *taking, struct arena *arena, struct db_home home, struct error *error)
{
    struct db_home files = {.folder = home.folder};
    const char **names;

    TRY(stores_check_home(arena, home, error));
    if (home.url != NULL) {
        TRY(db_list_shared(arena, home.url, &names, error));
        TRY(take_files(taking, home, names, true, error));
        if (!file_exists(home.folder))
            return OK;
    }
    TRY(stores_list_files(arena, home.folder, &names, error));
    TRY(take_files(taking, files, names, true, error));
    TRY(stores_list_files(arena, home.folder, &names, error));
    return take_files(taking, files, names, false, error);
}

static enum status take_parts(struct arena *arena, const struct db_home homes[PART_COUNT], const char *folder,
                              json_t *result, struct error *error)
{
    struct taking taking = {.folder = folder, .sums = {.arena = arena}};

    for (size_t part = 0; part < PART_COUNT; part++) {
        if (homes[part].folder == NULL)
            continue;
        taking.part = BACKUP_PART_NAMES[part];
        taking.files = 0;
        TRY(take_part(&taking, arena, homes[part], error));
        add_part(arena, result, part, homes[part].folder, taking.files);
    }
    if (taking.sums.length == 0)
        return FAIL_HINT(error, ERR_NOT_FOUND, "NOTHING_TO_BACK_UP", "give --wallet-dir, --state-dir or --evidence-dir",
                         "there is no wallet, state or evidence to back up");
    return file_write(path_join(arena, folder, SUMS_FILE), buffer_bytes(&taking.sums), error);
}

enum status backup_take(struct arena *arena, const struct db_home homes[PART_COUNT], const char *folder, json_t **out,
                        struct error *error)
{
    struct error unremoved;

    if (file_exists(folder))
        return FAIL_HINT(error, ERR_INPUT, "FOLDER_EXISTS", "name a new folder", "%s exists already", folder);
    for (size_t part = 0; part < PART_COUNT; part++) {
        if (homes[part].folder != NULL &&
            text_starts_with(path_absolute(arena, folder),
                             text_format(arena, "%s/", path_absolute(arena, homes[part].folder))))
            return FAIL(error, ERR_INPUT, "BAD_PATH", "a backup of %s cannot be inside it", homes[part].folder);
    }
    TRY(folder_create(folder, error));
    *out = empty_result(arena, folder);

    enum status status = take_parts(arena, homes, folder, *out, error);
    if (status != OK && folder_remove(folder, &unremoved) != OK)
        error_set_hint(error, "remove %s, which is no whole backup", folder);
    return status;
}

#define FAIL_DAMAGED(error, ...) FAIL_HINT((error), ERR_INPUT, "BACKUP_DAMAGED", "use another backup", __VA_ARGS__)

/* Gives the paths that it lists, NULL-terminated. */
static enum status verify(struct arena *arena, const char *folder, const char ***out, struct error *error)
{
    const char *path = path_join(arena, folder, SUMS_FILE);
    struct bytes sums;
    size_t count = 0;

    if (!file_exists(path))
        return FAIL(error, ERR_INPUT, "NOT_A_BACKUP", "%s is no backup, or was not finished: it has no " SUMS_FILE,
                    folder);
    TRY(file_read(arena, path, SUMS_BYTES_MAX, &sums, error));
    *out = ARENA_NEW(arena, const char *, sums.length / DIGITS + 1);
    for (char *rest = text_from_bytes(arena, sums); rest != NULL && rest[0] != '\0'; count++) {
        const char *line = strsep(&rest, "\n");
        struct hash_text sum;

        if (strlen(line) < DIGITS + 2 || !is_plain(line + DIGITS + 2))
            return FAIL_DAMAGED(error, "line %zu of %s cannot be read", count + 1, path);
        (*out)[count] = line + DIGITS + 2;
        if (sum_file(path_join(arena, folder, (*out)[count]), &sum, error) != OK ||
            strncmp(line, sum.text + strlen("0x"), DIGITS) != 0)
            return FAIL_DAMAGED(error, "%s in %s is missing, or has been changed", (*out)[count], folder);
    }
    return OK;
}

/* The rest of a path that is in that part, or NULL. */
static const char *within(const char *path, size_t part)
{
    size_t length = strlen(BACKUP_PART_NAMES[part]);

    return strncmp(path, BACKUP_PART_NAMES[part], length) == 0 && path[length] == '/' ? path + length + 1 : NULL;
}

static int64_t count_files(const char **paths, size_t part)
{
    int64_t count = 0;

    for (; *paths != NULL; paths++)
        count += within(*paths, part) != NULL;
    return count;
}

static enum status check_empty(struct arena *arena, const char *folder, struct error *error)
{
    const char **names;

    if (!file_exists(folder))
        return OK;
    TRY(folder_list(arena, folder, &names, error));
    if (names[0] != NULL)
        return FAIL_HINT(error, ERR_CONFLICT, "FOLDER_NOT_EMPTY", "stop what uses it, and move it aside",
                         "%s is not empty, and a restore replaces nothing", folder);
    return OK;
}

static enum status restore_part(const char *folder, const char **paths, size_t part, const char *target,
                                struct error *error)
{
    for (; *paths != NULL; paths++) {
        struct arena scratch = {0};
        const char *name = within(*paths, part);
        enum status status = name == NULL ? OK
                                          : copy_file(&scratch, path_join(&scratch, folder, *paths),
                                                      path_join(&scratch, target, name), error);

        arena_reset(&scratch);
        if (status != OK)
            error_set_hint(error, "empty %s, which is only partly restored, and try again", target);
        TRY(status);
    }
    return OK;
}

enum status backup_restore(struct arena *arena, const struct db_home homes[PART_COUNT], const char *folder,
                           json_t **out, struct error *error)
{
    int64_t counts[PART_COUNT];
    const char **paths;

    TRY(verify(arena, folder, &paths, error));
    *out = empty_result(arena, folder);
    for (size_t part = 0; part < PART_COUNT; part++) {
        counts[part] = homes[part].folder != NULL ? count_files(paths, part) : 0;
        if (counts[part] > 0)
            TRY(check_empty(arena, homes[part].folder, error));
    }
    for (size_t part = 0; part < PART_COUNT; part++) {
        if (counts[part] == 0)
            continue;
        TRY(restore_part(folder, paths, part, homes[part].folder, error));
        add_part(arena, *out, part, homes[part].folder, counts[part]);
    }
    if (json_array_size(json_object_get(*out, "parts")) == 0)
        return FAIL(error, ERR_NOT_FOUND, "NOTHING_TO_RESTORE", "%s has nothing for the folders that were given",
                    folder);
    return OK;
}
