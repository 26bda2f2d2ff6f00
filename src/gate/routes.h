/* What each request costs. No I/O. */
#ifndef TALLYROD_GATE_ROUTES_H
#define TALLYROD_GATE_ROUTES_H

#include "codec/field.h"

enum { ROUTES_MAX = 1024 };

enum unit { UNIT_REQUEST, UNIT_LINE, UNIT_EVENT };
extern const char *const UNIT_NAMES[]; /* NULL-terminated */

struct route {
    const char *name;   /* "GET /weather" */
    const char *method; /* NULL for any */
    const char *pattern;
    const char *description; /* may be empty */
    struct amount price;     /* of a unit; zero if it is free */
    enum unit unit;
    bool settles_first;
};

struct routes {
    const struct route *items;
    size_t count;
};

/* Either may be missing. `rest` is a route with no path, for whatever those in the list leave. */
MUST_USE enum status routes_read(struct field list, const struct route *rest, struct asset token, struct routes *out,
                                 struct error *error);
/* A route's price, unit and time of settling, of which the last two may be missing. */
MUST_USE enum status route_read_terms(struct field price, struct field unit, struct field settle, struct asset token,
                                      struct route *out, struct error *error);

/* The first that fits a path as it was sent, or NULL. Servers differ on which spellings of a path are the same, so a
 * route with a price takes them all, and a free one only its own. They also differ on whether %2F ends a segment, so
 * the dearer reading counts. A path that could climb out of its route is ERR_INPUT, with the code BAD_PATH. */
MUST_USE enum status routes_find(struct routes routes, struct arena *arena, const char *method, const char *path,
                                 const struct route **out, struct error *error);

#endif
