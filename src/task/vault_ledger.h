/* vault.db: every movement of each user's money in the vault, from its logs. It can be deleted, and is then rebuilt. */
#ifndef TALLYROD_TASK_VAULT_LEDGER_H
#define TALLYROD_TASK_VAULT_LEDGER_H

#include "chain/follower.h"
#include "chain/network.h"

extern const struct db_schema VAULT_LEDGER_SCHEMA;

/* For a network that has a vault. The arena closes the follower's database. */
MUST_USE enum status vault_ledger_open(struct arena *arena, struct db_home home, const struct network *network,
                                       struct rpc chain, struct follower *out, struct error *error);
/* {"entries", "next_before", "indexed_block", "symbol"}, the newest first. */
MUST_USE enum status vault_ledger_read(struct db *db, struct arena *arena, struct asset token, struct address user,
                                       int64_t before, int64_t limit, json_t **out, struct error *error);

/* Adds the last entries of these users, or with none of anyone's, to a list. They are as feed_read_recent's items. */
MUST_USE enum status vault_ledger_read_recent(struct db *db, struct arena *arena, struct asset token,
                                              struct addresses users, int64_t limit, json_t *list, struct error *error);

#endif
