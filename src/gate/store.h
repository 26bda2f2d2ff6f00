/* The gates' database. All the gates of one payee share it, so that a payment or a voucher is served once among them.
 * Its tables belong to sales.c, tabs.c and earnings.c. */
#ifndef TALLYROD_GATE_STORE_H
#define TALLYROD_GATE_STORE_H

#include "chain/network.h"
#include "db/db.h"
#include "gate/tab.h"
#include "pay/turns.h"

struct store {
    struct db *db;
    const char *folder;
    struct hash secret; /* that offers are signed with */
    int64_t holder;     /* this process's number, never 0: the slot that it has locked */
    struct turns *turns;
    _Atomic bool *has_strays; /* a release has failed, so our number may be in a row that nobody works on */
    int64_t keep_s;           /* how long a finished sale is kept */
    struct tab_habits habits;
};

/* One transaction on it. */
struct entry {
    const struct store *store;
    struct db_transaction *transaction;
    struct arena *arena;
};

extern const struct db_schema GATE_SCHEMA;

const char *store_name(struct arena *arena, const struct network *network, struct address payee);
/* The arena closes it. */
MUST_USE enum status store_open(struct arena *arena, struct db_home home, const char *name, struct store *out,
                                struct error *error);

/* End it with db_end. */
MUST_USE enum status store_begin(const struct store *store, struct arena *arena, enum db_access access,
                                 struct entry *out, struct error *error);
/* A writer's whole transaction, as db_perform. */
MUST_USE enum status store_perform(const struct store *store, struct arena *arena,
                                   enum status (*step)(struct entry entry, void *context, struct error *error),
                                   void *context, struct error *error);
MUST_USE enum status entry_run(struct entry entry, struct db_statement statement, struct error *error);
MUST_USE enum status entry_query(struct entry entry, struct db_statement statement, struct db_rows *out,
                                 struct error *error);

#endif
