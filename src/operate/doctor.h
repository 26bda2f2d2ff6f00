/* Checks a set-up, and says how to mend what is wrong. No check changes anything, or stops the others. */
#ifndef TALLYROD_OPERATE_DOCTOR_H
#define TALLYROD_OPERATE_DOCTOR_H

#include "blob/stores.h"
#include "brain/model.h"
#include "market/market.h"

struct checkup {
    struct arena *arena;
    struct http_client *http;
    json_t *findings; /* each {"check", "status", "detail"}, and unless it is "ok", {"code", "hint"} */
    int64_t failures;
};

void doctor_note_good(struct checkup *checkup, const char *check, const char *format, ...) PRINTF(3);
/* `hint` is for an error that has none. */
void doctor_note_failure(struct checkup *checkup, const char *check, const struct error *error, const char *hint);
void doctor_note_warning(struct checkup *checkup, const char *check, const struct error *error);

/* doctor_chain.c. The RPC URLs, the clock, the contracts and the token. False if the chain cannot be used at all. */
bool doctor_check_chain(struct checkup *checkup, const struct network *network);
void doctor_check_node(struct checkup *checkup, const struct network *network);
void doctor_check_pact(struct checkup *checkup, const struct network *network, struct wallet_client wallet,
                       struct amount low_gas);
void doctor_check_accounts(struct checkup *checkup, const struct network *network, const char *wallet_folder,
                           struct amount low_gas);

/* That other users cannot read it. */
void doctor_check_private(struct checkup *checkup, const char *path);
/* The databases in a folder, and its room; and those in any PostgreSQL. */
void doctor_check_stores(struct checkup *checkup, struct db_home home);
void doctor_check_public_stores(struct checkup *checkup, const struct blob_stores *stores);
/* It asks one short question, which a hosted model charges for. */
void doctor_check_model(struct checkup *checkup, const struct model_settings *settings);

#endif
