/* The kernel's Merkle log. A checkpoint is signed when it is asked for, and only of what has been committed. */
#ifndef TALLYROD_KERNEL_LOG_H
#define TALLYROD_KERNEL_LOG_H

#include "crypto/checkpoint.h"
#include "kernel/store.h"

/* Adds the format, the time and the members of `more`, which may be NULL. */
MUST_USE enum status log_append(struct book book, json_t *entry, json_t *more, int64_t *out_position,
                                struct error *error);

MUST_USE enum status log_size(struct book book, int64_t *out, struct error *error);
MUST_USE enum status log_read(struct book book, int64_t position, json_t **out, struct error *error);

/* In these, no size is more than the log's. */
MUST_USE enum status log_checkpoint(struct book book, const struct log_signer *signer, int64_t size, const char **out,
                                    struct error *error);
MUST_USE enum status log_receipt(struct book book, const struct log_signer *signer, int64_t position, int64_t size,
                                 json_t **out, struct error *error);
MUST_USE enum status log_consistency(struct book book, int64_t old_size, int64_t size, struct merkle_proof *out,
                                     struct error *error);

#endif
