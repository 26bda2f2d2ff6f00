/* A session's credential: what it asks for, and whether its payer asked. */
#ifndef TALLYROD_GATE_CREDENTIAL_H
#define TALLYROD_GATE_CREDENTIAL_H

#include "gate/deliver.h"
#include "gate/tab.h"

enum action { ACTION_OPEN, ACTION_TOP_UP, ACTION_VOUCHER, ACTION_CLOSE };

struct session {
    struct field credential;
    const char *challenge_id;
    enum action action;
    struct voucher voucher;  /* of any but a top-up */
    bool is_by_contract;     /* it is signed by ERC-1271 */
    struct hash transaction; /* of an opening or a top-up */
    struct amount added;     /* by a top-up */
    struct tab tab;          /* as it was last read */
};

/* Whether it is about the channel alone, and so needs no route. The credential need not be well formed. */
bool credential_is_management(const struct visit *visit, struct field credential);

/* Reads it, and checks its challenge's origin, its transaction and its signature. The tab is then fresh. */
MUST_USE enum status credential_read(struct visit *visit, struct field credential, struct session *out,
                                     struct error *error);

/* `units` is left out if it is 0, and `transaction` if it is zero. */
json_t *session_receipt(const struct visit *visit, const struct session *session, int64_t units,
                        struct hash transaction);
struct receipt_header session_receipt_header(const struct visit *visit, const json_t *receipt);
/* What a payment-need-voucher event says. */
json_t *session_need(struct arena *arena, const struct tab *tab, struct amount required);

#endif
