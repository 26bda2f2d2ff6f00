/* What a sender does after the first broadcast. */
#include "chain/sender_parts.h"

#include <inttypes.h>

#include "base/clock.h"
#include "base/log.h"
#include "evm/field.h"

/* Every provider keeps the state of the last 128 blocks. */
enum { REORGANISED_BLOCKS_MAX = 16, KEPT_STATE_BLOCKS = 100 };
enum { REST_MS_MIN = 2000, REST_MS_MAX = 5 * 60 * 1000 };

struct tending {
    const struct sender *sender;
    struct arena *arena;
    int64_t head;
    struct signer_rest *rest; /* NULL if the signer is not to be asked in this round */
};

static enum fate fate_of(struct hash origin, const struct attempt *mined, const struct receipt *receipt)
{
    if (mined == NULL)
        return FATE_UNKNOWN;
    if (!hash_equal(mined->origin, origin))
        return FATE_DISPLACED;
    return receipt->succeeded ? FATE_SUCCEEDED : FATE_REVERTED;
}

/* A call's gas always has a margin on top of this. */
static bool is_blank(const struct attempt *attempt)
{
    return attempt->transaction.gas == PLAIN_TRANSFER_GAS;
}

/* The call that pays for the gas of `mined`, or NULL. A cancellation is paid for by the last call that it displaced. */
static const struct hash *find_payer(struct attempts rivals, const struct attempt *mined)
{
    if (mined == NULL)
        return NULL;
    if (!is_blank(mined))
        return &mined->origin;
    for (size_t i = rivals.count; i > 0; i--) {
        if (!is_blank(&rivals.items[i - 1]))
            return &rivals.items[i - 1].origin;
    }
    return NULL;
}

static enum status record_fates(const struct tending *tending, struct db_transaction *transaction,
                                struct attempts rivals, const struct attempt *mined, const struct receipt *receipt,
                                struct error *error)
{
    const struct hash *payer = find_payer(rivals, mined);

    for (size_t i = 0; i < rivals.count; i++) {
        const struct attempt *attempt = &rivals.items[i];
        bool pays = payer != NULL && hash_equal(*payer, attempt->origin);

        TRY(outbox_set_state(transaction, attempt->hash,
                             attempt == mined && receipt->succeeded ? ATTEMPT_SUCCEEDED : ATTEMPT_DEAD, error));
        if (hash_equal(attempt->hash, attempt->origin))
            TRY(tending->sender->books.settle(tending->sender->books.context, transaction, tending->arena,
                                              attempt->origin, fate_of(attempt->origin, mined, receipt),
                                              pays ? receipt : NULL, error));
    }
    return OK;
}

/* The account's nonce as of `depth` blocks before the last confirmed one. */
static enum status confirmed_nonce(const struct tending *tending, int64_t depth, int64_t *out, struct error *error)
{
    const struct sender *sender = tending->sender;
    int64_t block = tending->head - sender->confirmations - depth;

    return eth_nonce(sender->rpc, tending->arena, sender->account, block > 0 ? block : 0, out, error);
}

static enum status bisect(const struct sender *sender, struct arena *arena, struct nonce_search search, int64_t *out,
                          struct error *error)
{
    int64_t before = search.signed_block > REORGANISED_BLOCKS_MAX ? search.signed_block - REORGANISED_BLOCKS_MAX : 0;

    for (*out = search.used_block; *out - before > 1;) {
        int64_t middle = before + (*out - before) / 2;
        int64_t used;

        TRY(eth_nonce(sender->rpc, arena, sender->account, middle, &used, error));
        *(used > search.nonce ? out : &before) = middle;
    }
    return OK;
}

enum status sender_find_block_of_nonce(const struct sender *sender, struct arena *arena, struct nonce_search search,
                                       int64_t *out, struct error *error)
{
    int64_t kept = search.used_block > KEPT_STATE_BLOCKS ? search.used_block - KEPT_STATE_BLOCKS : 0;
    enum status status = bisect(sender, arena, search, out, error);
    int64_t used;

    if (status != ERR_REMOTE)
        return status;
    TRY(eth_nonce(sender->rpc, arena, sender->account, kept, &used, error));
    *out = BLOCK_FORGOTTEN;
    search.signed_block = kept + REORGANISED_BLOCKS_MAX;
    return search.nonce < used ? OK : bisect(sender, arena, search, out, error);
}

/* A provider can have no receipt for a transaction that is in a block, and to give it up would leave its Pact charged
 * for a stake that later comes back. So the block that used the nonce must be seen to lack them all, unless the
 * provider has dropped that block's state: then it is too old for its receipts to be late. */
static enum status check_displaced(const struct tending *tending, struct attempts rivals, bool *out,
                                   struct error *error)
{
    int64_t nonce = rivals.items[0].transaction.nonce;
    int64_t first_sent = tending->head;
    struct field hashes;
    int64_t block;
    int64_t used;

    TRY(confirmed_nonce(tending, STUCK_AFTER_BLOCKS, &used, error));
    if (nonce >= used)
        return OK;
    for (size_t i = 0; i < rivals.count; i++)
        first_sent = rivals.items[i].sent_block < first_sent ? rivals.items[i].sent_block : first_sent;

    TRY(sender_find_block_of_nonce(
        tending->sender, tending->arena,
        (struct nonce_search){nonce, first_sent, tending->head - tending->sender->confirmations}, &block, error));
    *out = true;
    if (block == BLOCK_FORGOTTEN)
        return OK;
    TRY(eth_block_transactions(tending->sender->rpc, tending->arena, block, false, &hashes, error));
    for (size_t i = 0; i < json_array_size(hashes.value); i++) {
        struct hash hash;

        TRY(rpc_blame(tending->sender->rpc, field_hash(field_at(hashes, i), &hash, error), error));
        for (size_t j = 0; j < rivals.count; j++)
            *out &= !hash_equal(hash, rivals.items[j].hash);
    }
    return OK;
}

/* `rivals` are the open transactions at one confirmed nonce. */
static enum status settle_nonce(const struct tending *tending, struct attempts rivals, struct error *error)
{
    const struct sender *sender = tending->sender;
    const struct attempt *mined = NULL;
    struct db_transaction *transaction;
    struct receipt receipt = {0};

    for (size_t i = 0; i < rivals.count && mined == NULL; i++) {
        enum status status = eth_receipt(sender->rpc, tending->arena, rivals.items[i].hash, &receipt, error);

        if (status != ERR_NOT_FOUND)
            TRY(status);
        if (status == OK)
            mined = &rivals.items[i];
    }
    if (mined == NULL) {
        bool is_displaced = false;

        TRY(check_displaced(tending, rivals, &is_displaced, error));
        if (!is_displaced)
            return OK;
    }
    TRY(db_begin(sender->db, DB_WRITE, &transaction, error));
    return db_end(transaction, record_fates(tending, transaction, rivals, mined, &receipt, error), error);
}

/* Nodes take a replacement only if both its fees are a tenth higher. An eighth leaves room. */
static struct u256 outbid(struct u256 old, struct u256 market)
{
    struct u256 raised;

    INVARIANT(u256_add(old, u256_from_u64(old.limbs[0] / 8 + 1), &raised));
    return u256_compare(raised, market) > 0 ? raised : market;
}

/* If the dearer transaction is then never made, settling the call puts its gas right. */
static enum status raise_gas(const struct tending *tending, struct hash origin, struct amount cost, struct error *error)
{
    struct sender_books books = tending->sender->books;
    struct db_transaction *transaction;

    TRY(db_begin(tending->sender->db, DB_WRITE, &transaction, error));
    return db_end(transaction, books.raise_gas(books.context, transaction, tending->arena, origin, cost, error), error);
}

static enum status sign_or_rest(const struct tending *tending, const struct transaction *fields, struct attempt *out,
                                struct error *error)
{
    enum status status = attempt_sign(tending->arena, fields, tending->sender->signer, out, error);
    int64_t length_ms = tending->rest->length_ms > 0 ? 2 * tending->rest->length_ms : REST_MS_MIN;

    if (length_ms > REST_MS_MAX)
        length_ms = REST_MS_MAX;
    *tending->rest =
        status == OK ? (struct signer_rest){0} : (struct signer_rest){clock_monotonic_ms() + length_ms, length_ms};
    return status;
}

/* Sends `fields` at fees that outbid its own. With an `origin` it is another attempt at that call. */
static enum status supersede(const struct tending *tending, struct transaction fields, const struct hash *origin,
                             const char *purpose, struct error *error)
{
    const struct sender *sender = tending->sender;
    struct db_transaction *transaction;
    struct fees fees;

    if (tending->rest == NULL)
        return OK;
    TRY(sender_fees(sender, tending->arena, &fees, error));
    fields.chain_id = sender->chain_id;
    fields.max_priority_fee_per_gas = outbid(fields.max_priority_fee_per_gas, fees.tip_per_gas);
    fields.max_fee_per_gas = outbid(fields.max_fee_per_gas, fees.max_per_gas);
    if (u256_compare(fields.max_priority_fee_per_gas, fields.max_fee_per_gas) > 0)
        fields.max_fee_per_gas = fields.max_priority_fee_per_gas;
    if (u256_compare(fields.max_fee_per_gas, sender->fee_ceiling) > 0)
        return FAIL(error, ERR_CONFLICT, "FEE_ABOVE_CEILING", "%s nonce %" PRId64 " of %s would pass the fee ceiling",
                    purpose, fields.nonce, address_format(sender->account).text);

    struct attempt successor = {.transaction = fields, .sent_block = tending->head};
    /* Otherwise each round would raise a fee that the account can never pay. */
    TRY(sender_check_funds(sender, tending->arena, &successor, error));
    if (origin != NULL)
        TRY(raise_gas(tending, *origin, attempt_gas_cost(&successor), error));
    TRY(sign_or_rest(tending, &fields, &successor, error));
    if (origin != NULL)
        successor.origin = *origin;
    TRY(db_begin(sender->db, DB_WRITE, &transaction, error));
    TRY(db_end(transaction, outbox_add(transaction, sender->account, &successor, error), error));
    log_info("%s nonce %" PRId64 " of %s with %s", purpose, fields.nonce, address_format(sender->account).text,
             hash_format(successor.hash).text);
    return sender_offer(sender, tending->arena, &successor, error);
}

/* A transaction that does nothing but use up a nonce. */
static struct transaction blank(const struct sender *sender, struct transaction in_place_of)
{
    in_place_of.to = sender->account;
    in_place_of.value = u256_from_u64(0);
    in_place_of.data = (struct bytes){0};
    in_place_of.gas = PLAIN_TRANSFER_GAS;
    return in_place_of;
}

static enum status cancel(const struct tending *tending, const struct attempt *attempt, struct error *error)
{
    return supersede(tending, blank(tending->sender, attempt->transaction), NULL, "cancelling", error);
}

/* The current one. If the chain refused them all, the one that a cancellation would have to outbid. */
static const struct attempt *find_leader(struct attempts rivals)
{
    const struct attempt *dearest = &rivals.items[0];

    for (size_t i = 0; i < rivals.count; i++) {
        const struct attempt *attempt = &rivals.items[i];

        if (attempt->state == ATTEMPT_CURRENT)
            return attempt;
        if (u256_compare(attempt->transaction.max_fee_per_gas, dearest->transaction.max_fee_per_gas) > 0)
            dearest = attempt;
    }
    return dearest;
}

static enum status hurry(const struct tending *tending, const struct attempt *leader, bool is_next, struct error *error)
{
    struct fees fees;
    bool unwanted;

    TRY(tending->sender->books.is_unwanted(tending->sender->books.context, tending->arena, leader->origin, &unwanted,
                                           error));
    if (unwanted)
        return cancel(tending, leader, error);
    if (tending->head < leader->sent_block + STUCK_AFTER_BLOCKS)
        return OK;
    /* Until its nonce is used, a refused call keeps its charge, and may be in a pool holding up the others. */
    if (leader->state != ATTEMPT_CURRENT)
        return is_next ? cancel(tending, leader, error) : OK;
    /* One behind another may only be waiting its turn. */
    TRY(sender_fees(tending->sender, tending->arena, &fees, error));
    if (!is_next && u256_compare(leader->transaction.max_fee_per_gas, fees.base_per_gas) > 0)
        return OK;

    enum status status = supersede(tending, leader->transaction, &leader->origin, "repricing", error);
    /* A call whose gas can be raised no further, or whose value has been spent, must not hold up the others. */
    if (status == ERR_DENIED ||
        (status != OK && error_is(error, "NOT_ENOUGH_GAS") && !u256_is_zero(leader->transaction.value)))
        return is_next ? cancel(tending, leader, error) : OK;
    return status;
}

/* Gives the first failure, but goes on past it: one transaction that cannot be helped must not keep a later one from
 * being cancelled. */
static enum status tend_open(const struct tending *tending, struct attempts open, struct error *error)
{
    const struct sender *sender = tending->sender;
    enum status first_status = OK;
    int64_t confirmed;
    int64_t mined;

    TRY(confirmed_nonce(tending, 0, &confirmed, error));
    TRY(eth_nonce(sender->rpc, tending->arena, sender->account, BLOCK_LATEST, &mined, error));
    for (size_t first = 0, end = 0; first < open.count; first = end) {
        int64_t nonce = open.items[first].transaction.nonce;
        enum status status = OK;
        struct arena scratch = {0};
        struct tending step = {sender, &scratch, tending->head, tending->rest};
        struct error failure;

        while (end < open.count && open.items[end].transaction.nonce == nonce)
            end++;

        struct attempts rivals = {&open.items[first], end - first};
        if (nonce < confirmed)
            status = settle_nonce(&step, rivals, &failure);
        else if (nonce >= mined)
            status = hurry(&step, find_leader(rivals), nonce == mined, &failure);
        arena_reset(&scratch);
        if (status != OK && first_status == OK) {
            first_status = status;
            *error = failure;
        }
        if (status == ERR_UNREACHABLE || status == ERR_STOPPED)
            break;
    }
    return first_status;
}

enum status sender_tend(const struct sender *sender, struct signer_rest *rest, struct arena *arena, bool look_back,
                        struct error *error)
{
    struct tending tending = {
        .sender = sender, .arena = arena, .rest = clock_monotonic_ms() >= rest->until_ms ? rest : NULL};
    struct backlog backlog;
    struct attempts open;
    struct block head;

    TRY(outbox_read_open(sender->db, arena, sender->account, &open, error));
    if (open.count == 0 && !look_back)
        return OK;
    TRY(eth_block(sender->rpc, arena, BLOCK_LATEST, &head, error));
    tending.head = head.number;
    /* Cancellations come first, so that what is unwanted is not broadcast again. */
    enum status status = open.count > 0 ? tend_open(&tending, open, error) : OK;
    struct error later;
    struct error *next_error = status == OK ? error : &later;
    enum status caught_up = sender_catch_up(sender, arena, &backlog, next_error);

    if (caught_up == OK && backlog.has_gap)
        caught_up = supersede(&tending, blank(sender, (struct transaction){.nonce = backlog.free_nonce}), NULL,
                              "filling", next_error);
    return status != OK ? status : caught_up;
}
