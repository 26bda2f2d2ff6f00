/* `tallyrod doctor`. It checks whatever its settings name. */
#include <inttypes.h>
#include <stdio.h>

#include "base/file.h"
#include "base/text.h"
#include "cli/brain_settings.h"
#include "cli/command.h"
#include "cli/connect.h"
#include "cli/stores.h"
#include "codec/json.h"
#include "operate/doctor.h"

#define SETTING_HINT "mend that setting"

/* Whether the config is one that `init` wrote for a role, and that has not been given its Pact since. */
static bool lacks_pact(const struct cli *cli)
{
    static const enum option signs[] = {OPTION_UPSTREAM, OPTION_EXEC, OPTION_COMMITTEE, OPTION_TRUSTED_EVALUATORS,
                                        OPTION_WALLET_URL};
    static const enum option others[] = {OPTION_PACT_TOKEN,  OPTION_ORCHESTRATOR_TOKEN, OPTION_FACILITATOR,
                                         OPTION_OWNER_TOKEN, OPTION_WALLET_DIR,         OPTION_TRIGGER_TOKEN};
    bool needs_one = false;

    for (size_t i = 0; i < COUNT_OF(signs); i++)
        needs_one |= cli_source(cli, signs[i]) == SOURCE_CONFIG;
    for (size_t i = 0; i < COUNT_OF(others); i++)
        needs_one &= !cli_has(cli, others[i]);
    return needs_one;
}

static void check_pacts(const struct cli *cli, struct checkup *checkup, const struct network *network,
                        struct amount low_gas)
{
    static const enum option tokens[] = {OPTION_PACT_TOKEN, OPTION_ORCHESTRATOR_TOKEN};
    struct wallet_client wallet = {0};
    struct error error;

    if (lacks_pact(cli)) {
        error_set(&error, ERR_INPUT, "MISSING_SETTING", "the config has no pact_token");
        doctor_note_failure(checkup, "pact", &error, "have the owner run `tallyrod pact create --save-to` on it");
    }
    for (size_t i = 0; i < COUNT_OF(tokens); i++) {
        if (cli_optional_token(cli, tokens[i], &wallet.token, &error) != OK ||
            cli_url(cli, OPTION_WALLET_URL, &wallet.url, &error) != OK)
            doctor_note_failure(checkup, "pact", &error, SETTING_HINT);
        else if (wallet.token != NULL)
            doctor_check_pact(checkup, network, wallet, low_gas);
    }
}

/* A default folder is checked only by one who has no config file, since that says what the role uses. */
static const char *folder_in_use(const struct cli *cli, enum option option)
{
    struct error no_home;
    const char *folder;

    if (cli_folder(cli, option, &folder, &no_home) != OK || !file_exists(folder))
        return NULL;
    return cli_has(cli, option) || option == OPTION_STATE_DIR || cli->config_path == NULL ? folder : NULL;
}

static void check_network(const struct cli *cli, struct checkup *checkup)
{
    const char *wallet_folder = folder_in_use(cli, OPTION_WALLET_DIR);
    const struct network *network;
    struct amount low_gas;
    struct error error;

    /* A kernel needs no chain. */
    if (!cli_has(cli, OPTION_NETWORK) && cli_has(cli, OPTION_EVIDENCE_DIR))
        return;
    if (connect_network(cli, &network, &error) != OK ||
        cli_amount(cli, OPTION_LOW_GAS, family_coin(FAMILY_EVM), &low_gas, &error) != OK) {
        doctor_note_failure(checkup, "chain", &error, SETTING_HINT);
        return;
    }
    if (!doctor_check_chain(checkup, network))
        return;
    doctor_check_node(checkup, network);
    check_pacts(cli, checkup, network, low_gas);
    if (wallet_folder != NULL)
        doctor_check_accounts(checkup, network, wallet_folder, low_gas);
}

static void check_files(const struct cli *cli, struct checkup *checkup)
{
    static const enum option files[] = {OPTION_PASSPHRASE_FILE, OPTION_TLS_KEY};
    static const enum option folders[] = {OPTION_WALLET_DIR, OPTION_EVIDENCE_DIR, OPTION_STATE_DIR};
    bool has_secret = cli_source(cli, OPTION_DATABASE_URL) == SOURCE_CONFIG;
    struct db_home home;
    struct error error;

    for (size_t i = 1; i < OPTION_COUNT; i++)
        has_secret |= (OPTIONS[i].traits & IS_SECRET) != 0 && cli_source(cli, (enum option)i) == SOURCE_CONFIG;
    if (has_secret && cli->config_path != NULL)
        doctor_check_private(checkup, cli->config_path);
    for (size_t i = 0; i < COUNT_OF(files); i++) {
        if (json_is_string(cli->values[files[i]].value))
            doctor_check_private(checkup, json_string_value(cli->values[files[i]].value));
    }
    for (size_t i = 0; i < COUNT_OF(folders); i++) {
        const char *folder = folder_in_use(cli, folders[i]);

        if (folder != NULL)
            doctor_check_private(checkup, folder);
        if (folder != NULL && folders[i] != OPTION_STATE_DIR)
            doctor_check_stores(checkup, (struct db_home){.folder = folder});
    }
    if (connect_home(cli, &home, &error) != OK)
        doctor_note_failure(checkup, "stores", &error, SETTING_HINT);
    else
        doctor_check_stores(checkup, home);
}

static void check_services(const struct cli *cli, struct checkup *checkup)
{
    const struct model_settings *model;
    const struct blob_stores *stores;
    struct error error;

    if (cli_open_stores(cli, &stores, &error) != OK)
        doctor_note_failure(checkup, "stores", &error, SETTING_HINT);
    else
        doctor_check_public_stores(checkup, stores);
    if (cli_read_model(cli, &model, &error) != OK)
        doctor_note_failure(checkup, "model", &error, SETTING_HINT);
    else if (model != NULL)
        doctor_check_model(checkup, model);
}

static void show_findings(struct field result)
{
    struct field checks = field_get(result, "checks");

    for (size_t i = 0; i < json_array_size(checks.value); i++) {
        struct field check = field_at(checks, i);

        (void)printf("%-8s %-12s %s\n", shown(check, "status"), shown(check, "check"), shown(check, "detail"));
        if (json_string_length(field_get(check, "hint").value) > 0)
            (void)printf("%21s %s\n", "to mend:", shown(check, "hint"));
    }
}

enum status run_doctor(struct cli *cli, struct error *error)
{
    struct checkup checkup = {cli->arena, cli->http, json_make(cli->arena, "[]"), 0};

    check_network(cli, &checkup);
    check_files(cli, &checkup);
    check_services(cli, &checkup);
    cli_print(cli, json_make(cli->arena, "{sb sO}", "healthy", checkup.failures == 0, "checks", checkup.findings),
              show_findings);
    if (checkup.failures > 0)
        return FAIL(error, ERR_CONFLICT, "CHECKS_FAILED", "%" PRId64 " of the checks failed", checkup.failures);
    return OK;
}
