/* The operations that probe.c offers to the differential tests. */
#ifndef TALLYROD_TESTS_PROBE_H
#define TALLYROD_TESTS_PROBE_H

#include "codec/field.h"

struct operation {
    const char *name;
    /* Adds its results to the object `reply`. */
    enum status (*answer)(struct field request, json_t *reply, struct error *error);
};

/* Each list ends with a NULL name. */
extern const struct operation abi_operations[];
extern const struct operation evidence_operations[];
extern const struct operation number_operations[];
extern const struct operation signing_operations[];
extern const struct operation stellar_operations[];
extern const struct operation store_operations[];

void reply_text(json_t *reply, const char *key, const char *text);
void reply_hex(json_t *reply, const char *key, struct bytes bytes);

#endif
