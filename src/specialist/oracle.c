#include "specialist/specialist_parts.h"

#include "chain/eth.h"
#include "chain/token.h"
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
    struct addresses addresses = {usual, address_is_zero(network->vault) ? 1 : 2};
    struct field wanted = field_get(assignment->request, "addresses");
    struct arena *arena = assignment->arena;

    if (field_present(wanted))
        TRY(field_addresses(wanted, ADDRESSES_MAX, &addresses, error));
    for (size_t i = 0; i < addresses.count; i++) {
        struct amount native;
        struct amount tokens;

        TRY(eth_balance(assignment->chain, arena, addresses.items[i], &native, error));
        TRY(token_read_balance(assignment->chain, arena, &network->token, addresses.items[i], &tokens, error));
        json_push(list, json_make(arena, "{ss ss ss}", "address", address_format(addresses.items[i]).text, "native",
                                  amount_describe(native, ASSET_NATIVE).text, "token",
                                  amount_describe(tokens, network->token.asset).text));
    }
    return OK;
}

enum status oracle_work(const struct assignment *assignment, struct error *error)
{
    struct arena *arena = assignment->arena;
    json_t *balances = json_make(arena, "[]");
    json_t *blocks = json_make(arena, "[]");
    const char *summary;
    struct fees fees;

    TRY(read_balances(assignment, balances, error));
    TRY(read_blocks(assignment, blocks, error));
    TRY(eth_fees(assignment->chain, arena, &fees, error));

    json_t *facts = json_make(arena, "{sI ss ss sO sO}", "chain_id", (json_int_t)assignment->network->chain_id,
                              "base_fee_gwei", in_gwei(fees.base_per_gas).text, "tip_gwei",
                              in_gwei(fees.tip_per_gas).text, "blocks", blocks, "balances", balances);
    if (assignment->brain != NULL) {
        TRY(assignment_ask(assignment, "Sum up these facts about a blockchain in one paragraph.", facts, &summary,
                           error));
        json_put(facts, "summary", json_make(arena, "s", summary));
    }
    (void)fputs(json_pretty(arena, facts), assignment->out);
    return OK;
}
