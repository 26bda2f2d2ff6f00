/* What is remembered of a server's tools, so that one which is new or changed is noticed, also after a restart. The
 * tools that a server has when it is first seen are taken to be its owner's. */
#ifndef TALLYROD_ADAPTER_PINS_H
#define TALLYROD_ADAPTER_PINS_H

#include "adapter/rules.h"

struct pins {
    const char *folder;
};

struct pin {
    struct hash definition; /* zeros if the tool is not known */
    struct hash capsule;    /* that admitted it; zeros for one of the owner's */
};

/* A server is known by its name alone, so that a change to its command does not pardon its tools. */
MUST_USE enum status pins_open(struct arena *arena, const char *state_folder, const char *server, const json_t *tools,
                               struct pins *out, struct error *error);
MUST_USE enum status pins_read(struct pins pins, struct arena *arena, const char *tool, struct pin *out,
                               struct error *error);
MUST_USE enum status pins_write(struct pins pins, struct arena *arena, const char *tool, struct pin pin,
                                struct error *error);

#endif
