/* The public chains that `tallyrod deploy` knows. */
#ifndef TALLYROD_OPERATE_PRESETS_H
#define TALLYROD_OPERATE_PRESETS_H

#include "codec/field.h"

struct preset {
    const char *name;
    int64_t chain_id;
    const char *token;  /* USDC */
    const char *oracle; /* UMA's Optimistic Oracle V3 */
    const char *explorer_url;
    int64_t confirmations;
    int64_t poll_ms;
};

MUST_USE enum status preset_read(struct field name, const struct preset **out, struct error *error);

#endif
