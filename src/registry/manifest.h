/* What an agent says of itself, and the signed form in which it travels. No I/O. */
#ifndef TALLYROD_REGISTRY_MANIFEST_H
#define TALLYROD_REGISTRY_MANIFEST_H

#include "chain/network.h"
#include "pay/protocol.h"

enum {
    MANIFEST_TAGS_MAX = 16,
    MANIFEST_UNITS_MAX = 1000000,
    MANIFEST_BYTES_MAX = 2048,
    MANIFEST_LIFE_S_MAX = 30 * 24 * 3600
};

/* Beside the bits of `enum protocol`: it answers without a 402, and is paid afterwards by a plain transfer. */
#define DIRECT_BIT PROTOCOL_BIT(PROTOCOL_COUNT)

struct manifest {
    struct address address; /* its identity, and its payee */
    const char *name;
    const char *description;
    const char *const *capabilities; /* NULL-terminated, in lower case */
    const char *endpoint;
    const char *method;       /* GET or POST */
    const char *unit;         /* "request", or a stream's "line" or "event" */
    struct amount unit_price; /* more than zero */
    int64_t units_max;        /* 1 for a request */
    struct amount price;      /* the most that one request costs: the product of those two */
    unsigned protocols;
    int64_t live_until_s;
};

/* A list of tags as a person wrote it, in the form that they are compared in. NULL-terminated, with no repeats. */
MUST_USE enum status tags_read(struct field list, const char *const **out, struct error *error);
size_t tags_count(const char *const *tags);
json_t *tags_to_json(struct arena *arena, const char *const *tags);

/* A protocol's name, or "direct". */
MUST_USE enum status manifest_read_protocol(struct field name, unsigned *out_bit, struct error *error);
/* Leaves the address and the time zero. */
MUST_USE enum status manifest_read(struct field document, struct asset asset, struct manifest *out,
                                   struct error *error);
/* The document that gives it back, with every default spelled out. */
json_t *manifest_to_document(struct arena *arena, const struct manifest *manifest, struct asset asset);
/* The same as the text to sign. Over the limit, it is ERR_INPUT. */
MUST_USE enum status manifest_write(struct arena *arena, const struct manifest *manifest, struct asset asset,
                                    const char **out, struct error *error);

/* Of an agent's statements, the one issued last stands. */
struct statement {
    struct address agent;
    const char *document; /* the text that was signed; empty to be taken off the list */
    int64_t issued_at_ms;
    int64_t live_until_s;
    struct bytes signature;
};

json_t *statement_typed(struct arena *arena, const struct network *network, const struct statement *statement);
json_t *statement_to_json(struct arena *arena, const struct statement *statement);
/* Checks its signature, its document, and that it is not from the future. It may have run out. */
MUST_USE enum status statement_read(struct field body, const struct network *network, int64_t now_ms,
                                    struct statement *out, struct error *error);
/* For one whose document is not empty. */
MUST_USE enum status statement_open(struct arena *arena, const struct statement *statement, struct asset asset,
                                    struct manifest *out, struct error *error);

#endif
