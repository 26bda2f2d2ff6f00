#include "chain/binding.h"

#include "base/text.h"
#include "chain/soroban.h"

/* In stroops. Most calls cost a hundredth of this, but one that makes or renews entries pays their rent. */
enum { CALL_COST = 2000000 };

static enum status check_token(struct rpc rpc, struct arena *arena, const struct token *token, struct error *error)
{
    struct soroban_call call = {.contract = address_to_stellar(token->address), .function = "decimals"};
    struct sc_value value;
    uint64_t decimals;

    TRY(soroban_read(rpc, arena, call, 0, &value, error));
    if (!sc_to_number(value, &decimals) || decimals != token->asset.decimals)
        return FAIL_HINT(error, ERR_INPUT, "WRONG_TOKEN", "mend the token in the network file",
                         "the token does not have %u decimals", token->asset.decimals);
    call.function = "symbol";
    TRY(soroban_read(rpc, arena, call, 0, &value, error));
    if (value.type != SC_STRING || !bytes_equal(value.bytes, bytes_from_text(token->asset.symbol)))
        return FAIL_HINT(error, ERR_INPUT, "WRONG_TOKEN", "mend the token in the network file",
                         "the token's symbol is not %s", token->asset.symbol);
    return OK;
}

static enum status check_network(struct rpc rpc, struct arena *arena, const struct network *network,
                                 struct error *error)
{
    struct soroban_call call = {.contract = address_to_stellar(network->vault), .function = "token"};
    struct sc_value held = {0};
    struct address token;

    TRY(soroban_check_network(rpc, arena, network->passphrase, error));

    enum status status = soroban_read(rpc, arena, call, 0, &held, error);
    if (status != ERR_REVERTED)
        TRY(status);
    if (!sc_to_party(held, &token) || !address_equal(token, network->token.address))
        return FAIL_HINT(error, ERR_INPUT, "WRONG_CONTRACT", "mend the network file",
                         "there is no vault of that token at %s", address_format(network->vault).text);
    return check_token(rpc, arena, &network->token, error);
}

static enum status head(struct rpc rpc, struct arena *arena, struct block *out, struct error *error)
{
    struct sighting now;

    TRY(soroban_look_for(rpc, arena, (struct hash){0}, &now, error));
    *out = (struct block){.number = now.latest_ledger, .time_s = now.latest_s};
    return OK;
}

static enum status now(struct rpc rpc, struct arena *arena, int64_t *out_s, struct error *error)
{
    struct block latest;

    TRY(head(rpc, arena, &latest, error));
    *out_s = latest.time_s;
    return OK;
}

static enum status native_balance(struct rpc rpc, struct arena *arena, struct address address, struct amount *out,
                                  struct error *error)
{
    struct soroban_account account;

    TRY(soroban_read_account(rpc, arena, address_word(address), &account, error));
    *out = amount_from_units((uint64_t)account.balance);
    return OK;
}

static enum status token_balance(struct rpc rpc, struct arena *arena, const struct token *token, struct address account,
                                 struct amount *out, struct error *error)
{
    struct sc_value balance;

    TRY(soroban_read(rpc, arena, SOROBAN_CALL(arena, token->address, "balance", sc_party(arena, account)), 0, &balance,
                     error));
    return sc_to_amount(balance, out) ? OK : FAIL(error, ERR_REMOTE, "BAD_REPLY", "the token gave no balance");
}

static enum status call_cost(struct rpc rpc, struct arena *arena, int64_t gas, struct amount *out, struct error *error)
{
    (void)rpc, (void)arena, (void)gas, (void)error;
    *out = amount_from_units(CALL_COST);
    return OK;
}

static struct contract_call transfer_call(struct arena *arena, const struct network *network,
                                          struct plain_transfer transfer, struct amount *out_value)
{
    (void)out_value;
    return soroban_pack(arena, soroban_transfer(arena, network, transfer), NULL);
}

static enum status receipt(struct rpc rpc, struct arena *arena, struct hash transaction, struct receipt *out,
                           struct error *error)
{
    struct sighting sighting;

    TRY(soroban_look_for(rpc, arena, transaction, &sighting, error));
    if (sighting.status == NOT_SEEN)
        return FAIL(error, ERR_NOT_FOUND, "NOT_MINED", "transaction %s is in no ledger", hash_format(transaction).text);
    *out = soroban_receipt(arena, transaction, &sighting);
    return OK;
}

static enum status explain_failure(struct rpc rpc, struct arena *arena, const struct receipt *failed,
                                   struct contract_call call, struct error *error)
{
    struct stellar_transaction transaction;
    struct simulation unused;

    (void)call;
    if (stellar_envelope_decode(arena, failed->envelope, &transaction, error) != OK ||
        transaction.operation.type != OPERATION_INVOKE ||
        soroban_simulate(rpc, arena, transaction.source, &transaction.operation, &unused, error) != ERR_REVERTED)
        error_set(error, ERR_REVERTED, "REVERTED", "it cost only its fee");
    error_add_context(error, "transaction %s failed", hash_format(failed->transaction).text);
    return ERR_REVERTED;
}

/* Only a transaction that is nothing but the transfer is read. */
static struct amount paid_in(struct arena *arena, const struct network *network, const struct receipt *mined,
                             struct address from, struct address to)
{
    struct stellar_operation operation;
    struct plain_transfer transfer;

    return mined->succeeded && stellar_envelope_find_call(arena, mined->envelope, &operation) &&
                   soroban_read_transfer(arena, network, &operation.call, &transfer) && !transfer.is_native &&
                   address_equal(transfer.from, from) && address_equal(transfer.to, to)
               ? transfer.amount
               : AMOUNT_ZERO;
}

const struct chain_binding STELLAR_CHAIN = {check_network, head,          now,     native_balance,  token_balance,
                                            call_cost,     transfer_call, receipt, explain_failure, paid_in};
