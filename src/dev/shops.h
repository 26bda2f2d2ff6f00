/* The local chain's specialists, each behind a gate, and some pages for the readers among them. */
#ifndef TALLYROD_DEV_SHOPS_H
#define TALLYROD_DEV_SHOPS_H

#include "brain/model.h"
#include "dev/children.h"
#include "dev/world.h"

struct shops {
    const struct world *world;
    const char *executable;
    const struct model_settings *model; /* or NULL */
    int64_t first_port;                 /* of the gates, one after another */
};

/* Returns once the registry lists them all. */
MUST_USE enum status shops_open(const struct shops *shops, struct arena *arena, struct http_client *http,
                                struct children *children, struct error *error);
/* Serves examples/pages, until the arena is reset. */
MUST_USE enum status shops_serve_pages(struct arena *arena, const char *listen, struct error *error);

#endif
