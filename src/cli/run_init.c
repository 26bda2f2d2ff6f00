/* `tallyrod init`: writes a role's config file. What no flag or variable gives, it asks for on a terminal. */
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "base/embedded.h"
#include "base/file.h"
#include "base/text.h"
#include "cli/command.h"
#include "cli/connect.h"
#include "cli/passphrase.h"
#include "cli/settings.h"
#include "codec/json.h"
#include "crypto/hash.h"
#include "threshold/link.h"
#include "wallet/keyring.h"

enum { QUESTIONS_MAX = 5, ANSWER_BYTES_MAX = 4096 };

static const struct role {
    const char *name;
    const char *command;
    const char *pact; /* among the examples; or NULL */
    enum option folder;
    enum option questions[QUESTIONS_MAX];
} ROLES[] = {
    {"wallet", "wallet serve", NULL, OPTION_WALLET_DIR, {OPTION_NETWORK}},
    {"cosigner", "cosigner", NULL, OPTION_WALLET_DIR, {OPTION_NETWORK, OPTION_LINK_TO}},
    {"node", "node", NULL, OPTION_STATE_DIR, {OPTION_NETWORK}},
    {"gate", "gate", "seller", OPTION_STATE_DIR, {OPTION_NETWORK, OPTION_WALLET_URL, OPTION_UPSTREAM, OPTION_PRICE}},
    {"buyer", "pay URL --max 0.05", "buyer", OPTION_STATE_DIR, {OPTION_NETWORK, OPTION_WALLET_URL}},
    {"client",
     "job post --task TEXT --reward 5",
     "client",
     OPTION_STATE_DIR,
     {OPTION_NETWORK, OPTION_WALLET_URL, OPTION_COMMITTEE}},
    {"provider",
     "agent provider",
     "provider",
     OPTION_STATE_DIR,
     {OPTION_NETWORK, OPTION_WALLET_URL, OPTION_TRUSTED_EVALUATORS, OPTION_BRAIN}},
    {"evaluator", "agent evaluator", "evaluator", OPTION_STATE_DIR, {OPTION_NETWORK, OPTION_WALLET_URL, OPTION_BRAIN}},
    {"watcher", "agent watcher", "watcher", OPTION_STATE_DIR, {OPTION_NETWORK, OPTION_WALLET_URL}},
    {"evidence", "evidence serve", NULL, OPTION_EVIDENCE_DIR, {OPTION_END}},
};

/* A secret that is in the environment for one role must not come to lie in another's file. */
static bool is_used_by(const struct role *role, enum option option)
{
    bool has_brain =
        text_equal(role->name, "node") || text_equal(role->name, "provider") || text_equal(role->name, "evaluator");

    if (option == OPTION_DATABASE_URL)
        return text_equal(role->name, "node") || text_equal(role->name, "gate");
    if (option == OPTION_MODEL || option == OPTION_MODEL_URL || option == OPTION_MODEL_KEY)
        return has_brain;
    if (option == OPTION_LINK_TO)
        return text_equal(role->name, "cosigner");
    if (option == OPTION_WALLET_DIR || option == OPTION_PASSPHRASE_FILE)
        return role->folder == OPTION_WALLET_DIR;
    return true;
}

static bool can_ask(const struct cli *cli)
{
    return isatty(STDIN_FILENO) && !cli_has(cli, OPTION_JSON);
}

static enum status ask(struct arena *arena, const char *question, const char *usual, const char **out,
                       struct error *error)
{
    char line[ANSWER_BYTES_MAX];

    (void)fprintf(stderr, "%s%s: ", question, usual != NULL ? text_format(arena, " [%s]", usual) : "");
    if (fgets(line, sizeof line, stdin) == NULL)
        return FAIL(error, ERR_INPUT, "BAD_USAGE", "the answers ended early, so nothing was written");
    *out = text_trim(arena, line);
    if (**out == '\0' && usual != NULL)
        *out = usual;
    return OK;
}

static enum status read_role(const struct cli *cli, const struct role **out, struct error *error)
{
    const char *names[COUNT_OF(ROLES) + 1] = {0};
    struct buffer all = {.arena = cli->arena};
    const char *name = cli->arguments[0];
    size_t index;

    for (size_t i = 0; i < COUNT_OF(ROLES); i++) {
        names[i] = ROLES[i].name;
        buffer_format(&all, "%s%s", i > 0 ? ", " : "", names[i]);
    }
    if (name == NULL && !can_ask(cli))
        return FAIL(error, ERR_INPUT, "BAD_USAGE", "`init` needs a ROLE: %s", buffer_text(&all));
    if (name == NULL)
        TRY(ask(cli->arena, text_format(cli->arena, "Role (%s)", buffer_text(&all)), NULL, &name, error));
    TRY(field_choice(field_root(cli->arena,
                                json_make(cli->arena, "s", text_from_bytes(cli->arena, bytes_from_text(name))),
                                "the role"),
                     names, &index, error));
    *out = &ROLES[index];
    return OK;
}

static bool is_answered(const struct cli *cli, enum option option)
{
    return cli_has(cli, option) || (option == OPTION_BRAIN && cli_has(cli, OPTION_MODEL)) ||
           (option == OPTION_UPSTREAM && cli_has(cli, OPTION_EXEC));
}

/* The price is checked against the token, so the network must come first. */
static enum status check_answer(const struct cli *cli, enum option option, struct error *error)
{
    const struct network *network;
    const struct address *addresses;
    struct amount price;
    const char *text;
    size_t count;

    if (option == OPTION_NETWORK || option == OPTION_PRICE) {
        TRY(cli_text(cli, OPTION_NETWORK, &text, error));
        TRY(connect_network(cli, &network, error));
        return option == OPTION_PRICE ? cli_amount(cli, option, network->token.asset, &price, error) : OK;
    }
    if ((OPTIONS[option].traits & IS_LIST) != 0)
        return cli_addresses(cli, option, &addresses, &count, error);
    if (option == OPTION_LINK_TO) {
        TRY(cli_text(cli, option, &text, error));
        return link_check_address(cli->arena, text, error);
    }
    if (!cli_has(cli, option) && is_answered(cli, option))
        return OK;
    return option == OPTION_BRAIN ? cli_text(cli, option, &text, error) : cli_url(cli, option, &text, error);
}

static enum status settle(struct cli *cli, enum option option, struct error *error)
{
    const struct option_entry *entry = &OPTIONS[option];
    const char *answer;

    if (is_answered(cli, option) || !can_ask(cli))
        return check_answer(cli, option, error);
    for (;;) {
        TRY(ask(cli->arena, text_format(cli->arena, "%s (%s)", option_key(cli->arena, option), entry->help),
                entry->fallback, &answer, error));
        settings_give(cli, option, answer);
        if (answer[0] != '\0' && check_answer(cli, option, error) == OK)
            return OK;
        if (answer[0] != '\0')
            (void)fprintf(stderr, "%s\n", text_printable(cli->arena, error->detail));
    }
}

static enum status put_text(struct arena *arena, json_t *config, enum option option, const char *text,
                            struct error *error)
{
    if ((OPTIONS[option].traits & IS_PATH) != 0)
        text = path_absolute(arena, text);
    if (!text_is_valid(bytes_from_text(text)))
        return FAIL(error, ERR_INPUT, "BAD_FIELD", "%s is not UTF-8 text", option_key(arena, option));
    json_put(config, option_key(arena, option), json_make(arena, "s", text));
    return OK;
}

static enum status put_given(const struct cli *cli, const struct role *role, json_t *config, struct error *error)
{
    const struct command *init = COMMANDS;

    while (init->run != run_init)
        init++;
    for (const enum option *option = init->options; *option != OPTION_END; option++) {
        json_t *value = cli->values[*option].value;

        if (value == NULL || (OPTIONS[*option].traits & IS_SETTING) == 0)
            continue;
        if (!is_used_by(role, *option) && cli_source(cli, *option) == SOURCE_FLAG)
            return FAIL_FIELD(cli->values[*option], error, "the role %s has no use for it", role->name);
        if (!is_used_by(role, *option))
            continue;
        if (json_is_string(value))
            TRY(put_text(cli->arena, config, *option, json_string_value(value), error));
        else
            json_put(config, option_key(cli->arena, *option), value);
    }
    return OK;
}

static enum status make_config(const struct cli *cli, const struct role *role, json_t **out, struct error *error)
{
    static const enum option node_tokens[] = {OPTION_NODE_TOKEN, OPTION_TRIGGER_TOKEN, OPTION_METRICS_TOKEN};
    const char *folder;

    *out = json_make(cli->arena, "{}");
    TRY(put_given(cli, role, *out, error));
    TRY(cli_folder(cli, role->folder, &folder, error));
    for (size_t i = 0; i < COUNT_OF(node_tokens) && text_equal(role->name, "node"); i++)
        TRY(put_text(cli->arena, *out, node_tokens[i], hash_format(hash_random()).text + strlen("0x"), error));
    if (role->pact != NULL && !cli_has(cli, OPTION_WALLET_URL))
        TRY(put_text(cli->arena, *out, OPTION_WALLET_URL, OPTIONS[OPTION_WALLET_URL].fallback, error));
    return put_text(cli->arena, *out, role->folder, folder, error);
}

static enum status make_key(const struct cli *cli, json_t *result, struct error *error)
{
    const char *name = "main";
    struct keyring keyring;
    struct address address;
    const char *folder;

    TRY(cli_folder(cli, OPTION_WALLET_DIR, &folder, error));
    if (!keyring_is_empty(cli->arena, folder))
        return OK;
    if (cli_has(cli, OPTION_ACCOUNT))
        TRY(cli_text(cli, OPTION_ACCOUNT, &name, error));
    TRY(keyring_check_new_name(cli->arena, folder, name, error));
    TRY(passphrase_open_keyring(cli, &keyring, error));
    TRY(keyring_add(cli->arena, keyring, name, &address, error));
    json_put(result, "address", json_make(cli->arena, "s", address_format(address).text));
    return OK;
}

static void add_step(struct arena *arena, json_t *result, const char *step)
{
    json_push(json_object_get(result, "next"), json_make(arena, "s", text_from_bytes(arena, bytes_from_text(step))));
}

/* It is only a draft, since its budget is for the owner to choose. */
static enum status draft_pact(const struct cli *cli, const struct role *role, const char *config_path, json_t *result,
                              struct error *error)
{
    struct arena *arena = cli->arena;
    const char *path = text_format(arena, "%s/%s-pact.json", path_folder(arena, config_path), role->name);
    const char *account = "main";

    if (cli_has(cli, OPTION_ACCOUNT))
        TRY(cli_text(cli, OPTION_ACCOUNT, &account, error));
    if (!file_exists(path))
        TRY(file_write_new(path, embedded_file(text_format(arena, "examples/pacts/%s.json", role->pact)), error));
    add_step(arena, result, text_format(arena, "$EDITOR %s", text_for_shell(arena, path)));
    add_step(arena, result,
             text_format(arena, "tallyrod pact create %s --account %s --save-to %s", text_for_shell(arena, path),
                         text_for_shell(arena, account), text_for_shell(arena, config_path)));
    return OK;
}

static const char *list_settings(struct field settings)
{
    struct buffer all = {.arena = settings.arena};

    for (size_t i = 0; i < json_array_size(settings.value); i++)
        buffer_format(&all, "%s%s", i > 0 ? ", " : "", shown(field_at(settings, i), NULL));
    return buffer_text(&all);
}

static void show_result(struct field result)
{
    struct field next = field_get(result, "next");

    (void)printf("Wrote %s, with %s.\n", shown(result, "config"), list_settings(field_get(result, "settings")));
    if (field_present(field_get(result, "address")))
        (void)printf("The wallet's account is %s. Send it gas, and back up the wallet with its passphrase.\n",
                     shown(result, "address"));
    (void)printf("Next:\n");
    for (size_t i = 0; i < json_array_size(next.value); i++)
        (void)printf("  %s\n", shown(field_at(next, i), NULL));
}

enum status run_init(struct cli *cli, struct error *error)
{
    struct arena *arena = cli->arena;
    const struct role *role;
    json_t *config;

    TRY(read_role(cli, &role, error));

    const char *path = xdg_path(arena, "XDG_CONFIG_HOME", ".config", text_format(arena, "%s.json", role->name));
    if (cli_has(cli, OPTION_OUTPUT) || path == NULL)
        TRY(cli_text(cli, OPTION_OUTPUT, &path, error));
    path = path_absolute(arena, path);
    if (file_exists(path))
        return FAIL_HINT(error, ERR_INPUT, "FILE_EXISTS", "edit it, or give another --output", "%s exists already",
                         path);
    for (const enum option *option = role->questions; *option != OPTION_END; option++)
        TRY(settle(cli, *option, error));
    TRY(make_config(cli, role, &config, error));

    json_t *result = json_make(arena, "{ss ss s[] s[]}", "role", role->name, "config",
                               text_from_bytes(arena, bytes_from_text(path)), "settings", "next");
    for (void *at = json_object_iter(config); at != NULL; at = json_object_iter_next(config, at))
        json_push(json_object_get(result, "settings"), json_make(arena, "s", json_object_iter_key(at)));
    TRY(folder_create(path_folder(arena, path), error));
    if (text_equal(role->name, "wallet"))
        TRY(make_key(cli, result, error));
    if (role->pact != NULL)
        TRY(draft_pact(cli, role, path, result, error));
    TRY(json_write_file(path, config, error));
    add_step(arena, result, text_format(arena, "tallyrod doctor --config %s", text_for_shell(arena, path)));
    add_step(arena, result, text_format(arena, "tallyrod %s --config %s", role->command, text_for_shell(arena, path)));
    cli_print(cli, result, show_result);
    return OK;
}
