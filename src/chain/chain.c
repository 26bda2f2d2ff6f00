#include "chain/binding.h"

#include <inttypes.h>
#include <string.h>

#include "base/clock.h"
#include "base/stop.h"
#include "base/text.h"
#include "codec/hex.h"

static const struct chain_binding *of(enum family family)
{
    return family == FAMILY_STELLAR ? &STELLAR_CHAIN : &EVM_CHAIN;
}

enum status chain_check_network(struct rpc rpc, struct arena *arena, const struct network *network, struct error *error)
{
    return of(network->family)->check_network(rpc, arena, network, error);
}

enum status chain_head(struct rpc rpc, struct arena *arena, struct block *out, struct error *error)
{
    return of(rpc.family)->head(rpc, arena, out, error);
}

enum status chain_now(struct rpc rpc, struct arena *arena, int64_t *out_s, struct error *error)
{
    return of(rpc.family)->now(rpc, arena, out_s, error);
}

enum status chain_native_balance(struct rpc rpc, struct arena *arena, struct address account, struct amount *out,
                                 struct error *error)
{
    return of(rpc.family)->native_balance(rpc, arena, account, out, error);
}

enum status chain_token_balance(struct rpc rpc, struct arena *arena, const struct token *token, struct address account,
                                struct amount *out, struct error *error)
{
    return of(rpc.family)->token_balance(rpc, arena, token, account, out, error);
}

enum status chain_or_nothing(enum status status, struct amount *balance, const struct error *error)
{
    if (status == OK || !(error_is(error, "ACCOUNT_NOT_FUNDED") || error_is(error, "TRUSTLINE_MISSING")))
        return status;
    *balance = AMOUNT_ZERO;
    return OK;
}

enum status chain_call_cost(struct rpc rpc, struct arena *arena, int64_t gas, struct amount *out, struct error *error)
{
    return of(rpc.family)->call_cost(rpc, arena, gas, out, error);
}

struct contract_call chain_transfer_call(struct arena *arena, const struct network *network,
                                         struct plain_transfer transfer, struct amount *out_value)
{
    *out_value = AMOUNT_ZERO;
    return of(network->family)->transfer_call(arena, network, transfer, out_value);
}

enum status chain_receipt(struct rpc rpc, struct arena *arena, struct hash transaction, struct receipt *out,
                          struct error *error)
{
    return of(rpc.family)->receipt(rpc, arena, transaction, out, error);
}

enum status chain_explain_failure(struct rpc rpc, struct arena *arena, const struct receipt *receipt,
                                  struct contract_call call, struct error *error)
{
    return of(rpc.family)->explain_failure(rpc, arena, receipt, call, error);
}

struct amount chain_paid_in(struct arena *arena, const struct network *network, const struct receipt *receipt,
                            struct address from, struct address to)
{
    return of(network->family)->paid_in(arena, network, receipt, from, to);
}

struct hash_text chain_format_hash(enum family family, struct hash transaction)
{
    struct hash_text text = hash_format(transaction);

    if (family == FAMILY_STELLAR)
        memmove(text.text, text.text + strlen("0x"), sizeof text.text - strlen("0x"));
    return text;
}

enum status chain_read_hash(struct field field, struct hash *out, struct error *error)
{
    const char *text;

    TRY(field_text(field, &text, error));
    TRY_FIELD(hash_parse(hex_has_prefix(text) ? text : text_format(field.arena, "0x%s", text), out, error), field,
              error);
    return OK;
}

enum status chain_check_gas(struct rpc rpc, struct arena *arena, struct address account, struct amount cost,
                            struct error *error)
{
    struct amount balance;

    TRY(chain_native_balance(rpc, arena, account, &balance, error));
    if (amount_compare(balance, cost) < 0)
        return FAIL_HINT(error, ERR_CONFLICT, "NOT_ENOUGH_GAS",
                         "send it some; on the local chain, use `tallyrod dev fund`",
                         "%s has %s for gas, but this could cost %s", address_format(account).text,
                         amount_describe(balance, family_coin(rpc.family)).text,
                         amount_describe(cost, family_coin(rpc.family)).text);
    return OK;
}

enum status chain_wait_receipt(struct rpc rpc, struct arena *arena, struct hash transaction, struct patience patience,
                               struct receipt *out, struct error *error)
{
    int64_t deadline_ms = clock_monotonic_ms() + patience.wait_s * 1000;
    int64_t pause_ms = 10;

    do {
        enum status status = chain_receipt(rpc, arena, transaction, out, error);

        if (status == ERR_UNREACHABLE)
            error_add_context(error, "transaction %s was sent, but its outcome is unknown",
                              hash_format(transaction).text);
        if (status != ERR_NOT_FOUND)
            return status;
        TRY(stop_or_sleep(pause_ms, error));
        pause_ms = 2 * pause_ms < patience.poll_ms ? 2 * pause_ms : patience.poll_ms;
    } while (clock_monotonic_ms() < deadline_ms);
    return FAIL_HINT(error, ERR_UNREACHABLE, "NOT_MINED", "it may still land, so look it up before trying again",
                     "transaction %s is not in a block after %" PRId64 " seconds", hash_format(transaction).text,
                     patience.wait_s);
}
