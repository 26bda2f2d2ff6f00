#include "cli/settings.h"

#include <stdlib.h>
#include <string.h>

#include "base/file.h"
#include "base/text.h"
#include "codec/json.h"
#include "dev/dev.h"

/* Not checked as UTF-8, since a path need not be. Text that goes further is checked where it is used. */
static json_t *text_value(struct arena *arena, const char *text, size_t length)
{
    return json_keep(arena, json_stringn_nocheck(text, length));
}

static json_t *value_from_text(struct arena *arena, enum option option, const char *text, json_t *earlier)
{
    if ((OPTIONS[option].traits & (IS_LIST | IS_REPEATED)) == 0)
        return text_value(arena, text, strlen(text));

    json_t *list = earlier != NULL ? earlier : json_make(arena, "[]");
    if ((OPTIONS[option].traits & IS_REPEATED) != 0) {
        json_push(list, text_value(arena, text, strlen(text)));
        return list;
    }
    for (text += strspn(text, ", \t\r\n"); *text != '\0'; text += strspn(text, ", \t\r\n")) {
        size_t length = strcspn(text, ", \t\r\n");

        json_push(list, text_value(arena, text, length));
        text += length;
    }
    return list;
}

void settings_give(struct cli *cli, enum option option, const char *text)
{
    cli->values[option] =
        field_root(cli->arena, value_from_text(cli->arena, option, text, NULL), option_key(cli->arena, option));
}

static enum status find_flag(struct arena *arena, const char *name, enum option *out, struct error *error)
{
    const char *names[OPTION_COUNT] = {NULL};

    for (size_t i = 1; i < OPTION_COUNT; i++) {
        *out = (enum option)i;
        names[i - 1] = OPTIONS[i].name;
        if (!text_equal(name, OPTIONS[i].name))
            continue;
        if ((OPTIONS[i].traits & IS_SECRET) == 0)
            return OK;
        error_set(error, ERR_INPUT, "BAD_USAGE", "a secret is never an argument, which any user here could read");
        error_set_hint(error, "put it in %s, or in the config file", option_variable(arena, *out));
        return ERR_INPUT;
    }

    const char *closest = text_closest(name, names);
    error_set(error, ERR_INPUT, "BAD_USAGE", "there is no option --%s", name);
    if (closest != NULL)
        error_set_hint(error, "did you mean --%s?", closest);
    return ERR_INPUT;
}

/* `word` is what follows the two dashes. `next` is the word after it, or NULL. */
static enum status read_flag(struct cli *cli, const char *word, const char *next, bool *out_took_next,
                             struct error *error)
{
    struct arena *arena = cli->arena;
    const char *equals = strchr(word, '=');
    const char *name = text_format(arena, "%.*s", (int)strcspn(word, "="), word);
    enum option option;

    TRY(find_flag(arena, name, &option, error));
    const struct option_entry *entry = &OPTIONS[option];
    const char *text = equals != NULL ? equals + 1 : next;
    json_t *value = json_true();

    *out_took_next = entry->value != NULL && equals == NULL;
    if (entry->value == NULL && equals != NULL)
        return FAIL(error, ERR_INPUT, "BAD_USAGE", "--%s takes no value", name);
    if (entry->value != NULL) {
        if (text == NULL || (*out_took_next && text_starts_with(text, "--")))
            return FAIL(error, ERR_INPUT, "BAD_USAGE", "--%s needs a value: %s", name, entry->value);
        /* An unset shell variable must not come to mean the working folder. */
        if (text[0] == '\0' && (entry->traits & IS_PATH) != 0)
            return FAIL(error, ERR_INPUT, "BAD_USAGE", "--%s is empty", name);
        if (cli_has(cli, option) && (entry->traits & (IS_LIST | IS_REPEATED)) == 0)
            return FAIL(error, ERR_INPUT, "BAD_USAGE", "--%s is given twice", name);
        value = value_from_text(arena, option, text, cli->values[option].value);
    }
    cli->values[option] = field_root(arena, value, text_format(arena, "--%s", name));
    return OK;
}

/* -X becomes --method, and -XPOST --method=POST. Any other word stays as it is. */
static const char *spell_out(struct arena *arena, const char *word)
{
    for (size_t i = 1; i < OPTION_COUNT && word[0] == '-' && word[1] != '\0'; i++) {
        if (word[1] == option_letter((enum option)i) && (word[2] == '\0' || OPTIONS[i].value != NULL))
            return text_format(arena, "--%s%s%s", OPTIONS[i].name, word[2] != '\0' ? "=" : "", word + 2);
    }
    return word;
}

enum status settings_read_flags(struct cli *cli, int count, char *const *words, struct error *error)
{
    const char **arguments = ARENA_NEW(cli->arena, const char *, (size_t)count + 1);
    size_t argument_count = 0;
    bool flags_ended = false;

    cli->arguments = arguments;
    for (int i = 0; i < count; i++) {
        const char *word = flags_ended ? words[i] : spell_out(cli->arena, words[i]);
        bool took_next = false;

        if (flags_ended || !text_starts_with(word, "--"))
            arguments[argument_count++] = word;
        else if (word[2] == '\0')
            flags_ended = true;
        else
            TRY(read_flag(cli, word + 2, i + 1 < count ? words[i + 1] : NULL, &took_next, error));
        i += took_next;
    }
    return OK;
}

static void read_variables(struct cli *cli)
{
    for (size_t i = 1; i < OPTION_COUNT; i++) {
        enum option option = (enum option)i;
        const char *variable = option_variable(cli->arena, option);
        const char *text = getenv(variable);
        bool can_be_set = (OPTIONS[i].traits & IS_SETTING) != 0 || option == OPTION_CONFIG;
        /* --as is a flag, so it outranks a real account's token or network that was left in the environment. */
        bool is_overruled =
            cli_has(cli, OPTION_AS) && ((OPTIONS[i].traits & IS_CONNECTION) != 0 || option == OPTION_CONFIG);

        if (can_be_set && !is_overruled && !cli_has(cli, option) && text != NULL && text[0] != '\0')
            cli->values[i] = field_root(cli->arena, value_from_text(cli->arena, option, text, NULL), variable);
    }
}

static json_t *value_from_config(struct arena *arena, enum option option, json_t *value, const char *folder)
{
    const char *text = json_string_value(value);
    const char *home = getenv("HOME");

    if (text == NULL)
        return value;
    if ((OPTIONS[option].traits & IS_PATH) != 0)
        text = text_starts_with(text, "~/") && home != NULL ? path_join(arena, home, text + 2)
                                                            : path_join(arena, folder, text);
    return value_from_text(arena, option, text, NULL);
}

static enum status read_config(struct cli *cli, const char *path, struct error *error)
{
    struct arena *arena = cli->arena;
    const char *keys[OPTION_COUNT] = {NULL};
    size_t key_count = 0;
    json_t *config;

    TRY(json_read_file(arena, path, &config, error));
    cli->config_path = path;
    for (size_t i = 1; i < OPTION_COUNT; i++) {
        enum option option = (enum option)i;
        const char *key = option_key(arena, option);
        json_t *value = json_object_get(config, key);

        if ((OPTIONS[i].traits & IS_SETTING) == 0)
            continue;
        keys[key_count++] = key;
        /* More often a script's slip than a wish for the default, which may be a laxer limit. */
        if (json_is_null(value))
            return FAIL(error, ERR_INPUT, "BAD_FIELD", "%s: %s is null; give it a value, or leave it out", path, key);
        if (value != NULL && !cli_has(cli, option))
            cli->values[i] = field_root(arena, value_from_config(arena, option, value, path_folder(arena, path)),
                                        text_format(arena, "%s: %s", path, key));
    }
    TRY_IN(field_object(field_root(arena, config, ""), keys, error), error, "%s", path);
    return OK;
}

static enum status read_account_config(struct cli *cli, const char *name, struct error *error)
{
    const char *folder;

    TRY(cli_folder(cli, OPTION_DIR, &folder, error));
    TRY(dev_check_running(cli->arena, folder, error));

    const char *path = dev_config_path(cli->arena, folder, name);
    if (strchr(name, '/') != NULL || !file_exists(path))
        return FAIL_HINT(error, ERR_INPUT, "UNKNOWN_ACCOUNT", "`tallyrod wallet balance` lists them",
                         "the local chain has no account \"%s\"", name);
    return read_config(cli, path, error);
}

/* Whether `after` has a connection that `before` lacks. */
static bool adds_connection(const struct cli *before, const struct cli *after)
{
    for (size_t i = 1; i < OPTION_COUNT; i++) {
        if ((OPTIONS[i].traits & IS_CONNECTION) != 0 && cli_has(after, (enum option)i) &&
            !cli_has(before, (enum option)i))
            return true;
    }
    return false;
}

static bool local_chain_is_running(const struct cli *cli)
{
    const char *folder;
    struct error absent;

    return cli_folder(cli, OPTION_DIR, &folder, &absent) == OK && dev_check_running(cli->arena, folder, &absent) == OK;
}

/* The local chain's owner token must not go to a wallet that was named, and is another. */
static enum status read_local_config(struct cli *cli, const char *name, struct error *error)
{
    static const enum option places[] = {OPTION_WALLET_URL, OPTION_WALLET_DIR};
    struct cli local = *cli;

    for (size_t i = 0; i < COUNT_OF(places); i++)
        local.values[places[i]] = (struct field){0};
    TRY(read_account_config(&local, name, error));
    for (size_t i = 0; i < COUNT_OF(places) && text_equal(name, "owner"); i++) {
        if (cli_has(cli, places[i]) && !json_equal(cli->values[places[i]].value, local.values[places[i]].value))
            return OK;
    }
    return read_account_config(cli, name, error);
}

enum status settings_complete(struct cli *cli, const char *local_name, struct error *error)
{
    const char *usual = xdg_path(cli->arena, "XDG_CONFIG_HOME", ".config", "config.json");
    const char *text;

    read_variables(cli);
    if (cli_has(cli, OPTION_CONFIG)) {
        if (cli_has(cli, OPTION_AS))
            return FAIL(error, ERR_INPUT, "BAD_USAGE", "give either --as or --config");
        TRY(cli_text(cli, OPTION_CONFIG, &text, error));
        return read_config(cli, text, error);
    }

    /* One who names a local chain must not be led by the default config or the default wallet to real money. */
    bool names_folder = cli_has(cli, OPTION_DIR);
    struct cli with_usual = *cli;

    if (!names_folder && usual != NULL && file_exists(usual))
        TRY(read_config(&with_usual, usual, error));
    if (cli_has(cli, OPTION_AS)) {
        cli->values[OPTION_DIR] = with_usual.values[OPTION_DIR];
        TRY(cli_text(cli, OPTION_AS, &text, error));
        return read_account_config(cli, text, error);
    }

    bool means_elsewhere = adds_connection(cli, &with_usual) || cli_has(cli, OPTION_NETWORK);
    *cli = with_usual;
    if (local_name == NULL || means_elsewhere || !(names_folder || local_chain_is_running(cli)))
        return OK;
    return names_folder ? read_account_config(cli, local_name, error) : read_local_config(cli, local_name, error);
}
