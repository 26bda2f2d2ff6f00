/* The audit log: every decision, written in the transaction that makes it.
 *
 * An entry is compact JSON, and its hash is the SHA-256 of the hash before it (32 zero bytes for the first) and that
 * text. So changing or removing an entry changes every later hash. Cutting off the end, or rewriting the whole log,
 * shows only against a hash that was kept elsewhere. */
#ifndef TALLYROD_WALLET_AUDIT_H
#define TALLYROD_WALLET_AUDIT_H

#include "wallet/ledger.h"

enum { AUDIT_PAGE_ENTRIES = 1000, AUDIT_NOTABLE_PAGE_ENTRIES = 25 };

/* The kinds of entry that an owner looks for among all that were allowed: denial, freeze and review. */
extern const char *const AUDIT_KIND_NAMES[];

/* What is left NULL is left out. */
struct audit_entry {
    const char *event;
    const char *pact;
    const char *code;
    const char *request_id;
    const struct intent *intent;
    const char *reference; /* a transaction's hash, or a held request's id */
    const char *detail;
};

MUST_USE enum status audit_append(struct books books, struct audit_entry entry, struct error *error);
/* {"entries": [{"entry": TEXT, "hash"}]}, for a page of those after a sequence number. */
MUST_USE enum status audit_read(struct books books, int64_t after, json_t **out, struct error *error);

/* {"entries", "next_before"}: the entries themselves, of one kind or with NULL of any, the newest first. */
MUST_USE enum status audit_read_notable(struct books books, const char *kind, int64_t before, json_t **out,
                                        struct error *error);

/* Start it zeroed. */
struct audit_chain {
    int64_t length;
    struct hash head;
};

/* Checks that an item of such a page comes next, and gives its entry with its `hash` added. If it does not:
 * ERR_CONFLICT, with the code AUDIT_BROKEN. */
MUST_USE enum status audit_follow(struct audit_chain *chain, struct field item, json_t **out, struct error *error);

#endif
