#include "specialist/specialist_parts.h"

#include "chain/chain.h"
#include "codec/json.h"
#include "codec/times.h"
#include "evm/field.h"

enum { ADDRESSES_MAX = 20, USUAL_BLOCKS = 3, BLOCKS_MAX = 20 };

static struct amount_text in_gwei(struct u256 wei)
{
    struct amount amount;

    return u256_to_amount(wei, &amount) ? amount_format(amount, (struct asset){"gwei", 9}) : (struct amount_text){"?"};
}

static enum status read_blocks(const struct assignment *assignment, json_t *list, struct error *error)
{
    struct field wanted = field_get(assignment->request, "blocks");
    int64_t count = USUAL_BLOCKS;
    int64_t number = BLOCK_LATEST;

    if (field_present(wanted))
        TRY(field_integer(wanted, 1, BLOCKS_MAX, &count, error));
    do {
        struct block block;

        TRY(eth_block(assignment->chain, assignment->arena, number, &block, error));
        json_push(list, json_make(assignment->arena, "{sI ss ss}", "number", (json_int_t)block.number, "time",
                                  time_format(block.time_s).text, "base_fee_gwei", in_gwei(block.base_fee).text));
        number = block.number - 1;
    } while (--count > 0 && number >= 0);
    return OK;
}

/* With no addresses, those of the escrow and the vault. */
static enum status read_balances(const struct assignment *assignment, json_t *list, struct error *error)
{
    const struct network *network = assignment->network;
    const struct address usual[] = {network->escrow, network->vault};
    struct addresses addresses = {usual + address_is_zero(usual[0]),
                                  address_is_zero(usual[0]) || address_is_zero(usual[1]) ? 1 : 2};
    struct field wanted = field_get(assignment->request, "addresses");
    struct arena *arena = assignment->arena;

    if (field_present(wanted))
        TRY(field_addresses_on(network->family, wanted, ADDRESSES_MAX, &addresses, error));
    for (size_t i = 0; i < addresses.count; i++) {
        struct amount native;
        struct amount tokens;

        TRY(chain_or_nothing(chain_native_balance(assignment->chain, arena, addresses.items[i], &native, error),
                             &native, error));
        TRY(chain_or_nothing(
            chain_token_balance(assignment->chain, arena, &network->token, addresses.items[i], &tokens, error), &tokens,
            error));
        json_push(list, json_make(arena, "{ss ss ss}", "address", address_format(addresses.items[i]).text, "native",
                                  amount_describe(native, family_coin(network->family)).text, "token",
                                  amount_describe(tokens, network->token.asset).text));
    }
    return OK;
}

static enum status read_evm(const struct assignment *assignment, json_t **out, struct error *error)
{
    json_t *blocks = json_make(assignment->arena, "[]");
    struct fees fees;

    TRY(read_blocks(assignment, blocks, error));
    TRY(eth_fees(assignment->chain, assignment->arena, &fees, error));
    *out = json_make(assignment->arena, "{sI ss ss sO}", "chain_id", (json_int_t)assignment->network->chain_id,
                     "base_fee_gwei", in_gwei(fees.base_per_gas).text, "tip_gwei", in_gwei(fees.tip_per_gas).text,
                     "blocks", blocks);
    return OK;
}

/* Of the ledgers, only the latest is read. */
static enum status read_stellar(const struct assignment *assignment, json_t **out, struct error *error)
{
    struct arena *arena = assignment->arena;
    struct field fees;
    struct block head;
    int64_t median;

    TRY(chain_head(assignment->chain, arena, &head, error));
    TRY(rpc_call(assignment->chain, arena, "getFeeStats", json_make(arena, "{}"), &fees, error));
    TRY(rpc_blame(assignment->chain,
                  field_quantity(field_get(field_get(fees, "sorobanInclusionFee"), "p50"), &median, error), error));
    *out = json_make(arena, "{ss sI s[{sI ss}]}", "network", network_caip(arena, assignment->network),
                     "inclusion_fee_stroops", (json_int_t)median, "blocks", "number", (json_int_t)head.number, "time",
                     time_format(head.time_s).text);
    return OK;
}

enum status oracle_work(const struct assignment *assignment, struct error *error)
{
    struct arena *arena = assignment->arena;
    json_t *balances = json_make(arena, "[]");
    json_t *facts = NULL;
    const char *summary;

    TRY(read_balances(assignment, balances, error));
    TRY((assignment->network->family == FAMILY_STELLAR ? read_stellar : read_evm)(assignment, &facts, error));
    json_put(facts, "balances", balances);
    if (assignment->brain != NULL) {
        TRY(assignment_ask(assignment, "Sum up these facts about a blockchain in one paragraph.", facts, &summary,
                           error));
        json_put(facts, "summary", json_make(arena, "s", summary));
    }
    (void)fputs(json_pretty(arena, facts), assignment->out);
    return OK;
}
