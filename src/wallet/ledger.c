#include "wallet/ledger.h"

#include <inttypes.h>

#include "base/clock.h"
#include "base/file.h"
#include "base/text.h"
#include "codec/hex.h"
#include "codec/json.h"
#include "db/column.h"
#include "wallet/schema.h"

enum { ID_BYTES = 6 };

#define SELECT_PACTS                                                                                                   \
    "SELECT id, document, account, created_s, expires_s, revoked, requests, spent_token, spent_native, spent_gas"      \
    " FROM pacts"

enum status ledger_open(struct arena *arena, const char *folder, const struct network *network, struct ledger *out,
                        struct error *error)
{
    const char *name =
        text_format(arena, "ledger-%" PRId64 "-%s.db", network->chain_id, address_format(network->token.address).text);

    out->network = network;
    return db_open(path_join(arena, folder, name), &LEDGER_SCHEMA, &out->db, error);
}

void ledger_close(struct ledger *ledger)
{
    db_close(ledger->db);
    ledger->db = NULL;
}

enum status ledger_begin(struct ledger ledger, struct arena *arena, enum db_access access, struct books *out,
                         struct error *error)
{
    *out = (struct books){.arena = arena, .network = ledger.network};
    TRY(db_begin(ledger.db, access, &out->transaction, error));
    out->now_s = clock_now_s();
    return OK;
}

enum status books_run(struct books books, struct db_statement statement, struct error *error)
{
    return db_run(books.transaction, statement, error);
}

enum status books_query(struct books books, struct db_statement statement, struct db_rows *out, struct error *error)
{
    return db_query(books.transaction, books.arena, statement, out, error);
}

struct db_value books_amount(struct books books, struct amount amount)
{
    return db_text(text_format(books.arena, "%s", amount_format_units(amount).text));
}

enum status books_read_amount(struct db_value value, struct amount *out, struct error *error)
{
    if (amount_parse_units(value.text, out, error) != OK)
        return FAIL(error, ERR_SYSTEM, "LEDGER_DAMAGED", "the ledger is damaged: %s", error->detail);
    return OK;
}

const char *ledger_new_id(struct arena *arena)
{
    struct hash random = hash_random();

    return hex_encode(arena, (struct bytes){random.bytes, ID_BYTES}) + 2;
}

static struct db_value document_of(struct books books, const struct pact *pact)
{
    return db_text(json_compact(books.arena, pact_to_json(books.arena, books.network, pact)));
}

const char *ledger_new_token(struct arena *arena)
{
    return text_format(arena, "pact_%s", hash_format(hash_random()).text + 2);
}

enum status ledger_issue(struct books books, const struct pact *pact, struct address account, struct grant *out,
                         const char **out_token, struct error *error)
{
    *out_token = ledger_new_token(books.arena);
    return ledger_issue_to(books, pact, account, sha256(bytes_from_text(*out_token)), out, error);
}

enum status ledger_issue_to(struct books books, const struct pact *pact, struct address account, struct hash token_hash,
                            struct grant *out, struct error *error)
{
    *out = (struct grant){.id = ledger_new_id(books.arena),
                          .pact = *pact,
                          .account = account,
                          .created_s = books.now_s,
                          .expires_s = books.now_s + pact->lifetime_s};
    return books_run(books,
                     SQL("INSERT INTO pacts (id, token_hash, document, account, created_s, expires_s,"
                         "                   revoked, requests, spent_token, spent_native, spent_gas)"
                         " VALUES ($1, $2, $3, $4, $5, $6, 0, 0, '0', '0', '0')",
                         db_text(out->id), db_bytes(BYTES_OF(token_hash.bytes)), document_of(books, pact),
                         db_address(&account), db_integer(books.now_s), db_integer(out->expires_s)),
                     error);
}

enum status ledger_save_terms(struct books books, const struct grant *grant, struct error *error)
{
    return books_run(books,
                     SQL("UPDATE pacts SET document = $2, expires_s = $3, revoked = $4 WHERE id = $1",
                         db_text(grant->id), document_of(books, &grant->pact), db_integer(grant->expires_s),
                         db_integer(grant->revoked)),
                     error);
}

enum status ledger_save_spent(struct books books, const struct grant *grant, struct error *error)
{
    return books_run(books,
                     SQL("UPDATE pacts SET requests = $2, spent_token = $3, spent_native = $4, spent_gas = $5"
                         " WHERE id = $1",
                         db_text(grant->id), db_integer(grant->requests),
                         books_amount(books, grant->spent[PURSE_TOKEN]),
                         books_amount(books, grant->spent[PURSE_NATIVE]), books_amount(books, grant->spent[PURSE_GAS])),
                     error);
}

static enum status read_standing(const struct db_value *row, struct grant *grant, struct error *error)
{
    grant->expires_s = row[4].integer;
    grant->revoked = row[5].type != DB_INTEGER || row[5].integer != 0;
    grant->requests = row[6].integer;
    for (size_t i = 0; i < PURSE_COUNT; i++)
        TRY(books_read_amount(row[7 + i], &grant->spent[i], error));
    return OK;
}

static enum status read_grant(const struct network *network, struct arena *arena, const struct db_value *row,
                              struct grant *out, struct error *error)
{
    json_t *document;

    *out = (struct grant){.id = row[0].text, .document = row[1].text, .created_s = row[3].integer};
    if (json_parse(arena, bytes_from_text(out->document), &document, error) != OK ||
        pact_from_json(network, field_root(arena, document, ""), &out->pact, error) != OK)
        return FAIL(error, ERR_SYSTEM, "LEDGER_DAMAGED", "the ledger's record of Pact %s is damaged: %s", out->id,
                    error->detail);
    TRY(db_read_address(row[2], &out->account, error));
    return read_standing(row, out, error);
}

/* The look-up is by the token's hash, so its timing tells nothing about a token. */
enum status ledger_find_by_token(struct ledger ledger, struct arena *arena, const char *token, struct grant *out,
                                 struct error *error)
{
    struct hash token_hash = sha256(bytes_from_text(token != NULL ? token : ""));
    struct db_rows rows;

    TRY(db_read(ledger.db, arena, SQL(SELECT_PACTS " WHERE token_hash = $1", db_bytes(BYTES_OF(token_hash.bytes))),
                &rows, error));
    if (rows.count == 0)
        return FAIL_HINT(error, ERR_UNAUTHORIZED, "UNKNOWN_PACT_TOKEN",
                         "send the token that `tallyrod pact create` printed, as `Authorization: Bearer TOKEN`", "%s",
                         token == NULL ? "the request has no Pact token" : "this wallet has no Pact with that token");
    return read_grant(ledger.network, arena, rows.at[0], out, error);
}

static enum status find_row(struct books books, const char *id, const struct db_value **out, struct error *error)
{
    struct db_rows rows;

    TRY(books_query(books, SQL(SELECT_PACTS " WHERE id = $1", db_text(id)), &rows, error));
    if (rows.count == 0)
        return FAIL_HINT(error, ERR_NOT_FOUND, "PACT_NOT_FOUND", "`tallyrod pact list` shows the ids",
                         "this wallet has no Pact with the id \"%s\"", id);
    *out = rows.at[0];
    return OK;
}

enum status ledger_find(struct books books, const char *id, struct grant *out, struct error *error)
{
    const struct db_value *row;

    TRY(find_row(books, id, &row, error));
    return read_grant(books.network, books.arena, row, out, error);
}

/* This runs in a writer's turn for every request, so the document is parsed again only if it has changed. */
enum status ledger_refresh(struct books books, struct grant *grant, struct error *error)
{
    const struct db_value *row;

    TRY(find_row(books, grant->id, &row, error));
    if (grant->document != NULL && text_equal(grant->document, row[1].text))
        return read_standing(row, grant, error);
    return read_grant(books.network, books.arena, row, grant, error);
}

enum status ledger_list(struct books books, struct grant **out, size_t *out_count, struct error *error)
{
    struct db_rows rows;

    TRY(books_query(books, SQL_PLAIN(SELECT_PACTS " ORDER BY created_s, rowid"), &rows, error));
    *out = ARENA_NEW(books.arena, struct grant, rows.count);
    *out_count = rows.count;
    for (size_t i = 0; i < rows.count; i++)
        TRY(read_grant(books.network, books.arena, rows.at[i], &(*out)[i], error));
    return OK;
}

enum status ledger_recall(struct books books, const char *pact_id, struct request_key key, const char **out_result,
                          struct error *error)
{
    struct db_rows rows;

    *out_result = NULL;
    if (key.id == NULL)
        return OK;
    TRY(books_query(
        books,
        SQL("SELECT contents, result FROM requests WHERE pact = $1 AND id = $2", db_text(pact_id), db_text(key.id)),
        &rows, error));
    if (rows.count == 0)
        return OK;
    if (!bytes_equal(rows.at[0][0].bytes, BYTES_OF(key.contents.bytes)))
        return FAIL_REQUEST_ID_REUSED(error, key.id);
    *out_result = rows.at[0][1].text;
    return OK;
}

enum status ledger_remember(struct books books, const char *pact_id, struct request_key key, const char *result,
                            struct error *error)
{
    if (key.id == NULL)
        return OK;
    return books_run(books,
                     SQL("INSERT INTO requests (pact, id, contents, result) VALUES ($1, $2, $3, $4)"
                         " ON CONFLICT DO NOTHING",
                         db_text(pact_id), db_text(key.id), db_bytes(BYTES_OF(key.contents.bytes)), db_text(result)),
                     error);
}
