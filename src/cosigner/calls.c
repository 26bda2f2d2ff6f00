#include "cosigner/calls.h"

#include <inttypes.h>

#include "codec/json.h"
#include "crypto/keccak.h"
#include "db/column.h"

#include "wallet/reclaim.h"

struct attempt calls_attempt(struct arena *arena, struct address account, const struct transaction *transaction)
{
    struct abi_value parts =
        ABI_TUPLE(arena, abi_address(account), abi_integer(transaction->nonce), abi_address(transaction->to),
                  abi_u256(transaction->value), abi_bytes(transaction->data));
    struct hash origin = keccak256(abi_encode(arena, "(address,uint256,address,uint256,bytes)", parts));

    return (struct attempt){.hash = origin, .origin = origin, .transaction = *transaction};
}

static enum status reprice(const struct sender *sender, struct arena *arena, const struct attempt *attempt,
                           struct error *error)
{
    struct sender_books books = sender->books;
    struct db_transaction *transaction;
    bool is_unwanted;

    TRY(books.is_unwanted(books.context, arena, attempt->origin, &is_unwanted, error));
    if (is_unwanted)
        return FAIL(error, ERR_DENIED, "PACT_REVOKED", "the Pact that allowed this call has ended");
    TRY(db_begin(sender->db, DB_WRITE, &transaction, error));
    return db_end(transaction,
                  books.raise_gas(books.context, transaction, arena, attempt->origin, attempt_gas_cost(attempt), error),
                  error);
}

/* A call that was signed again at a nonce that it had used would seem to succeed twice, and be refunded twice. */
enum status calls_prepare(const struct account *account, struct arena *arena, struct attempt *attempt,
                          bool *out_is_charged, struct error *error)
{
    const struct sender *sender = &account->sender;
    struct db_rows rows;
    struct block head;
    int64_t used;

    TRY(eth_block(sender->rpc, arena, BLOCK_LATEST, &head, error));
    TRY(eth_nonce(sender->rpc, arena, sender->account, head.number, &used, error));
    if (attempt->transaction.nonce < used)
        return FAIL(error, ERR_CONFLICT, "NONCE_USED", "the nonce %" PRId64 " has been used",
                    attempt->transaction.nonce);
    attempt->sent_block = head.number;
    TRY(db_read(sender->db, arena, SQL("SELECT 1 FROM cosigned WHERE origin = $1", db_hash(&attempt->origin)), &rows,
                error));
    *out_is_charged = rows.count > 0;
    return *out_is_charged ? reprice(sender, arena, attempt, error) : OK;
}

enum status calls_keep(struct books books, struct address account, const struct attempt *attempt, struct error *error)
{
    return books_run(books,
                     SQL("INSERT INTO cosigned (origin, account, nonce, block) VALUES ($1, $2, $3, $4)",
                         db_hash(&attempt->origin), db_address(&account), db_integer(attempt->transaction.nonce),
                         db_integer(attempt->sent_block)),
                     error);
}

/* A Pact that has ended pays only to cancel what it allowed, or a thief could burn what is left of its gas. */
static enum status check_may_pay(struct books books, const struct grant *grant, int64_t nonce, struct error *error)
{
    struct db_rows rows;

    TRY(books_query(books,
                    SQL("SELECT 1 FROM cosigned JOIN calls USING (origin) WHERE pact = $1 AND nonce = $2",
                        db_text(grant->id), db_integer(nonce)),
                    &rows, error));
    return rows.count > 0 ? OK : judge_alive(grant, books.now_s, error);
}

static enum status charge_gas(struct books books, struct grant *grant, const struct attempt *attempt,
                              struct error *error)
{
    TRY(ledger_refresh(books, grant, error));
    TRY(check_may_pay(books, grant, attempt->transaction.nonce, error));
    TRY(calls_keep(books, grant->account, attempt, error));
    return reclaim_charge_gas(books, grant, attempt, "a transaction that only uses up a nonce", error);
}

enum status calls_charge_blank(struct ledger ledger, struct arena *arena, struct grant *grants, size_t count,
                               const struct attempt *attempt, struct error *error)
{
    enum status status = ERR_DENIED;

    for (size_t i = 0; i < count && status == ERR_DENIED; i++) {
        struct books books;

        TRY(ledger_begin(ledger, arena, DB_WRITE, &books, error));
        status = db_end(books.transaction, charge_gas(books, &grants[i], attempt, error), error);
    }
    return status;
}

/* What used a nonce. */
struct mined {
    bool is_known;
    struct hash origin; /* zero for one that we could not have signed */
    struct receipt receipt;
};

static enum status read_mined(const struct sender *sender, struct field found, int64_t nonce, struct mined *out,
                              struct error *error)
{
    struct transaction transaction = {.nonce = nonce};
    struct hash hash;

    out->is_known = true;
    if (!field_present(field_get(found, "to")))
        return OK;
    TRY(field_address(field_get(found, "to"), &transaction.to, error));
    TRY(field_u256(field_get(found, "value"), &transaction.value, error));
    TRY(field_hex(field_get(found, "input"), &transaction.data, error));
    TRY(field_hash(field_get(found, "hash"), &hash, error));
    out->origin = calls_attempt(found.arena, sender->account, &transaction).origin;
    return eth_receipt(sender->rpc, found.arena, hash, &out->receipt, error);
}

static enum status find_mined(const struct sender *sender, struct arena *arena, struct nonce_search search,
                              struct mined *out, struct error *error)
{
    struct field transactions;
    int64_t block;

    *out = (struct mined){0};
    TRY(sender_find_block_of_nonce(sender, arena, search, &block, error));
    if (block == BLOCK_FORGOTTEN)
        return OK;
    TRY(eth_block_transactions(sender->rpc, arena, block, true, &transactions, error));
    for (size_t i = 0; i < json_array_size(transactions.value); i++) {
        struct field found = field_at(transactions, i);
        struct address from;
        int64_t nonce;

        /* A rollup's own kinds of transaction can lack these. */
        if (field_address(field_get(found, "from"), &from, error) == OK && address_equal(from, sender->account) &&
            field_quantity(field_get(found, "nonce"), &nonce, error) == OK && nonce == search.nonce)
            return rpc_blame(sender->rpc, read_mined(sender, found, nonce, out, error), error);
    }
    return OK;
}

static enum status record_fates(const struct sender *sender, struct db_transaction *transaction, struct arena *arena,
                                int64_t nonce, const struct mined *mined, struct error *error)
{
    struct db_rows rows;

    TRY(db_query(transaction, arena,
                 SQL("DELETE FROM cosigned WHERE account = $1 AND nonce = $2 RETURNING origin",
                     db_address(&sender->account), db_integer(nonce)),
                 &rows, error));
    for (size_t i = 0; i < rows.count; i++) {
        struct hash origin;

        TRY(db_read_hash(rows.at[i][0], &origin, error));

        bool is_it = hash_equal(origin, mined->origin);
        enum fate fate = !mined->is_known           ? FATE_UNKNOWN
                         : !is_it                   ? FATE_DISPLACED
                         : mined->receipt.succeeded ? FATE_SUCCEEDED
                                                    : FATE_REVERTED;
        TRY(sender->books.settle(sender->books.context, transaction, arena, origin, fate,
                                 is_it ? &mined->receipt : NULL, error));
    }
    return OK;
}

static enum status settle_nonce(const struct sender *sender, struct arena *arena, struct nonce_search search,
                                struct error *error)
{
    struct db_transaction *transaction;
    struct mined mined;

    TRY(find_mined(sender, arena, search, &mined, error));
    TRY(db_begin(sender->db, DB_WRITE, &transaction, error));
    return db_end(transaction, record_fates(sender, transaction, arena, search.nonce, &mined, error), error);
}

enum status calls_tend(const struct sender *sender, struct arena *arena, struct error *error)
{
    struct db_rows open;
    struct block head;
    int64_t used;

    TRY(db_read(sender->db, arena,
                SQL("SELECT nonce, MIN(block) FROM cosigned WHERE account = $1 GROUP BY nonce ORDER BY nonce LIMIT 50",
                    db_address(&sender->account)),
                &open, error));
    if (open.count == 0)
        return OK;
    TRY(eth_block(sender->rpc, arena, BLOCK_LATEST, &head, error));

    int64_t confirmed = head.number > sender->confirmations ? head.number - sender->confirmations : 0;
    TRY(eth_nonce(sender->rpc, arena, sender->account, confirmed, &used, error));
    for (size_t i = 0; i < open.count && open.at[i][0].integer < used; i++) {
        struct arena scratch = {0};
        enum status status = settle_nonce(
            sender, &scratch, (struct nonce_search){open.at[i][0].integer, open.at[i][1].integer, confirmed}, error);

        arena_reset(&scratch);
        /* A provider can be late with a receipt. */
        if (status != OK)
            return status == ERR_NOT_FOUND ? OK : status;
    }
    return OK;
}
