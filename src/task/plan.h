/* A plan as its user signs it: each step with its agent and price. No I/O.
 *
 * It is kept and sent as one JSON text, its document, so nobody has to write JSON the same way twice. The document's
 * Keccak-256 is both the plan's hash and its nonce in the vault, so a task's id stands for exactly one plan. */
#ifndef TALLYROD_TASK_PLAN_H
#define TALLYROD_TASK_PLAN_H

#include "chain/vault.h"

enum {
    PLAN_DOCUMENT_BYTES_MAX = 128 << 10,
    STEP_ID_BYTES_MAX = 64,
    STEP_TIMEOUT_S_MAX = 3600,
    STALE_AFTER_S_MAX = 30 * 24 * 3600,
    STEP_TRIES_MAX = 3, /* of each of its lines */
};

/* A plan has no more steps than lines, so a set of steps fits in 64 bits. */
#define STEP_BIT(index) (UINT64_C(1) << (index))

struct plan_line {
    struct address agent;
    const char *name;
    const char *endpoint;
    const char *method;
    enum line_kind kind;
    const char *unit;
    struct amount unit_price;
    struct amount price;
};

struct plan_step {
    const char *id;
    const char *action;
    json_t *input;  /* an object */
    uint64_t needs; /* the steps that it depends on */
    int64_t timeout_s;
    size_t first_line;
    size_t line_count; /* 2 with a fallback */
};

struct plan {
    const char *task;
    struct address user;
    struct address orchestrator;
    struct amount budget;
    struct hash salt;
    int64_t approve_by_s;
    int64_t stale_after_s;
    struct plan_step *steps;
    size_t step_count;
    struct plan_line *lines;
    size_t line_count;

    /* Only plan_read sets these. */
    const char *document;
    struct hash hash;
    struct hash task_id;
};

struct amount plan_cost(const struct plan *plan);
/* The agent, or for a relay the orchestrator. */
struct address plan_payee(const struct plan *plan, size_t line);
json_t *plan_to_json(struct arena *arena, struct asset token, const struct plan *plan);

/* Refuses a document that says anything but what plan_to_json would of the result, or that passes its own budget. */
MUST_USE enum status plan_read(struct arena *arena, struct asset token, const char *document, struct plan *out,
                               struct error *error);
struct vault_plan plan_for_vault(struct arena *arena, const struct plan *plan);

/* It is a plain word, with no space in it. */
MUST_USE enum status step_id_read(struct field field, const char **out, struct error *error);
/* The index of the step with that id, or `count`. */
size_t steps_find(const struct plan_step *steps, size_t count, const char *id);
/* The steps that depend on themselves, by however many others. */
uint64_t steps_in_cycles(const struct plan_step *steps, size_t count);
/* How long a plan with no cycle runs if every try of every line takes its whole timeout. */
int64_t plan_longest_run_s(const struct plan *plan);

#endif
