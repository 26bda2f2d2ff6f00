#include "db/column.h"

#define FAIL_DAMAGED(error) FAIL((error), ERR_SYSTEM, "DATABASE_ERROR", "the database is damaged: it has a bad amount")

struct db_value db_hash(const struct hash *hash)
{
    return hash_is_zero(*hash) ? db_null() : db_bytes(BYTES_OF(hash->bytes));
}

struct db_value db_address(const struct address *address)
{
    return db_bytes(address_bytes(address));
}

struct db_value db_amount(struct arena *arena, struct amount amount)
{
    struct amount_text *digits = ARENA_NEW(arena, struct amount_text, 1);

    *digits = amount_format_units(amount);
    return db_text(digits->text);
}

enum status db_read_hash(struct db_value value, struct hash *out, struct error *error)
{
    *out = (struct hash){0};
    return value.type == DB_NULL ? OK : db_read_exact(value, out->bytes, sizeof out->bytes, error);
}

enum status db_read_address(struct db_value value, struct address *out, struct error *error)
{
    if (!address_from_bytes(value.bytes, out))
        return FAIL(error, ERR_SYSTEM, "DATABASE_ERROR", "the database is damaged: it has a bad address");
    return OK;
}

enum status db_read_amount(struct db_value value, struct amount *out, struct error *error)
{
    if (amount_parse_units(value.text, out, error) != OK)
        return FAIL_DAMAGED(error);
    return OK;
}

enum status db_add_amount(struct db_value value, struct amount *sum, struct error *error)
{
    struct amount amount;

    TRY(db_read_amount(value, &amount, error));
    if (!amount_add(*sum, amount, sum))
        return FAIL_DAMAGED(error);
    return OK;
}

struct db_value db_json(struct arena *arena, const json_t *value)
{
    return db_text(value != NULL ? json_compact(arena, value) : NULL);
}

enum status db_read_json(struct arena *arena, struct db_value value, json_t **out, struct error *error)
{
    *out = NULL;
    if (value.type != DB_NULL && json_parse(arena, bytes_from_text(value.text), out, error) != OK)
        return FAIL(error, ERR_SYSTEM, "DATABASE_ERROR", "the database is damaged: %s", error->detail);
    return OK;
}
