#include "buyer/purchase.h"

#include <string.h>
#include <strings.h>

#include "base/clock.h"
#include "base/file.h"
#include "base/stop.h"
#include "base/text.h"
#include "codec/json.h"
#include "codec/times.h"
#include "crypto/keccak.h"
#include "db/column.h"

enum { ID_DIGITS = 24, LOCK_POLL_MS = 20 };

#define SELECT_PURCHASES                                                                                               \
    "SELECT id, key, request_hash, method, url, created_s, state, protocol, payee, price, terms, amount, payment,"     \
    "       first_block, channel, header, transaction_hash, receipt, status_code, content_type, interruption"          \
    " FROM purchases"

static enum status read_row(struct arena *arena, const struct db_value *row, struct purchase *out, struct error *error)
{
    *out = (struct purchase){.id = row[0].text,
                             .method = row[3].text,
                             .url = row[4].text,
                             .created_s = row[5].integer,
                             .state = (enum purchase_state)row[6].integer,
                             .first_block = row[13].integer,
                             .header = row[15].text,
                             .status_code = (unsigned)row[18].integer,
                             .content_type = row[19].text};
    if (out->state < PURCHASE_PLANNED || out->state > PURCHASE_LOST)
        return FAIL(error, ERR_SYSTEM, "DATABASE_ERROR", "the record of purchase %s is damaged", out->id);
    TRY(db_read_hash(row[1], &out->key, error));
    TRY(db_read_hash(row[2], &out->request_hash, error));
    TRY(protocol_from_stored(row[7].integer, &out->quote.protocol, error));
    TRY(db_read_address(row[8], &out->quote.payee, error));
    TRY(db_read_amount(row[9], &out->quote.price, error));
    TRY(db_read_json(arena, row[10], &out->quote.terms, error));
    TRY(db_read_amount(row[11], &out->amount, error));
    TRY(transfer_decode(arena, row[12].bytes, &out->payment, error));
    TRY(db_read_hash(row[14], &out->channel, error));
    TRY(db_read_hash(row[16], &out->transaction, error));
    TRY(db_read_json(arena, row[17], &out->receipt, error));
    return db_read_json(arena, row[20], &out->interruption, error);
}

enum status purchase_find(const struct buyer *buyer, struct arena *arena, const char *id, struct purchase *out,
                          struct error *error)
{
    struct db_rows rows;

    TRY(db_read(buyer->db, arena, SQL(SELECT_PURCHASES " WHERE id = $1", db_text(id)), &rows, error));
    if (rows.count == 0)
        return FAIL_HINT(error, ERR_NOT_FOUND, "PURCHASE_NOT_FOUND", "`tallyrod pay history` shows the ids",
                         "there is no purchase \"%s\"", id);
    return read_row(arena, rows.at[0], out, error);
}

enum status purchase_find_request(const struct buyer *buyer, struct arena *arena, const char *request_id,
                                  struct purchase *out, struct error *error)
{
    struct hash key = sha256(bytes_from_text(request_id));
    struct db_rows rows;

    *out = (struct purchase){0};
    TRY(db_read(buyer->db, arena, SQL(SELECT_PURCHASES " WHERE key = $1 ORDER BY number DESC LIMIT 1", db_hash(&key)),
                &rows, error));
    return rows.count > 0 ? read_row(arena, rows.at[0], out, error) : OK;
}

enum status purchase_list(const struct buyer *buyer, struct arena *arena, const char *before, int64_t limit,
                          struct purchase **out, size_t *out_count, struct error *error)
{
    struct purchase newer;
    struct db_rows rows;

    if (before != NULL)
        TRY(purchase_find(buyer, arena, before, &newer, error));
    TRY(db_read(buyer->db, arena,
                SQL(SELECT_PURCHASES " WHERE $1 IS NULL OR number < (SELECT number FROM purchases WHERE id = $1)"
                                     " ORDER BY number DESC LIMIT $2",
                    db_text(before), db_integer(limit)),
                &rows, error));
    *out = ARENA_NEW(arena, struct purchase, rows.count);
    *out_count = rows.count;
    for (size_t i = 0; i < rows.count; i++)
        TRY(read_row(arena, rows.at[i], &(*out)[i], error));
    return OK;
}

enum status purchase_write(struct db_transaction *transaction, struct arena *arena, const struct purchase *purchase,
                           struct error *error)
{
    const struct quote *quote = &purchase->quote;

    if (purchase->state == PURCHASE_NONE)
        return db_run(transaction, SQL("DELETE FROM purchases WHERE id = $1", db_text(purchase->id)), error);
    return db_run(
        transaction,
        SQL("INSERT INTO purchases (id, key, request_hash, method, url, created_s, state, protocol, payee, price, "
            "terms,"
            "     amount, payment, first_block, channel, header, transaction_hash, receipt, status_code, content_type,"
            "     interruption, saved_s)"
            " VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11, $12, $13, $14, $15, $16, $17, $18, $19, $20, $21,"
            "     $22)"
            " ON CONFLICT (id) DO UPDATE SET state = $7, terms = $11, amount = $12, payment = $13, channel = $15,"
            "     header = $16, transaction_hash = $17, receipt = $18, status_code = $19, content_type = $20,"
            "     interruption = $21, saved_s = $22",
            db_text(purchase->id), db_hash(&purchase->key), db_hash(&purchase->request_hash), db_text(purchase->method),
            db_text(purchase->url), db_integer(purchase->created_s), db_integer(purchase->state),
            db_integer(quote->protocol), db_address(&quote->payee), db_amount(arena, quote->price),
            db_json(arena, quote->terms), db_amount(arena, purchase->amount),
            db_bytes(transfer_encode(arena, &purchase->payment)), db_integer(purchase->first_block),
            db_hash(&purchase->channel), db_text(purchase->header), db_hash(&purchase->transaction),
            db_json(arena, purchase->receipt), db_integer(purchase->status_code), db_text(purchase->content_type),
            db_json(arena, purchase->interruption), db_integer(clock_now_s())),
        error);
}

enum status purchase_save(const struct buyer *buyer, struct arena *arena, struct purchase *purchase,
                          enum purchase_state state, struct error *error)
{
    struct db_transaction *transaction;

    purchase->state = state;
    TRY(db_begin(buyer->db, DB_WRITE, &transaction, error));
    return db_end(transaction, purchase_write(transaction, arena, purchase, error), error);
}

enum status purchase_lock(const struct buyer *buyer, struct arena *arena, const char *name, bool waits,
                          struct error *error)
{
    const char *path = path_join(arena, buyer->folder, "locks");

    for (;;) {
        enum status status = file_lock_slot(arena, path, hash_to_slot(sha256(bytes_from_text(name))), error);

        if (status != ERR_CONFLICT || !waits)
            return status;
        TRY(stop_or_sleep(LOCK_POLL_MS, error));
    }
}

enum status purchase_lock_choice(const struct buyer *buyer, struct arena *arena, struct hash key, bool waits,
                                 struct error *error)
{
    return purchase_lock(buyer, arena, text_format(arena, "choice %s", hash_format(key).text), waits, error);
}

/* Its user and password are no part of the history. */
static const char *public_part(struct arena *arena, const char *url)
{
    const char *host = strstr(url, "://") + strlen("://");
    const char *mark = memrchr(host, '@', strcspn(host, "/?#"));

    return text_from_bytes(
        arena, bytes_from_text(text_format(arena, "%.*s%s", (int)(host - url), url, mark != NULL ? mark + 1 : host)));
}

enum status purchase_renew(const struct buyer *buyer, struct arena *arena, struct purchase *purchase,
                           struct error *error)
{
    *purchase = (struct purchase){.id = text_format(arena, "%.*s", ID_DIGITS, hash_format(hash_random()).text + 2),
                                  .key = purchase->key,
                                  .request_hash = purchase->request_hash,
                                  .method = purchase->method,
                                  .url = purchase->url,
                                  .created_s = clock_now_s()};
    return purchase_lock(buyer, arena, purchase->id, false, error);
}

/* A retry may have a fresh token or trace id, and still be the same request. */
static bool is_incidental(const char *line)
{
    static const char *const names[] = {"Authorization:", "Cookie:", "Date:", "Traceparent:", "X-Request-Id:"};

    for (size_t i = 0; i < COUNT_OF(names); i++) {
        if (strncasecmp(line, names[i], strlen(names[i])) == 0)
            return true;
    }
    return false;
}

static enum status hash_request(const struct wish *wish, struct hash *out, struct error *error)
{
    struct keccak state = {0};

    keccak_add_text(&state, wish->method);
    keccak_add_text(&state, wish->url);
    for (const char *const *line = wish->headers; *line != NULL; line++) {
        /* A reply that is given again must not be another user's. */
        if (!is_incidental(*line) || (wish->once_in_s > 0 && wish->request_id == NULL))
            keccak_add_text(&state, *line);
    }
    keccak_add_text(&state, "");
    if (wish->body != NULL)
        TRY(spool_copy(wish->body, 0, UINT64_MAX, keccak_sink(&state), error));
    *out = keccak_finish(&state);
    return OK;
}

/* One that another process has locked is a purchase of its own, and one that has moved on since the list was read is
 * over. A wish that is bought once waits for it instead. */
static enum status resume_one(const struct buyer *buyer, struct arena *arena, struct db_rows ids, bool is_once,
                              struct purchase *purchase, struct error *error)
{
    for (size_t i = 0; i < ids.count; i++) {
        enum status status = purchase_lock(buyer, arena, ids.at[i][0].text, is_once, error);
        struct purchase found;

        if (status == OK)
            status = purchase_find(buyer, arena, ids.at[i][0].text, &found, error);
        if (status == ERR_CONFLICT || status == ERR_NOT_FOUND)
            continue;
        TRY(status);
        if (found.state == PURCHASE_UNPAID || (!is_once && found.state >= PURCHASE_DONE))
            continue;
        if (!hash_equal(found.request_hash, purchase->request_hash))
            return FAIL_HINT(error, ERR_INPUT, "REQUEST_ID_REUSED", "give each request its own id",
                             "the request id was used for another request, in purchase %s", found.id);
        *purchase = found;
        return OK;
    }
    return purchase_renew(buyer, arena, purchase, error);
}

enum status purchase_take(const struct buyer *buyer, struct arena *arena, const struct wish *wish, struct purchase *out,
                          struct error *error)
{
    bool is_once = wish->request_id != NULL || wish->once_in_s > 0;
    int64_t since_s = wish->request_id != NULL ? 0 : is_once ? clock_now_s() - wish->once_in_s : INT64_MAX;
    struct arena choice = {0};
    struct db_rows ids;

    *out = (struct purchase){.method = wish->method, .url = public_part(arena, wish->url)};
    TRY(hash_request(wish, &out->request_hash, error));
    out->key = wish->request_id != NULL ? sha256(bytes_from_text(wish->request_id)) : out->request_hash;
    if (is_once)
        TRY(purchase_lock(buyer, arena, hash_format(out->key).text, true, error));
    TRY(db_read(
        buyer->db, arena,
        SQL("SELECT id FROM purchases WHERE key = $1 AND (state < $2 OR saved_s >= $3) ORDER BY state, number DESC",
            db_hash(&out->key), db_integer(PURCHASE_DONE), db_integer(since_s)),
        &ids, error));

    enum status status = !is_once && ids.count > 0 ? purchase_lock_choice(buyer, &choice, out->key, true, error) : OK;
    if (status == OK)
        status = resume_one(buyer, arena, ids, is_once, out, error);
    arena_reset(&choice);
    return status;
}

const char *purchase_reply_path(const struct buyer *buyer, struct arena *arena, const char *id)
{
    return text_format(arena, "%s/replies/%s", buyer->folder, id);
}

json_t *purchase_to_json(struct arena *arena, const struct network *network, const struct purchase *purchase)
{
    static const char *const names[] = {"", "unsent", "undecided", "unanswered", "paid", "paid", "unpaid", "lost"};
    struct hash_text transaction = hash_format(purchase->transaction);
    struct hash_text channel = hash_format(purchase->channel);

    return json_make(arena, "{ss ss ss ss ss ss ss ss ss ss? ss? sO?}", "id", purchase->id, "time",
                     time_format(purchase->created_s).text, "status", names[purchase->state], "method",
                     purchase->method, "url", purchase->url, "protocol", PROTOCOL_NAMES[purchase->quote.protocol],
                     "payee", address_format(purchase->quote.payee).text, "amount",
                     amount_format(purchase->amount, network->token.asset).text, "symbol", network->token.asset.symbol,
                     "transaction", hash_is_zero(purchase->transaction) ? NULL : transaction.text, "channel",
                     hash_is_zero(purchase->channel) ? NULL : channel.text, "receipt", purchase->receipt);
}
