/* `tallyrod backup`, `restore` and `store move`. */
#include <stdio.h>

#include "base/file.h"
#include "base/text.h"
#include "cli/command.h"
#include "cli/connect.h"
#include "operate/backup.h"
#include "operate/stores.h"

/* The parts whose folders are given; or if none is, all three at their usual places. */
static enum status read_homes(const struct cli *cli, bool must_exist, struct db_home out[PART_COUNT],
                              struct error *error)
{
    static const enum option options[PART_COUNT] = {OPTION_WALLET_DIR, OPTION_STATE_DIR, OPTION_EVIDENCE_DIR};
    bool has_url = cli_has(cli, OPTION_DATABASE_URL);
    bool is_any_given = has_url;

    for (size_t part = 0; part < PART_COUNT; part++)
        is_any_given |= cli_has(cli, options[part]);
    for (size_t part = 0; part < PART_COUNT; part++) {
        out[part] = (struct db_home){0};
        if (is_any_given && !cli_has(cli, options[part]) && !(part == PART_STATE && has_url))
            continue;
        TRY(part == PART_STATE ? connect_home(cli, &out[part], error)
                               : cli_folder(cli, options[part], &out[part].folder, error));
        if (!must_exist || out[part].url != NULL || file_exists(out[part].folder))
            continue;
        /* A config may name a folder that its role has had no need to make yet. */
        if (cli_source(cli, options[part]) > SOURCE_CONFIG)
            return FAIL_FIELD(cli->values[options[part]], error, "there is no folder %s", out[part].folder);
        out[part].folder = NULL;
    }
    return OK;
}

static void show_parts(struct field result, const char *verb)
{
    struct field parts = field_get(result, "parts");

    for (size_t i = 0; i < json_array_size(parts.value); i++) {
        struct field part = field_at(parts, i);

        (void)printf("%s the %s, %s: %s files.\n", verb, shown(part, "part"), shown(part, "folder"),
                     shown(part, "files"));
        if (field_present(field_get(part, "consequence")))
            (void)printf("  %s\n", shown(part, "consequence"));
    }
}

static void show_backup(struct field result)
{
    show_parts(result, "Backed up");
    (void)printf("%s has tokens and any holdouts in the clear, so keep it private.\n", shown(result, "backup"));
}

enum status run_backup(struct cli *cli, struct error *error)
{
    struct db_home homes[PART_COUNT];
    json_t *result;

    TRY(read_homes(cli, true, homes, error));
    TRY(backup_take(cli->arena, homes, cli->arguments[0], &result, error));
    cli_print(cli, result, show_backup);
    return OK;
}

static void show_restore(struct field result)
{
    show_parts(result, "Restored");
}

enum status run_restore(struct cli *cli, struct error *error)
{
    static const char *const consequences[PART_COUNT] = {
        [PART_WALLET] = "The backup cannot know what was spent since, so the wallet revokes every Pact when it starts.",
        [PART_STATE] =
            "Sales, purchases and tasks since the backup are forgotten. For PostgreSQL, now run `tallyrod store move`.",
        [PART_EVIDENCE] =
            "The backup cannot know what was asked since, so the kernel retires every holdout when it starts.",
    };
    struct db_home homes[PART_COUNT];
    json_t *result;

    TRY(read_homes(cli, false, homes, error));
    TRY(backup_restore(cli->arena, homes, cli->arguments[0], &result, error));

    struct field parts = field_get(field_root(cli->arena, result, ""), "parts");
    for (size_t i = 0; i < json_array_size(parts.value); i++) {
        for (size_t part = 0; part < PART_COUNT; part++) {
            if (text_equal(shown(field_at(parts, i), "part"), BACKUP_PART_NAMES[part]))
                json_put(field_at(parts, i).value, "consequence", json_make(cli->arena, "s", consequences[part]));
        }
    }
    cli_print(cli, result, show_restore);
    return OK;
}

static void show_moved(struct field result)
{
    struct field stores = field_get(result, "stores");

    for (size_t i = 0; i < json_array_size(stores.value); i++)
        (void)printf("Moved %s: %s rows.\n", shown(field_at(stores, i), "name"), shown(field_at(stores, i), "rows"));
    if (json_array_size(stores.value) == 0)
        (void)printf("No node or gate has a store left in that folder.\n");
    (void)printf("Copied %s blobs. Start each node and gate with the same database_url.\n", shown(result, "blobs"));
}

enum status run_store_move(struct cli *cli, struct error *error)
{
    struct db_home home;
    struct field url;
    json_t *result;

    TRY(cli_value(cli, OPTION_DATABASE_URL, &url, error));
    TRY(connect_home(cli, &home, error));
    TRY(stores_move(cli->arena, home, &result, error));
    cli_print(cli, result, show_moved);
    return OK;
}
