#include "cosigner/calls.h"

#include <inttypes.h>

#include "codec/json.h"
#include "crypto/keccak.h"
#include "db/column.h"
#include "wallet/audit.h"
#include "wallet/reclaim.h"

enum { LATE_SIGNINGS_MAX = 20 };

struct attempt calls_attempt(struct arena *arena, struct address account, const struct transaction *transaction)
{
    struct abi_value parts =
        ABI_TUPLE(arena, abi_address(account), abi_integer(transaction->nonce), abi_address(transaction->to),
                  abi_u256(transaction->value), abi_bytes(transaction->data));
    struct hash origin = keccak256(abi_encode(arena, "(address,uint256,address,uint256,bytes)", parts));

    return (struct attempt){.hash = origin, .origin = origin, .transaction = *transaction};
}

/* A Pact that has ended pays only to cancel a call that it allowed, or a thief could burn what is left of its gas. */
static enum status check_may_cancel(struct books books, const struct grant *grant, int64_t nonce, struct error *error)
{
    struct db_rows rows;

    TRY(books_query(books,
                    SQL("SELECT 1 FROM cosigned JOIN calls USING (origin) WHERE pact = $1 AND nonce = $2"
                        " AND (recipient != account OR length(data) > 0)",
                        db_text(grant->id), db_integer(nonce)),
                    &rows, error));
    return rows.count > 0 ? OK : judge_alive(grant, books.now_s, error);
}

static enum status count_late_signing(struct books books, const struct grant *grant, const struct attempt *attempt,
                                      struct error *error)
{
    struct db_rows rows;

    TRY(books_query(
        books,
        SQL("UPDATE cosigned SET late_signings = late_signings + 1 WHERE origin = $1 RETURNING late_signings",
            db_hash(&attempt->origin)),
        &rows, error));
    if (rows.at[0][0].integer > LATE_SIGNINGS_MAX)
        return FAIL_HINT(error, ERR_DENIED, "REQUEST_LIMIT_EXCEEDED", "the owner can cancel it under a new Pact",
                         "Pact \"%s\" has ended, and signs a cancellation only %d more times", grant->pact.name,
                         LATE_SIGNINGS_MAX);
    return OK;
}

static enum status reprice(struct books books, const struct sender *sender, const struct attempt *attempt,
                           bool *out_is_charged, struct error *error)
{
    struct db_rows rows;
    struct error ending;
    struct grant grant;

    *out_is_charged = false;
    TRY(books_query(books, SQL("SELECT pact FROM calls WHERE origin = $1", db_hash(&attempt->origin)), &rows, error));
    if (rows.count == 0)
        return OK;
    TRY(ledger_find(books, rows.at[0][0].text, &grant, error));
    if (judge_alive(&grant, books.now_s, &ending) != OK) {
        enum status status = transaction_is_blank(&attempt->transaction, sender->account)
                                 ? check_may_cancel(books, &grant, attempt->transaction.nonce, error)
                                 : ERR_DENIED;

        if (status != OK)
            return status == ERR_DENIED ? OK : status;
        TRY(count_late_signing(books, &grant, attempt, error));
    }
    *out_is_charged = true;
    TRY(sender->books.raise_gas(sender->books.context, books.transaction, books.arena, attempt->origin,
                                attempt_gas_cost(attempt), error));
    return audit_append(books,
                        (struct audit_entry){.event = "allowed",
                                             .pact = grant.id,
                                             .reference = hash_format(attempt->origin).text,
                                             .detail = "the same transaction again, perhaps at another fee"},
                        error);
}

/* A call that was signed again at a nonce that it had used would seem to succeed twice, and be refunded twice. */
static enum status check_nonce(const struct sender *sender, struct arena *arena, struct attempt *attempt,
                               struct error *error)
{
    struct db_rows horizon;
    struct block head;
    int64_t used;

    TRY(eth_block(sender->rpc, arena, BLOCK_LATEST, &head, error));
    TRY(db_read(sender->db, arena,
                SQL("SELECT block FROM cosigned_horizons WHERE account = $1", db_address(&sender->account)), &horizon,
                error));
    if (horizon.count > 0 && head.number < horizon.at[0][0].integer)
        return FAIL(error, ERR_UNREACHABLE, "REPLICA_BEHIND",
                    "its RPC provider is behind block %" PRId64 ", which it had", horizon.at[0][0].integer);
    TRY(eth_nonce(sender->rpc, arena, sender->account, head.number, &used, error));
    if (attempt->transaction.nonce < used)
        return FAIL(error, ERR_CONFLICT, "NONCE_USED", "the nonce %" PRId64 " has been used",
                    attempt->transaction.nonce);
    attempt->sent_block = head.number;
    return OK;
}

enum status calls_prepare(struct ledger ledger, const struct sender *sender, struct arena *arena,
                          struct attempt *attempt, bool *out_is_charged, struct error *error)
{
    struct books books;

    TRY(check_nonce(sender, arena, attempt, error));
    TRY(ledger_begin(ledger, arena, DB_WRITE, &books, error));
    return db_end(books.transaction, reprice(books, sender, attempt, out_is_charged, error), error);
}

/* If a Pact that has ended was charged for the same call, that charge stands, and the call is now the new one's. */
enum status calls_keep(struct books books, struct address account, const struct attempt *attempt, struct error *error)
{
    TRY(books_run(books, SQL("DELETE FROM calls WHERE origin = $1", db_hash(&attempt->origin)), error));
    return books_run(books,
                     SQL("INSERT INTO cosigned (origin, account, nonce, block) VALUES ($1, $2, $3, $4)"
                         " ON CONFLICT (origin) DO NOTHING",
                         db_hash(&attempt->origin), db_address(&account), db_integer(attempt->transaction.nonce),
                         db_integer(attempt->sent_block)),
                     error);
}

static enum status charge_gas(struct books books, struct grant *grant, const struct attempt *attempt,
                              struct error *error)
{
    TRY(ledger_refresh(books, grant, error));
    TRY(check_may_cancel(books, grant, attempt->transaction.nonce, error));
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
                                struct nonce_search search, const struct mined *mined, struct error *error)
{
    struct db_rows rows;

    TRY(db_run(transaction,
               SQL("INSERT INTO cosigned_horizons (account, block) VALUES ($1, $2)"
                   " ON CONFLICT (account) DO UPDATE SET block = MAX(block, $2)",
                   db_address(&sender->account), db_integer(search.used_block)),
               error));

    TRY(db_query(transaction, arena,
                 SQL("DELETE FROM cosigned WHERE account = $1 AND nonce = $2 RETURNING origin",
                     db_address(&sender->account), db_integer(search.nonce)),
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
    return db_end(transaction, record_fates(sender, transaction, arena, search, &mined, error), error);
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
