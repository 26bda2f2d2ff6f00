#include "cli/cli.h"

#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/text.h"
#include "chain/network.h"
#include "codec/json.h"
#include "db/db.h"

enum { LIST_ITEMS_MAX = 4096 };

static char *respell(struct arena *arena, const char *prefix, enum option option, bool capitals)
{
    char *name = text_format(arena, "%s%s", prefix, OPTIONS[option].name);

    for (char *at = name; *at != '\0'; at++)
        *at = (char)(*at == '-' ? '_' : capitals ? toupper((unsigned char)*at) : *at);
    return name;
}

const char *option_key(struct arena *arena, enum option option)
{
    return respell(arena, "", option, false);
}

const char *option_variable(struct arena *arena, enum option option)
{
    return respell(arena, "TALLYROD_", option, true);
}

const char *xdg_path(struct arena *arena, const char *variable, const char *fallback, const char *name)
{
    const char *base = getenv(variable);
    const char *home = getenv("HOME");

    if (base != NULL && base[0] == '/')
        return text_format(arena, "%s/tallyrod/%s", base, name);
    return home != NULL && home[0] != '\0' ? text_format(arena, "%s/%s/tallyrod/%s", home, fallback, name) : NULL;
}

bool cli_has(const struct cli *cli, enum option option)
{
    return field_present(cli->values[option]);
}

enum source cli_source(const struct cli *cli, enum option option)
{
    const char *path = cli->values[option].path;

    if (!cli_has(cli, option))
        return SOURCE_NONE;
    if (text_equal(path, text_format(cli->arena, "--%s", OPTIONS[option].name)))
        return SOURCE_FLAG;
    return text_equal(path, option_variable(cli->arena, option)) ? SOURCE_VARIABLE : SOURCE_CONFIG;
}

enum status cli_value(const struct cli *cli, enum option option, struct field *out, struct error *error)
{
    const struct option_entry *entry = &OPTIONS[option];
    struct arena *arena = cli->arena;

    *out = cli->values[option];
    if (field_present(*out))
        return OK;
    if (entry->fallback != NULL) {
        *out = field_root(arena, json_make(arena, "s", entry->fallback), text_format(arena, "--%s", entry->name));
        return OK;
    }
    if ((entry->traits & IS_SETTING) == 0)
        return FAIL(error, ERR_INPUT, "MISSING_OPTION", "--%s %s is needed: %s", entry->name, entry->value,
                    entry->help);
    error_set(error, ERR_INPUT, "MISSING_SETTING", "the setting %s is needed: %s", option_key(arena, option),
              entry->help);
    error_set_hint(error, "give it in the config file, %sor in %s",
                   entry->traits & IS_SECRET ? "" : text_format(arena, "as --%s, ", entry->name),
                   option_variable(arena, option));
    return ERR_INPUT;
}

enum status cli_text(const struct cli *cli, enum option option, const char **out, struct error *error)
{
    struct field field;

    TRY(cli_value(cli, option, &field, error));
    return field_text(field, out, error);
}

enum status cli_optional_text(const struct cli *cli, enum option option, const char **out, struct error *error)
{
    *out = NULL;
    return cli_has(cli, option) ? cli_text(cli, option, out, error) : OK;
}

enum status cli_optional_token(const struct cli *cli, enum option option, const char **out, struct error *error)
{
    TRY(cli_optional_text(cli, option, out, error));
    if (*out == NULL)
        return OK;
    *out = text_trim(cli->arena, *out);
    return **out == '\0' ? FAIL_FIELD(cli->values[option], error, "a token cannot be empty") : OK;
}

enum status cli_switch(const struct cli *cli, enum option option, bool *out, struct error *error)
{
    struct field value = cli->values[option];
    size_t choice = json_is_true(value.value);

    if (field_present(value) && !json_is_boolean(value.value))
        TRY(field_choice(value, KEYS("false", "true"), &choice, error));
    *out = choice == 1;
    return OK;
}

enum status cli_url(const struct cli *cli, enum option option, const char **out, struct error *error)
{
    TRY(cli_text(cli, option, out, error));
    TRY_IN(http_url_parse(cli->arena, *out, out, error), error, "%s", cli->values[option].path);
    return OK;
}

enum status cli_integer(const struct cli *cli, enum option option, int64_t minimum, int64_t maximum, int64_t *out,
                        struct error *error)
{
    struct field field;

    TRY(cli_value(cli, option, &field, error));
    return field_integer(field, minimum, maximum, out, error);
}

enum status cli_duration(const struct cli *cli, enum option option, int64_t *out_s, struct error *error)
{
    struct field field;

    TRY(cli_value(cli, option, &field, error));
    return field_duration(field, out_s, error);
}

enum status cli_amount(const struct cli *cli, enum option option, struct asset asset, struct amount *out,
                       struct error *error)
{
    struct field field;

    TRY(cli_value(cli, option, &field, error));
    return field_amount(field, asset, out, error);
}

enum status cli_address(const struct cli *cli, enum option option, struct address *out, struct error *error)
{
    struct field field;

    TRY(cli_value(cli, option, &field, error));
    return field_address(field, out, error);
}

enum status cli_addresses(const struct cli *cli, enum option option, const struct address **out, size_t *out_count,
                          struct error *error)
{
    struct field list;

    TRY(cli_value(cli, option, &list, error));
    TRY(field_array(list, LIST_ITEMS_MAX, out_count, error));

    struct address *addresses = ARENA_NEW(cli->arena, struct address, *out_count);
    for (size_t i = 0; i < *out_count; i++)
        TRY(field_address(field_at(list, i), &addresses[i], error));
    *out = addresses;
    return OK;
}

enum status cli_either(const struct cli *cli, enum option first, enum option second, bool *out_is_first,
                       struct error *error)
{
    *out_is_first = cli_has(cli, first);
    if (*out_is_first == cli_has(cli, second))
        return FAIL(error, ERR_INPUT, "BAD_USAGE", "give either --%s or --%s", OPTIONS[first].name,
                    OPTIONS[second].name);
    return OK;
}

enum status cli_folder(const struct cli *cli, enum option option, const char **out, struct error *error)
{
    /* Keys and holdouts are data, which people back up. The rest can be rebuilt or thrown away. */
    *out =
        option == OPTION_WALLET_DIR || option == OPTION_EVIDENCE_DIR
            ? xdg_path(cli->arena, "XDG_DATA_HOME", ".local/share", option == OPTION_WALLET_DIR ? "wallet" : "evidence")
            : xdg_path(cli->arena, "XDG_STATE_HOME", ".local/state", option == OPTION_DIR ? "dev" : "state");
    return cli_has(cli, option) || *out == NULL ? cli_text(cli, option, out, error) : OK;
}

void cli_print_json(struct cli *cli, const json_t *value)
{
    /* JSON may hold DEL, C1 controls and changes of direction as they are. text_printable's escapes are JSON's too. */
    for (char *rest = text_format(cli->arena, "%s", json_pretty(cli->arena, value)); rest != NULL;)
        (void)puts(text_printable(cli->arena, strsep(&rest, "\n")));
    cli->has_printed = true;
}

void cli_print(struct cli *cli, json_t *result, void (*show)(struct field result))
{
    if (cli_has(cli, OPTION_JSON))
        cli_print_json(cli, result);
    else
        show(field_root(cli->arena, result, ""));
    cli->has_printed = true;
}

const char *shown(struct field object, const char *key)
{
    struct field member = key != NULL ? field_get(object, key) : object;

    if (!field_present(member))
        return "-";
    return text_printable(object.arena, json_is_string(member.value) ? json_string_value(member.value)
                                                                     : json_compact(object.arena, member.value));
}

enum status cli_names(const struct cli *cli, enum option option, const char *const **out, struct error *error)
{
    struct field list = cli->values[option];
    size_t count = 0;

    if (field_present(list))
        TRY(field_array(list, LISTED_NAMES_MAX, &count, error));

    const char **names = ARENA_NEW(cli->arena, const char *, count + 1);
    for (size_t i = 0; i < count; i++)
        TRY(field_text(field_at(list, i), &names[i], error));
    *out = names;
    return OK;
}

const char *shown_list(struct field object, const char *key)
{
    struct field list = field_get(object, key);
    struct buffer text = {.arena = object.arena};

    for (size_t i = 0; i < json_array_size(list.value); i++)
        buffer_format(&text, "%s%s", i == 0 ? "" : ", ", shown(field_at(list, i), NULL));
    return buffer_text(&text);
}

enum { EXIT_DONE, EXIT_FAILED, EXIT_BAD_INPUT, EXIT_DENIED, EXIT_PENDING, EXIT_UNREACHABLE };

int cli_exit_status(const struct error *error)
{
    switch (error->status) {
    case OK: return EXIT_DONE;
    case ERR_INPUT:
    case ERR_TOO_LARGE: return EXIT_BAD_INPUT;
    /* A server that refuses our name for it also answers 403, but no Pact has spoken. */
    case ERR_DENIED: return error_is(error, "HOST_NOT_ALLOWED") ? EXIT_BAD_INPUT : EXIT_DENIED;
    case ERR_PENDING: return EXIT_PENDING;
    case ERR_UNREACHABLE: return EXIT_UNREACHABLE;
    case ERR_SYSTEM: return error_is(error, DB_UNREACHABLE) ? EXIT_UNREACHABLE : EXIT_FAILED;
    case ERR_NOT_FOUND:
    case ERR_CONFLICT:
    case ERR_UNAUTHORIZED:
    case ERR_REVERTED:
    case ERR_REMOTE:
    case ERR_STOPPED: return EXIT_FAILED;
    }
    UNREACHABLE();
}

enum status cli_family(const struct cli *cli, enum family *out, struct error *error)
{
    struct field field;
    size_t index;

    TRY(cli_value(cli, OPTION_CHAIN, &field, error));
    TRY(field_choice(field, FAMILY_NAMES, &index, error));
    *out = (enum family)index;
    return OK;
}
