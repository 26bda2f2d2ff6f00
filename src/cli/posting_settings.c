#include "cli/posting_settings.h"

#include "base/file.h"
#include "base/text.h"
#include "cli/connect.h"
#include "codec/document.h"
#include "market/appeal.h"
#include <string.h>

static enum status read_committee(const struct cli *cli, struct terms *out, struct error *error)
{
    const struct address *members;
    size_t size;

    TRY(cli_addresses(cli, OPTION_COMMITTEE, &members, &size, error));
    if (size > COMMITTEE_MAX)
        return FAIL(error, ERR_INPUT, "BAD_COMMITTEE", "a committee of %zu is over the limit of %d", size,
                    COMMITTEE_MAX);
    out->committee.size = size;
    memcpy(out->committee.members, members, size * sizeof *members);
    out->quorum = (int64_t)size / 2 + 1;
    return cli_has(cli, OPTION_QUORUM) ? cli_integer(cli, OPTION_QUORUM, 0, INT32_MAX, &out->quorum, error) : OK;
}

enum status cli_read_posting_terms(const struct cli *cli, const struct network *network, struct posting *out,
                                   struct error *error)
{
    struct terms *terms = &out->terms;
    struct field arbiter;

    TRY(cli_value(cli, OPTION_ARBITER, &arbiter, error));
    TRY(network_read_address(network, arbiter, &terms->arbiter, error));
    TRY(cli_duration(cli, OPTION_DEADLINE, &out->bidding_s, error));
    TRY(cli_duration(cli, OPTION_DELIVERY_WINDOW, &terms->delivery_window_s, error));
    TRY(cli_duration(cli, OPTION_VOTING_WINDOW, &terms->voting_window_s, error));
    TRY(cli_duration(cli, OPTION_DISPUTE_WINDOW, &terms->dispute_window_s, error));
    return read_committee(cli, terms, error);
}

static enum status read_task(const struct cli *cli, const char **out, struct error *error)
{
    bool is_inline;

    /* A kind can say all that there is to say. */
    if (cli_has(cli, OPTION_KIND) && !cli_has(cli, OPTION_TASK) && !cli_has(cli, OPTION_TASK_FILE))
        return cli_text(cli, OPTION_KIND, out, error);
    TRY(cli_either(cli, OPTION_TASK, OPTION_TASK_FILE, &is_inline, error));
    TRY(cli_text(cli, is_inline ? OPTION_TASK : OPTION_TASK_FILE, out, error));
    if (!is_inline)
        TRY(document_read(cli->arena, *out, out, error));
    *out = text_trim(cli->arena, *out);
    if (**out == '\0')
        return FAIL(error, ERR_INPUT, "BAD_SPEC", "the task is empty");
    return OK;
}

static enum status read_spec(const struct cli *cli, struct posting *out, struct error *error)
{
    const char *path;

    TRY(read_task(cli, &out->spec.task, error));
    TRY(cli_text(cli, OPTION_KIND, &out->spec.kind, error));
    TRY(cli_text(cli, OPTION_CRITERIA, &out->spec.criteria, error));
    TRY(cli_optional_text(cli, OPTION_INPUT, &path, error));
    if (path == NULL)
        return OK;
    if (text_equal(path, "-") && cli_has(cli, OPTION_TASK_FILE) &&
        text_equal(json_string_value(cli->values[OPTION_TASK_FILE].value), "-"))
        return FAIL(error, ERR_INPUT, "BAD_USAGE", "the task and the input cannot both be standard input");
    out->spec.input_name = text_from_bytes(cli->arena, bytes_from_text(path_name(path)));
    return blob_spool_file(cli->arena, path, &out->input_fd, error);
}

static enum status read_terms(const struct cli *cli, const struct network *network, struct posting *out,
                              struct error *error)
{
    struct terms *terms = &out->terms;

    TRY(cli_amount(cli, OPTION_REWARD, network->token.asset, &terms->reward, error));
    TRY(cli_amount(cli, OPTION_FEE, network->token.asset, &terms->fee, error));
    TRY(cli_amount(cli, OPTION_BOND, network->token.asset, &terms->bond, error));
    return cli_read_posting_terms(cli, network, out, error);
}

/* The escrow refuses an arbiter with no code only after the Pact has been charged, and takes any other contract,
 * to which nobody could appeal. */
static enum status check_arbiter(const struct market *market, struct arena *arena, struct address arbiter,
                                 struct error *error)
{
    int64_t window_s;
    enum status status = arbiter_read_window(market->chain, arena, arbiter, &window_s, error);

    if (status != ERR_INPUT && status != ERR_REVERTED)
        return status;
    return FAIL_HINT(error, ERR_INPUT, "NO_CONTRACT", "check --arbiter, and contracts.arbiter in the network file",
                     "there is no arbiter at %s", address_format(arbiter).text);
}

enum status cli_prepare_posting(const struct cli *cli, struct market *out_market, struct posting *out,
                                struct error *error)
{
    const struct network *network;

    *out = (struct posting){0};
    TRY(read_spec(cli, out, error));
    TRY(connect_network(cli, &network, error));
    TRY(read_terms(cli, network, out, error));
    TRY(connect_agent(cli, out_market, error));
    return check_arbiter(out_market, cli->arena, out->terms.arbiter, error);
}
