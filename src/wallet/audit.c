#include "wallet/audit.h"

#include <inttypes.h>

#include "base/text.h"
#include "codec/hex.h"
#include "codec/json.h"
#include "codec/times.h"
#include "db/column.h"

const char *const AUDIT_KIND_NAMES[] = {"denial", "freeze", "review", NULL};

/* NULL for an event that is not notable. */
static const char *kind_of(const char *event)
{
    static const char *const events[][5] = {
        {"denied", "flooded"}, {"revoked"}, {"held", "approved", "rejected", "lapsed"}};

    for (size_t kind = 0; kind < COUNT_OF(events); kind++) {
        for (const char *const *name = events[kind]; *name != NULL; name++) {
            if (text_equal(*name, event))
                return AUDIT_KIND_NAMES[kind];
        }
    }
    return NULL;
}

static struct hash link_hash(struct arena *arena, struct hash previous, const char *entry)
{
    struct buffer linked = {.arena = arena};

    buffer_append(&linked, BYTES_OF(previous.bytes));
    buffer_append(&linked, bytes_from_text(entry));
    return sha256(buffer_bytes(&linked));
}

static json_t *entry_to_json(struct books books, int64_t sequence, struct audit_entry entry)
{
    const struct intent *intent = entry.intent != NULL ? entry.intent : &(const struct intent){0};
    struct asset asset = purse_asset(books.network, intent->purse);
    struct amount_text amount = amount_format(intent->amount, asset);
    struct address_text payee = address_format(intent->payee);

    return json_make(books.arena, "{sI ss ss ss* ss* ss* ss* ss* ss* ss* ss* ss*}", "sequence", (json_int_t)sequence,
                     "time", time_format(books.now_s).text, "event", entry.event, "pact", entry.pact, "code",
                     entry.code, "function", intent->function, "amount", intent->pays ? amount.text : NULL, "symbol",
                     intent->pays ? asset.symbol : NULL, "payee", intent->pays ? payee.text : NULL, "request_id",
                     entry.request_id, "reference", entry.reference, "detail", entry.detail);
}

enum status audit_append(struct books books, struct audit_entry entry, struct error *error)
{
    struct audit_chain chain = {0};
    struct db_rows rows;

    TRY(books_query(books, SQL_PLAIN("SELECT sequence, hash FROM audit ORDER BY sequence DESC LIMIT 1"), &rows, error));
    if (rows.count > 0) {
        chain.length = rows.at[0][0].integer;
        TRY(db_read_exact(rows.at[0][1], chain.head.bytes, sizeof chain.head.bytes, error));
    }

    const char *text = json_compact(books.arena, entry_to_json(books, chain.length + 1, entry));
    struct hash hash = link_hash(books.arena, chain.head, text);
    return books_run(books,
                     SQL("INSERT INTO audit (sequence, entry, hash, kind) VALUES ($1, $2, $3, $4)",
                         db_integer(chain.length + 1), db_text(text), db_bytes(BYTES_OF(hash.bytes)),
                         db_text(kind_of(entry.event))),
                     error);
}

enum status audit_read(struct books books, int64_t after, json_t **out, struct error *error)
{
    json_t *entries = json_make(books.arena, "[]");
    struct db_rows rows;

    TRY(books_query(books,
                    SQL("SELECT entry, hash FROM audit WHERE sequence > $1 ORDER BY sequence LIMIT $2",
                        db_integer(after), db_integer(AUDIT_PAGE_ENTRIES)),
                    &rows, error));
    for (size_t i = 0; i < rows.count; i++)
        json_push(entries, json_make(books.arena, "{ss ss}", "entry",
                                     text_from_bytes(books.arena, bytes_from_text(rows.at[i][0].text)), "hash",
                                     hex_encode(books.arena, rows.at[i][1].bytes)));
    *out = json_make(books.arena, "{sO}", "entries", entries);
    return OK;
}

enum status audit_read_notable(struct books books, const char *kind, int64_t before, json_t **out, struct error *error)
{
    json_t *entries = json_make(books.arena, "[]");
    json_t *next = json_null();
    struct db_rows rows;

    TRY(books_query(books,
                    SQL("SELECT sequence, entry FROM audit WHERE kind IS NOT NULL AND ($1 IS NULL OR kind = $1)"
                        " AND sequence < $2 ORDER BY sequence DESC LIMIT $3",
                        db_text(kind), db_integer(before), db_integer(AUDIT_NOTABLE_PAGE_ENTRIES + 1)),
                    &rows, error));
    for (size_t i = 0; i < rows.count && i < AUDIT_NOTABLE_PAGE_ENTRIES; i++) {
        json_t *entry;

        TRY(db_read_json(books.arena, rows.at[i][1], &entry, error));
        json_push(entries, entry);
    }
    if (rows.count > AUDIT_NOTABLE_PAGE_ENTRIES)
        next = json_make(books.arena, "I", (json_int_t)rows.at[AUDIT_NOTABLE_PAGE_ENTRIES - 1][0].integer);
    *out = json_make(books.arena, "{sO sO}", "entries", entries, "next_before", next);
    return OK;
}

enum status audit_follow(struct audit_chain *chain, struct field item, json_t **out, struct error *error)
{
    const char *text;
    struct hash hash;

    if (field_text(field_get(item, "entry"), &text, error) != OK ||
        field_hash(field_get(item, "hash"), &hash, error) != OK ||
        !hash_equal(hash, link_hash(item.arena, chain->head, text)) ||
        json_parse(item.arena, bytes_from_text(text), out, error) != OK ||
        json_integer_value(json_object_get(*out, "sequence")) != chain->length + 1)
        return FAIL_HINT(error, ERR_CONFLICT, "AUDIT_BROKEN", "compare the ledger with a backup",
                         "entry %" PRId64 " of the audit log has been changed or removed", chain->length + 1);
    json_put(*out, "hash", json_make(item.arena, "s", hash_format(hash).text));
    *chain = (struct audit_chain){chain->length + 1, hash};
    return OK;
}
