/* What a hosted agent tells its node's /runs: each decision, with its reasons, and each transaction. A note is kept on
 * disk until the node has it, so an agent works on while its node is down. */
#ifndef TALLYROD_MARKET_DIARY_H
#define TALLYROD_MARKET_DIARY_H

#include "blob/remote.h"
#include "chain/network.h"
#include "db/db.h"

struct diary;

/* What is left zero is not recorded. */
struct note {
    int64_t run_id;
    int64_t job_id;
    const char *step;     /* a brain's, or the function called */
    const char *decision; /* "yes", "no", "abstain", "done", "held" or "failed" */
    const char *reasons;
    const char *model;
    int64_t input_tokens;
    int64_t output_tokens;
    struct hash transaction;
};

struct diarist {
    struct address account;
    const char *role;
    struct blob_remote node; /* with its token */
};

/* The arena closes it, and must hold what `diarist` points to. */
MUST_USE enum status diary_open(struct arena *arena, const char *state_folder, const struct network *network,
                                struct diarist diarist, struct diary **out, struct error *error);

/* Both do nothing for a NULL diary. A note that cannot be written is logged, and stops no work. */
void diary_write(const struct diary *diary, struct arena *arena, struct note note);
MUST_USE enum status diary_send(const struct diary *diary, struct error *error);

extern const struct db_schema DIARY_SCHEMA;

#endif
