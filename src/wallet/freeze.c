#include "wallet/freeze.h"

#include "base/log.h"
#include "chain/chain.h"
#include "chain/token.h"
#include "codec/json.h"
#include "codec/times.h"
#include "db/column.h"
#include "wallet/audit.h"
#include "wallet/deposits.h"
#include "wallet/grant_json.h"
#include "wallet/holds.h"
#include "wallet/plans.h"

/* The largest first, so that trifles cannot hide one that matters. */
static enum status list_signatures(struct books books, const struct grant *grant, json_t *pact, struct error *error)
{
    static const char *const kinds[] = {"unknown", "EIP-3009", "EIP-2612", "Permit2", "Soroban"};
    json_t *list = json_make(books.arena, "[]");
    struct db_rows rows;

    TRY(books_query(books,
                    SQL("SELECT authority, nonce, payee, amount, valid_before_s FROM authorizations"
                        " WHERE pact = $1 AND valid_before_s > $2 AND amount <> '0'"
                        " ORDER BY length(amount) DESC, amount DESC LIMIT $3",
                        db_text(grant->id), db_integer(books.now_s), db_integer(SIGNATURES_LISTED_MAX + 1)),
                    &rows, error));
    for (size_t i = 0; i < rows.count && i < SIGNATURES_LISTED_MAX; i++) {
        const struct db_value *row = rows.at[i];
        struct address payee;
        struct amount amount;
        struct hash nonce;

        TRY(db_read_exact(row[1], nonce.bytes, sizeof nonce.bytes, error));
        TRY(db_read_address(row[2], &payee, error));
        TRY(books_read_amount(row[3], &amount, error));
        json_push(list, json_make(books.arena, "{ss ss ss ss ss}", "kind",
                                  kinds[(size_t)row[0].integer % COUNT_OF(kinds)], "payee", address_format(payee).text,
                                  "amount", amount_format(amount, books.network->token.asset).text, "valid_before",
                                  time_format(row[4].integer).text, "nonce", hash_format(nonce).text));
    }
    json_put(pact, "signatures", list);
    json_put(pact, "more_signatures", json_boolean(rows.count > SIGNATURES_LISTED_MAX));
    return OK;
}

static enum status list_spenders(struct books books, const struct grant *grant, json_t *pact, struct error *error)
{
    json_t *list = json_make(books.arena, "[]");
    struct db_rows rows;

    TRY(books_query(books, SQL("SELECT spender FROM credits WHERE pact = $1 ORDER BY spender", db_text(grant->id)),
                    &rows, error));
    for (size_t i = 0; i < rows.count; i++) {
        struct address spender;

        TRY(db_read_address(rows.at[i][0], &spender, error));
        json_push(list, json_make(books.arena, "{ss sn}", "spender", address_format(spender).text, "amount"));
    }
    json_put(pact, "allowances", list);
    return OK;
}

/* A co-signer never sees a whole signature, so it knows a transaction only by its nonce. */
static enum status list_transactions(struct books books, const struct grant *grant, json_t *pact, struct error *error)
{
    json_t *nonces = json_make(books.arena, "[]");
    json_t *list = json_make(books.arena, "[]");
    struct db_rows rows;

    TRY(books_query(
        books,
        SQL("SELECT origin, nonce FROM calls LEFT JOIN cosigned USING (origin) WHERE pact = $1 ORDER BY calls.rowid",
            db_text(grant->id)),
        &rows, error));
    for (size_t i = 0; i < rows.count; i++) {
        struct hash hash;

        TRY(db_read_exact(rows.at[i][0], hash.bytes, sizeof hash.bytes, error));
        if (rows.at[i][1].type == DB_NULL)
            json_push(list, json_make(books.arena, "s", hash_format(hash).text));
        else
            json_push(nonces, json_make(books.arena, "I", (json_int_t)rows.at[i][1].integer));
    }
    json_put(pact, "transactions", list);
    json_put(pact, "cosigned_nonces", nonces);
    return OK;
}

static enum status revoke_one(struct books books, struct grant *grant, json_t *list, struct error *error)
{
    bool was_revoked = grant->revoked;
    json_t *rejected;
    json_t *channels;

    if (!was_revoked) {
        grant->revoked = true;
        TRY(ledger_save_terms(books, grant, error));
        TRY(audit_append(books, (struct audit_entry){.event = "revoked", .pact = grant->id}, error));
    }
    TRY(holds_reject_all(books, grant->id, &rejected, error));

    json_t *pact = grant_to_json(books.arena, books.network, grant, books.now_s);
    json_put(pact, "rejected", rejected);
    json_put(pact, "was_revoked", json_boolean(was_revoked));
    json_push(list, pact);
    TRY(deposits_list(books, grant->id, &channels, error));
    json_put(pact, "channels", channels);
    TRY(list_transactions(books, grant, pact, error));
    TRY(list_signatures(books, grant, pact, error));
    return list_spenders(books, grant, pact, error);
}

static enum status revoke_in_books(struct books books, const char *id, json_t *list, struct error *error)
{
    struct grant *grants = ARENA_NEW(books.arena, struct grant, 1);
    size_t count = 1;

    TRY(id != NULL ? ledger_find(books, id, grants, error) : ledger_list(books, &grants, &count, error));
    for (size_t i = 0; i < count; i++)
        TRY(revoke_one(books, &grants[i], list, error));
    return OK;
}

enum status freeze_books(struct books books, struct error *error)
{
    return revoke_in_books(books, NULL, json_make(books.arena, "[]"), error);
}

static enum status drop_used_signatures(const struct wallet *wallet, struct address account, struct field list,
                                        struct error *error)
{
    for (size_t i = json_array_size(list.value); i-- > 0;) {
        struct field signature = field_at(list, i);
        struct hash nonce;
        bool used;

        if (!json_equal(field_get(signature, "kind").value, json_make(list.arena, "s", "EIP-3009")))
            continue;
        TRY(field_hash(field_get(signature, "nonce"), &nonce, error));
        TRY(token_read_authorization_used(wallet->chain, list.arena, &wallet->ledger.network->token, account, nonce,
                                          BLOCK_LATEST, &used, error));
        if (used)
            INVARIANT(json_array_remove(list.value, i) == 0);
    }
    return OK;
}

static enum status read_allowances(const struct wallet *wallet, struct address account, struct field list,
                                   struct error *error)
{
    const struct token *token = &wallet->ledger.network->token;
    struct arena *arena = list.arena;

    for (size_t i = json_array_size(list.value); i-- > 0;) {
        struct address spender;
        struct abi_value result;
        struct amount amount;

        TRY(field_address(field_get(field_at(list, i), "spender"), &spender, error));
        struct abi_value arguments = ABI_TUPLE(arena, abi_address(account), abi_address(spender));
        TRY(eth_read(wallet->chain, arena, eth_function(arena, token->address, "allowance(address,address)", arguments),
                     "(uint256)", &result, error));
        if (u256_is_zero(result.items[0].word))
            INVARIANT(json_array_remove(list.value, i) == 0);
        else if (u256_to_amount(result.items[0].word, &amount))
            json_put(field_at(list, i).value, "amount",
                     json_make(arena, "s", amount_format(amount, token->asset).text));
    }
    return OK;
}

static enum status drop_mined_transactions(const struct wallet *wallet, struct field list, struct error *error)
{
    for (size_t i = json_array_size(list.value); i-- > 0;) {
        struct receipt receipt;
        struct hash hash;

        TRY(field_hash(field_at(list, i), &hash, error));
        enum status status = chain_receipt(wallet->chain, list.arena, hash, &receipt, error);
        if (status == ERR_NOT_FOUND)
            continue;
        TRY(status);
        INVARIANT(json_array_remove(list.value, i) == 0);
    }
    return OK;
}

/* Transactions come before allowances, so that an approval that is mined meanwhile shows as one or the other. */
static enum status check_with_chain(const struct wallet *wallet, struct field pacts, struct error *error)
{
    for (size_t i = 0; i < json_array_size(pacts.value); i++) {
        struct field pact = field_at(pacts, i);
        struct address account;

        TRY(field_address_on(FAMILY_ANY, field_get(pact, "address"), &account, error));
        TRY(drop_mined_transactions(wallet, field_get(pact, "transactions"), error));
        TRY(drop_used_signatures(wallet, account, field_get(pact, "signatures"), error));
        TRY(read_allowances(wallet, account, field_get(pact, "allowances"), error));
    }
    return OK;
}

static enum status add_plans(const struct wallet *wallet, struct field pacts, struct error *error)
{
    for (size_t i = 0; i < json_array_size(pacts.value); i++) {
        struct field pact = field_at(pacts, i);
        const char *id;
        json_t *plans;
        bool has_more;

        TRY(field_text(field_get(pact, "id"), &id, error));
        TRY(plans_list(wallet->ledger, pacts.arena, wallet->chain, id, &plans, &has_more, error));
        json_put(pact.value, "plans", plans);
        json_put(pact.value, "more_plans", json_boolean(has_more));
    }
    return OK;
}

static void drop_old_news(json_t *pacts)
{
    for (size_t i = json_array_size(pacts); i-- > 0;) {
        const json_t *pact = json_array_get(pacts, i);
        size_t left = json_array_size(json_object_get(pact, "transactions")) +
                      json_array_size(json_object_get(pact, "cosigned_nonces")) +
                      json_array_size(json_object_get(pact, "signatures")) +
                      json_array_size(json_object_get(pact, "allowances")) +
                      json_array_size(json_object_get(pact, "channels")) +
                      json_array_size(json_object_get(pact, "plans"));

        if (left == 0 && json_is_true(json_object_get(pact, "was_revoked")))
            INVARIANT(json_array_remove(pacts, i) == 0);
    }
}

enum status freeze(struct wallet *wallet, struct arena *arena, const char *id, json_t **out, struct error *error)
{
    struct error unchecked;
    struct books books;

    *out = json_make(arena, "[]");
    TRY(ledger_begin(wallet->ledger, arena, DB_WRITE, &books, error));
    TRY(db_end(books.transaction, revoke_in_books(books, id, *out, error), error));
    log_info("revoked %s%s", id != NULL ? "Pact " : "every Pact", id != NULL ? id : "");
    if (check_with_chain(wallet, field_root(arena, *out, ""), &unchecked) != OK)
        log_failure(&unchecked, "cannot check what is left of the revoked Pacts");
    TRY(add_plans(wallet, field_root(arena, *out, ""), error));
    if (id == NULL)
        drop_old_news(*out);
    return OK;
}
