/* The kernel's tables. A change and its entry in the log are made in one transaction. */
#ifndef TALLYROD_KERNEL_STORE_H
#define TALLYROD_KERNEL_STORE_H

#include "db/db.h"
#include "evidence/dataset.h"
#include "evidence/receipt.h"
#include "evm/address.h"
#include "kernel/bursts.h"
#include "kernel/twins.h"

extern const struct db_schema KERNEL_SCHEMA;

/* An open transaction, and the arena for what it reads. */
struct book {
    struct db_transaction *transaction;
    struct arena *arena;
};

MUST_USE enum status book_query(struct book book, struct db_statement statement, struct db_rows *out,
                                struct error *error);

/* The tables keep these numbers. */
enum holdout_state { HOLDOUT_OPEN, HOLDOUT_FROZEN, HOLDOUT_RETIRED, HOLDOUT_REVEALED };
enum capsule_state {
    CAPSULE_UNKNOWN,
    CAPSULE_COMMITTED, /* it was turned away, and is judged afresh if it comes again */
    CAPSULE_HELD,
    CAPSULE_SEALED,
    CAPSULE_SETTLED,
    CAPSULE_REJECTED,
    CAPSULE_TAINTED,
};
extern const char *const HOLDOUT_STATE_NAMES[];

struct holdout {
    const char *id;
    struct hash commitment;
    struct holdout_terms terms;
    struct hash salt;
    enum holdout_state state;
    int64_t spent;           /* attempts or microbits */
    struct address client;   /* to whose job it is pledged; or zero */
    int64_t job_id;          /* to which it is bound; or 0 */
    struct address provider; /* who made that job's first attempt; or zero */
};

int64_t holdout_budget(const struct holdout_terms *terms);
/* {"unit", "spent", "total"} */
json_t *holdout_budget_to_json(struct arena *arena, const struct holdout *holdout);

/* By its id, commitment or topic: ERR_NOT_FOUND if there is none. */
MUST_USE enum status holdout_load(struct book book, const char *name, struct holdout *out, struct error *error);
/* `out_id` is NULL unless a holdout has the same rows, or nearly. */
MUST_USE enum status holdout_find_twin(struct book book, struct fingerprints fingerprints, const char **out_id,
                                       struct error *error);
MUST_USE enum status holdout_insert(struct book book, const struct holdout *holdout, struct fingerprints fingerprints,
                                    struct error *error);
MUST_USE enum status holdout_save(struct book book, const struct holdout *holdout, struct error *error);
/* Saves it, and logs the event with the members of `more`, which may be NULL. */
MUST_USE enum status holdout_record(struct book book, const struct holdout *holdout, const char *event, json_t *more,
                                    struct error *error);

/* A capsule's file in the tables. */
struct docket {
    struct hash id;
    struct capsule capsule;
    enum capsule_state state;
    struct hash content; /* of the work, so the same however a predictions file was saved */
    bool is_wasm;
    struct bytes work; /* the module or the answers, which are kept only while it is held or sealed */
    bool is_escalated;
    int64_t charged;
    int64_t entry; /* its latest */
};

/* One that is not there has the state CAPSULE_UNKNOWN. The work is not read. */
MUST_USE enum status docket_load(struct book book, struct hash id, struct docket *out, struct error *error);
/* The same, but that is ERR_NOT_FOUND. */
MUST_USE enum status docket_require(struct book book, struct hash id, struct docket *out, struct error *error);
MUST_USE enum status docket_load_work(struct book book, struct docket *docket, struct error *error);
/* Logs a decision, with the members of `more`, and saves the docket in that state. `holdout` may be NULL. */
MUST_USE enum status docket_record(struct book book, struct docket *docket, const struct holdout *holdout,
                                   enum capsule_state state, enum decision decision, json_t *more, struct error *error);
/* {"code", "detail"}, for `more`. */
json_t *docket_cause(struct arena *arena, const char *code, const char *detail);

/* The reply that the same work has had already in the same alphabet and lane, or NULL. */
MUST_USE enum status docket_find_reply(struct book book, const struct docket *docket, json_t **out,
                                       struct error *error);
/* A sealed capsule with the same work, or zeros. */
MUST_USE enum status docket_find_running(struct book book, const struct docket *docket, struct hash *out,
                                         struct error *error);
MUST_USE enum status docket_is_tainted(struct book book, const struct docket *docket, bool *out, struct error *error);

struct burst {
    int64_t near_count;
    int64_t latest_ms;
};
/* Notes the sketch, once for each capsule, and counts the others near it since that time. */
MUST_USE enum status burst_note(struct book book, const struct holdout *holdout, struct hash capsule,
                                const struct sketch *sketch, int64_t since_ms, struct burst *out, struct error *error);

#endif
