/* `tallyrod deploy`. */
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>

#include "base/file.h"
#include "base/text.h"
#include "chain/token.h"
#include "cli/command.h"
#include "cli/connect.h"
#include "cli/passphrase.h"
#include "codec/json.h"
#include "operate/deploy.h"
#include "operate/presets.h"
#include "wallet/signers.h"

enum { PANEL_MAX = 15, BASIS_POINTS = 10000, IDENTIFIER_BYTES_MAX = 32 };
/* Whoever copies a reveal from the pool must then wait longer than the original does for its block. */
enum { REVEAL_DELAY_BLOCKS = 2 };

static enum status read_window(const struct cli *cli, enum option option, int64_t *out_s, struct error *error)
{
    TRY(cli_duration(cli, option, out_s, error));
    if (*out_s < 1 || *out_s > WINDOW_S_MAX)
        return FAIL_FIELD(cli->values[option], error, "must be from 1s to 365d");
    return OK;
}

/* All that a constructor would refuse is refused here, before the escrow has been paid for. */
static enum status read_panel(const struct cli *cli, struct charter *out, struct error *error)
{
    struct field list;

    TRY(cli_value(cli, OPTION_PANEL, &list, error));
    TRY(field_addresses(list, PANEL_MAX, &out->panel, error));
    if (out->panel.count == 0)
        return FAIL_FIELD(list, error, "is empty");
    for (size_t i = 0; i < out->panel.count; i++) {
        if (address_is_zero(out->panel.items[i]) ||
            addresses_have((struct addresses){out->panel.items, i}, out->panel.items[i]))
            return FAIL_FIELD(field_at(list, i), error, "is zero, or is given twice");
    }
    out->panel_threshold = (int64_t)out->panel.count / 2 + 1;
    if (!cli_has(cli, OPTION_PANEL_THRESHOLD))
        return OK;
    return cli_integer(cli, OPTION_PANEL_THRESHOLD, out->panel_threshold, (int64_t)out->panel.count,
                       &out->panel_threshold, error);
}

static enum status read_charter(const struct cli *cli, const struct preset *preset, struct charter *out,
                                struct error *error)
{
    *out = (struct charter){.reveal_delay_blocks = REVEAL_DELAY_BLOCKS};
    TRY(read_panel(cli, out, error));
    TRY(read_window(cli, OPTION_DELIVERY_WINDOW_MIN, &out->delivery_window_s_min, error));
    TRY(read_window(cli, OPTION_VOTING_WINDOW_MIN, &out->voting_window_s_min, error));
    TRY(read_window(cli, OPTION_DISPUTE_WINDOW_MIN, &out->dispute_window_s_min, error));
    TRY(read_window(cli, OPTION_RULING_WINDOW, &out->ruling_window_s, error));
    TRY(cli_integer(cli, OPTION_APPEAL_BOND_BASIS_POINTS, 1, BASIS_POINTS, &out->appeal_bond_basis_points, error));
    TRY(cli_text(cli, OPTION_UMA_IDENTIFIER, &out->oracle_identifier, error));
    if (strlen(out->oracle_identifier) > IDENTIFIER_BYTES_MAX)
        return FAIL_FIELD(cli->values[OPTION_UMA_IDENTIFIER], error, "is over %d bytes", IDENTIFIER_BYTES_MAX);
    if (!cli_has(cli, OPTION_UMA_ORACLE) && !cli_has(cli, OPTION_UMA))
        return OK;
    if (cli_has(cli, OPTION_UMA_ORACLE) || preset == NULL)
        return cli_address(cli, OPTION_UMA_ORACLE, &out->oracle, error);
    return address_parse(preset->oracle, &out->oracle, error);
}

/* The file is for others, and a provider's key is in its URL's path, query or password. */
static enum status read_public_url(const struct cli *cli, const char *rpc_url, const char **out, struct error *error)
{
    if (cli_has(cli, OPTION_PUBLIC_RPC_URL))
        return cli_url(cli, OPTION_PUBLIC_RPC_URL, out, error);
    if (strpbrk(strstr(rpc_url, "://") + strlen("://"), "/?@") != NULL)
        return FAIL_HINT(error, ERR_INPUT, "MISSING_OPTION",
                         "give --public-rpc-url, which may be the same if it is no secret",
                         "rpc_url may hold a key, so it will not be written to a file that others are to read");
    *out = rpc_url;
    return OK;
}

static enum status read_network(const struct cli *cli, const struct preset *preset, const char *rpc_url,
                                struct network *out, struct error *error)
{
    *out = (struct network){.confirmations = CONFIRMATIONS_DEFAULT, .poll_ms = NETWORK_POLL_MS_DEFAULT};
    if (preset != NULL) {
        *out = (struct network){.chain_id = preset->chain_id,
                                .explorer_url = preset->explorer_url,
                                .confirmations = preset->confirmations,
                                .poll_ms = preset->poll_ms};
        TRY(address_parse(preset->token, &out->token.address, error));
    }
    if (preset == NULL || cli_has(cli, OPTION_TOKEN))
        TRY(cli_address(cli, OPTION_TOKEN, &out->token.address, error));
    if (cli_has(cli, OPTION_CONFIRMATIONS))
        TRY(cli_integer(cli, OPTION_CONFIRMATIONS, 0, CONFIRMATIONS_MAX, &out->confirmations, error));
    if (cli_has(cli, OPTION_POLL_MS))
        TRY(cli_integer(cli, OPTION_POLL_MS, NETWORK_POLL_MS_MIN, NETWORK_POLL_MS_MAX, &out->poll_ms, error));
    TRY(cli_url(cli, OPTION_NODE_URL, &out->node_url, error));
    return read_public_url(cli, rpc_url, &out->rpc_url, error);
}

static enum status check_has_code(struct rpc chain, struct arena *arena, const char *name, struct address address,
                                  struct error *error)
{
    struct bytes code;

    TRY(eth_code(chain, arena, address, BLOCK_LATEST, &code, error));
    if (code.length == 0)
        return FAIL_HINT(error, ERR_INPUT, "NO_CONTRACT", "check that rpc_url leads to the chain that you mean",
                         "there is no %s at %s", name, address_format(address).text);
    return OK;
}

static enum status survey(const struct deployment *deployment, struct arena *arena, struct network *network,
                          struct error *error)
{
    struct rpc chain = deployment->chain;

    TRY(network->chain_id != 0 ? eth_check_chain(chain, arena, network->chain_id, error)
                               : eth_chain_id(chain, arena, &network->chain_id, error));
    if (!address_is_zero(deployment->charter.oracle))
        TRY(check_has_code(chain, arena, "oracle", deployment->charter.oracle, error));
    TRY(check_has_code(chain, arena, "token", network->token.address, error));
    TRY(token_read(chain, arena, network->token.address, &network->token, error));
    return token_check(chain, arena, network, error);
}

static enum status unlock(const struct cli *cli, struct signer *out, struct error *error)
{
    const char *name = "main";
    const struct share *share;
    struct keyring keyring;
    const char *folder;
    int64_t timeout_s;

    TRY(cli_folder(cli, OPTION_WALLET_DIR, &folder, error));
    if (cli_has(cli, OPTION_ACCOUNT))
        TRY(cli_text(cli, OPTION_ACCOUNT, &name, error));
    TRY(keyring_check_name(name, error));
    if (!keyring_has(cli->arena, folder, name))
        return FAIL_HINT(error, ERR_INPUT, "UNKNOWN_ACCOUNT", "make one with `tallyrod wallet init`, and send it gas",
                         "%s has no account \"%s\" to deploy from", folder, name);
    TRY(cli_duration(cli, OPTION_SIGNER_TIMEOUT, &timeout_s, error));
    TRY(passphrase_open_keyring(cli, &keyring, error));
    return signers_open(cli->arena, keyring, name, (struct signer_means){cli->http, timeout_s * 1000, NULL}, out,
                        &share, error);
}

static void show_deployed(struct field result)
{
    struct field contracts = field_get(field_get(result, "network"), "contracts");

    for (enum contract contract = 0; (int)contract < CONTRACT_COUNT; contract++) {
        if (field_present(field_get(contracts, network_contract_name(contract))))
            (void)printf("%-12s %s\n", network_contract_name(contract),
                         shown(contracts, network_contract_name(contract)));
    }
    (void)printf("Give %s to all who take part. These contracts have had no audit.\n", shown(result, "network_file"));
}

/* What was added to the file by hand is kept, when a later run adds a contract. */
static enum status write_network(struct arena *arena, const char *path, json_t *network, struct error *error)
{
    json_t *earlier;

    if (file_exists(path)) {
        TRY(json_read_file(arena, path, &earlier, error));
        (void)json_object_update_missing(json_object_get(network, "contracts"), json_object_get(earlier, "contracts"));
        (void)json_object_update_missing(network, earlier);
    }
    TRY(json_write_file(path, network, error));
    return chmod(path, S_IRUSR | S_IWUSR | S_IRGRP | S_IROTH) == 0 ? OK : FAIL_SYSTEM(error, "cannot share %s", path);
}

enum status run_deploy(struct cli *cli, struct error *error)
{
    struct arena *arena = cli->arena;
    struct deployment deployment = {0};
    const struct preset *preset = NULL;
    const char *path = "network.json";
    struct network network;
    const char *rpc_url;

    if (cli_has(cli, OPTION_PRESET))
        TRY(preset_read(cli->values[OPTION_PRESET], &preset, error));
    if (cli_has(cli, OPTION_OUTPUT))
        TRY(cli_text(cli, OPTION_OUTPUT, &path, error));
    TRY(cli_url(cli, OPTION_RPC_URL, &rpc_url, error));
    TRY(read_network(cli, preset, rpc_url, &network, error));
    TRY(read_charter(cli, preset, &deployment.charter, error));
    TRY(connect_fee_ceiling(cli, &deployment.fee_ceiling, error));
    deployment.chain = rpc_for_chain(cli->http, rpc_url);
    deployment.record_path = text_format(arena, "%s.deployment", path);
    if (file_exists(path) && !file_exists(deployment.record_path))
        return FAIL_HINT(error, ERR_INPUT, "FILE_EXISTS", "give another --output", "%s is another deployment's", path);
    TRY(survey(&deployment, arena, &network, error));
    TRY(unlock(cli, &deployment.signer, error));
    TRY_IN(file_lock(arena, text_format(arena, "%s.lock", path), error), error, "cannot deploy");
    TRY(deploy_contracts(&deployment, arena, &network, error));

    json_t *json = network_to_json(arena, &network);
    TRY(write_network(arena, path, json, error));
    TRY(file_remove(text_format(arena, "%s.lock", path), error));
    cli_print(
        cli,
        json_make(arena, "{ss sO}", "network_file", text_from_bytes(arena, bytes_from_text(path)), "network", json),
        show_deployed);
    return OK;
}
