/* Talking to a kernel. */
#ifndef TALLYROD_EVIDENCE_CLIENT_H
#define TALLYROD_EVIDENCE_CLIENT_H

#include "evidence/receipt.h"
#include "http/client.h"

struct kernel_client {
    struct http_client *http;
    const char *url;
    const char *token;              /* the owner's or the agents'; or NULL */
    const char *key;                /* against which every receipt is verified */
    const struct http_guard *guard; /* if a stranger chose the URL */
};

/* A call to that path. `query` may be NULL. */
struct http_call kernel_call(struct kernel_client kernel, struct arena *arena, const char *method, const char *path,
                             json_t *query);
MUST_USE enum status kernel_request(struct kernel_client kernel, struct arena *arena, const char *method,
                                    const char *path, json_t *query, struct field *out, struct error *error);
/* For a route that answers with a receipt. */
MUST_USE enum status kernel_fetch_receipt(struct kernel_client kernel, struct arena *arena, const char *method,
                                          const char *path, struct evidence_receipt *out, struct error *error);

/* If the client has no key, it takes the kernel's word for it. */
MUST_USE enum status kernel_learn_key(struct kernel_client *kernel, struct arena *arena, struct error *error);

/* `artifact_fd` is NULL where the hash is enough. The receipt has been checked to be for this claim. */
MUST_USE enum status kernel_submit(struct kernel_client kernel, struct arena *arena, const struct claim *claim,
                                   const int *artifact_fd, struct evidence_receipt *out, struct error *error);

/* Checks that the log as it is now begins with the one that had this head. If not: ERR_CONFLICT, LOG_REWRITTEN. */
MUST_USE enum status kernel_audit(struct kernel_client kernel, struct arena *arena, struct merkle_head old,
                                  struct merkle_head *out_present, struct error *error);

/* An id, checked to be safe in a path. */
MUST_USE enum status kernel_path(struct arena *arena, const char *collection, const char *id, const char *action,
                                 const char **out, struct error *error);

#endif
