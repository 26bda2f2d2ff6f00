/* The wallet's database: the Pacts that it has issued, and the requests that it has answered. Its other tables
 * belong to spend.c, reclaim.c, deposits.c, plans.c, holds.c, audit.c, notices.c and chain/outbox.c. */
#ifndef TALLYROD_WALLET_LEDGER_H
#define TALLYROD_WALLET_LEDGER_H

#include "db/db.h"
#include "wallet/judge.h"

struct ledger {
    struct db *db;
    const struct network *network;
};

/* One transaction on the ledger, at one moment. */
struct books {
    struct db_transaction *transaction;
    struct arena *arena;
    const struct network *network;
    int64_t now_s;
};

/* A wallet's folder has one ledger for each chain and token, since a budget means nothing in another. */
MUST_USE enum status ledger_open(struct arena *arena, const char *folder, const struct network *network,
                                 struct ledger *out, struct error *error);
void ledger_close(struct ledger *ledger);

/* End it with db_end. */
MUST_USE enum status ledger_begin(struct ledger ledger, struct arena *arena, enum db_access access, struct books *out,
                                  struct error *error);
MUST_USE enum status books_run(struct books books, struct db_statement statement, struct error *error);
MUST_USE enum status books_query(struct books books, struct db_statement statement, struct db_rows *out,
                                 struct error *error);
struct db_value books_amount(struct books books, struct amount amount);
MUST_USE enum status books_read_amount(struct db_value value, struct amount *out, struct error *error);
/* For a Pact or a held request. */
const char *ledger_new_id(struct arena *arena);
const char *ledger_new_token(struct arena *arena);

/* Only the token's hash is stored, so `out_token` is the one chance to see it. */
MUST_USE enum status ledger_issue(struct books books, const struct pact *pact, struct address account,
                                  struct grant *out, const char **out_token, struct error *error);
/* The same for whoever has the token with this SHA-256. */
MUST_USE enum status ledger_issue_to(struct books books, const struct pact *pact, struct address account,
                                     struct hash token_hash, struct grant *out, struct error *error);
/* Writes the document, the expiry and whether it is revoked. */
MUST_USE enum status ledger_save_terms(struct books books, const struct grant *grant, struct error *error);
/* Writes what has been spent, and the count of requests. */
MUST_USE enum status ledger_save_spent(struct books books, const struct grant *grant, struct error *error);

/* An unknown token is ERR_UNAUTHORIZED, and an unknown id ERR_NOT_FOUND. */
MUST_USE enum status ledger_find_by_token(struct ledger ledger, struct arena *arena, const char *token,
                                          struct grant *out, struct error *error);
MUST_USE enum status ledger_find(struct books books, const char *id, struct grant *out, struct error *error);
MUST_USE enum status ledger_list(struct books books, struct grant **out, size_t *out_count, struct error *error);
/* Brings a grant up to date. */
MUST_USE enum status ledger_refresh(struct books books, struct grant *grant, struct error *error);

/* A request to sign, under the id that its sender gave it, if any. */
struct request_key {
    const char *id; /* or NULL */
    struct hash contents;
};

/* `out_result` is NULL unless this request was answered before. The same id with other contents is ERR_CONFLICT. */
MUST_USE enum status ledger_recall(struct books books, const char *pact_id, struct request_key key,
                                   const char **out_result, struct error *error);
MUST_USE enum status ledger_remember(struct books books, const char *pact_id, struct request_key key,
                                     const char *result, struct error *error);

#define FAIL_REQUEST_ID_REUSED(error, id)                                                                              \
    FAIL_HINT((error), ERR_CONFLICT, "REQUEST_ID_REUSED", "give each request its own Idempotency-Key",                 \
              "the request id \"%s\" was already used for another request", (id))

#endif
