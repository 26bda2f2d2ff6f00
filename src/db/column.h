/* Hashes, addresses, amounts and JSON as a table keeps them. A value that cannot be read means a damaged database. */
#ifndef TALLYROD_DB_COLUMN_H
#define TALLYROD_DB_COLUMN_H

#include "codec/amount.h"
#include "codec/json.h"
#include "db/db.h"
#include "evm/address.h"

/* These two are views of their argument. A hash of zeros is NULL. */
struct db_value db_hash(const struct hash *hash);
struct db_value db_address(const struct address *address);
/* Base units as decimal text, since they can pass 64 bits. */
struct db_value db_amount(struct arena *arena, struct amount amount);
struct db_value db_json(struct arena *arena, const json_t *value); /* which may be NULL */

MUST_USE enum status db_read_hash(struct db_value value, struct hash *out, struct error *error);
MUST_USE enum status db_read_address(struct db_value value, struct address *out, struct error *error);
MUST_USE enum status db_read_amount(struct db_value value, struct amount *out, struct error *error);
MUST_USE enum status db_read_json(struct arena *arena, struct db_value value, json_t **out, struct error *error);
/* Adds it to `sum`. */
MUST_USE enum status db_add_amount(struct db_value value, struct amount *sum, struct error *error);

#endif
