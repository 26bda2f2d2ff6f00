/* libtallyrod: for an agent written in C that pays for calls, hires other agents and checks receipts.
 *
 *     cc agent.c $(pkg-config --cflags --libs tallyrod)
 *
 * It holds no key. It asks a wallet to sign, under the Pact that its config names, just as the `tallyrod` command does.
 *
 * Amounts are text in token units, such as "0.02". Text is UTF-8. A function gives TALLYROD_OK, or else fills `error`,
 * which may be NULL. Calls block, may run on several threads at once, and may write progress to standard error. Running
 * out of memory aborts. These structs will not grow: later versions add functions. */
#ifndef TALLYROD_H
#define TALLYROD_H

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/* The numbers are the command's exit statuses. */
enum tallyrod_status {
    TALLYROD_OK = 0,
    TALLYROD_FAILED = 1,
    TALLYROD_BAD_INPUT = 2,
    TALLYROD_DENIED = 3,      /* by the Pact */
    TALLYROD_PENDING = 4,     /* the owner must approve it; then make the same call again */
    TALLYROD_UNREACHABLE = 5, /* a service did not answer, so the outcome is unknown */
};

struct tallyrod_error {
    char code[48];    /* stable, such as TRANSFER_LIMIT_EXCEEDED */
    char detail[768]; /* the cause */
    char hint[320];   /* what to do about it, or empty */
};

struct tallyrod;

/* Reads a config file, and any TALLYROD_ variables, which outrank it. With NULL it finds one as the command does.
 * Nothing is contacted yet. */
enum tallyrod_status tallyrod_open(const char *config_path, struct tallyrod **out, struct tallyrod_error *error);
/* Once every call on it has returned. NULL is allowed. */
void tallyrod_close(struct tallyrod *agent);

/* All but `url` and `max` may be left zero. */
struct tallyrod_request {
    const char *url;
    const char *max;            /* the most to pay */
    const char *method;         /* GET, or POST with a body */
    const char *const *headers; /* NULL-terminated lines: "Accept: text/plain" */
    const void *body;
    size_t body_length;
    const char *request_id; /* under which it is bought once, however often it is asked for */
};

/* Free both texts with tallyrod_free. */
struct tallyrod_reply {
    unsigned status_code;
    char *body; /* of up to 256 MiB, and followed by a NUL */
    size_t body_length;
    char *payment; /* JSON, as `tallyrod pay history` lists it; NULL if nothing was signed */
};

/* Fetches a URL, and pays by x402 or MPP if it asks. A reply that is an HTTP error, or a stream that was cut short, is
 * a failure that still fills `out`. After a failure or a crash, the same request cannot pay twice. */
enum tallyrod_status tallyrod_fetch(struct tallyrod *agent, const struct tallyrod_request *request,
                                    struct tallyrod_reply *out, struct tallyrod_error *error);

/* All but `task` and `reward` may be NULL. The committee, the arbiter and the windows come from the config. */
struct tallyrod_job {
    const char *task;
    const char *reward;
    const char *criteria;
    const char *kind;
    const char *input_path;
    const char *fee;
    const char *bond;
};

/* Returns once the job is funded. After TALLYROD_UNREACHABLE it may have been, so look before posting it again. */
enum tallyrod_status tallyrod_job_post(struct tallyrod *agent, const struct tallyrod_job *job, int64_t *out_id,
                                       struct tallyrod_error *error);
/* JSON with `job_id`, `status`, `client`, `provider`, `reward` and the rest of the job's terms and history. The state
 * is the chain's. Free it with tallyrod_free. */
enum tallyrod_status tallyrod_job_read(struct tallyrod *agent, int64_t id, char **out_json,
                                       struct tallyrod_error *error);
/* Writes the deliverable to `fd`, once all of it has been checked against the hash on the chain. */
enum tallyrod_status tallyrod_job_deliverable(struct tallyrod *agent, int64_t id, int fd, struct tallyrod_error *error);

/* Checks an evidence receipt against its kernel's public key, with no network. A genuine receipt may record a refusal,
 * so look at `out_is_certified`. `out_entry_json` says which work and holdout it is of; free it with tallyrod_free.
 * Either may be NULL. */
enum tallyrod_status tallyrod_receipt_verify(const char *receipt_json, const char *kernel_key, int *out_is_certified,
                                             char **out_entry_json, struct tallyrod_error *error);

void tallyrod_free(char *text); /* NULL is allowed */
const char *tallyrod_version(void);

#ifdef __cplusplus
}
#endif

#endif
