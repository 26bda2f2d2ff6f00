/* The decisions about one capsule, each a single transaction. None of them reads a label. */
#ifndef TALLYROD_KERNEL_DECIDE_H
#define TALLYROD_KERNEL_DECIDE_H

#include "kernel/policy.h"
#include "kernel/store.h"

struct hearing {
    const struct kernel_policy *policy;
    struct docket docket;
    json_t *objection; /* to the artifact, as from docket_cause; or NULL */
    struct sketch sketch;
    bool is_approved;
    struct address provider;  /* of the capsule's job; or zero */
    struct hash running_twin; /* from decide_admit; or zeros */
    json_t *reply;            /* for decide_settle */
};

/* Each takes a hearing, and leaves its docket as the tables have it. */

/* If it leaves the capsule sealed, that has been charged for, and is to be run. While the same work is being run as
 * another capsule, it decides nothing but names that one, whose reply may answer this too. */
MUST_USE enum status decide_admit(struct book book, void *hearing, struct error *error);
MUST_USE enum status decide_settle(struct book book, void *hearing, struct error *error);
MUST_USE enum status decide_reject(struct book book, void *hearing, struct error *error);

#endif
