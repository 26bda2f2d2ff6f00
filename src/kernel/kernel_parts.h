/* A running kernel, and its operations, for this folder alone. Any thread may call them. */
#ifndef TALLYROD_KERNEL_KERNEL_PARTS_H
#define TALLYROD_KERNEL_KERNEL_PARTS_H

#include <semaphore.h>

#include "crypto/checkpoint.h"
#include "evidence/opening.h"
#include "http/server.h"
#include "kernel/kernel.h"
#include "kernel/store.h"

struct kernel {
    const struct kernel_settings *settings;
    struct db *db;
    const struct log_signer *signer;
    const char *owner_token;
    const char *agent_token;
    const char *_Atomic url;
    sem_t benches; /* one for each core, so that no run is made to time out by others */
};

extern const struct http_route KERNEL_ROUTES[];
extern const size_t KERNEL_ROUTE_COUNT;

/* Waits for a bench, which is given back when the arena is reset. */
MUST_USE enum status kernel_take_bench(struct kernel *kernel, struct arena *arena, struct error *error);
/* One transaction, in which `work` is given a book. */
MUST_USE enum status kernel_transact(const struct kernel *kernel, struct arena *arena, enum db_access access,
                                     enum status (*work)(struct book book, void *context, struct error *error),
                                     void *context, struct error *error);

/* holdouts.c. `name` is an id, a commitment or a topic. */

MUST_USE enum status holdouts_find(const struct kernel *kernel, struct arena *arena, const char *name,
                                   struct holdout *out, struct error *error);
MUST_USE enum status holdouts_open_rows(const struct kernel *kernel, struct arena *arena, const struct holdout *holdout,
                                        struct dataset *out, struct error *error);
/* The same rows on the same terms give the holdout that they have already. */
MUST_USE enum status holdouts_add(struct kernel *kernel, struct arena *arena, struct field wish, struct bytes file,
                                  struct holdout *out, struct error *error);
MUST_USE enum status holdouts_pledge(const struct kernel *kernel, struct arena *arena, const char *name,
                                     struct address client, struct holdout *out, struct error *error);
/* A database from a backup knows nothing of what was asked since, so all its holdouts are retired, once. */
MUST_USE enum status holdouts_distrust_backup(const struct kernel *kernel, struct arena *arena, struct error *error);
MUST_USE enum status holdouts_unfreeze(const struct kernel *kernel, struct arena *arena, const char *name,
                                       struct holdout *out, struct error *error);
/* It is retired, on disk, before any of it is written to `fd`. */
MUST_USE enum status holdouts_reveal(const struct kernel *kernel, struct arena *arena, const char *name, int fd,
                                     struct error *error);
/* What anyone may know of it. */
json_t *holdouts_view(const struct kernel *kernel, struct arena *arena, const struct holdout *holdout);

/* submit.c and lineage.c. Each gives the place in the log of the entry that answers it. */

MUST_USE enum status capsules_submit(struct kernel *kernel, struct arena *arena, const struct claim *claim,
                                     struct bytes artifact, int64_t *out_entry, struct error *error);
MUST_USE enum status capsules_rule(struct kernel *kernel, struct arena *arena, struct hash id, bool approves,
                                   int64_t *out_entry, struct error *error);
MUST_USE enum status capsules_revoke(const struct kernel *kernel, struct arena *arena, struct hash id,
                                     int64_t *out_entry, struct error *error);
/* Runs what had been charged for when the kernel last stopped. */
MUST_USE enum status capsules_resume(struct kernel *kernel, struct error *error);

/* jobs.c. */

/* ERR_DENIED unless the job's provider has chosen to spend an attempt on this claim. */
MUST_USE enum status jobs_check_attempt(const struct kernel *kernel, struct arena *arena, const struct holdout *holdout,
                                        const struct claim *claim, struct address *out_provider, struct error *error);
/* Anyone may bind a holdout to a job that its client has posted on it. It can move only from a job that ended with no
 * attempt, so a provider who has seen it bound cannot lose it. */
MUST_USE enum status jobs_bind(const struct kernel *kernel, struct arena *arena, struct holdout *holdout,
                               int64_t job_id, struct error *error);
/* ERR_CONFLICT while it is bound to a job that is not over; and while that job's provider waits to be judged. */
MUST_USE enum status jobs_check_free(const struct kernel *kernel, struct arena *arena, const struct holdout *holdout,
                                     struct error *error);
MUST_USE enum status jobs_check_judged(const struct kernel *kernel, struct arena *arena, const struct holdout *holdout,
                                       struct error *error);

#endif
