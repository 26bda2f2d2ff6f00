/* The five example agents. Each is a plain program that a gate runs: a step's JSON in, its output out.
 * docs/specialists.md is the manual. */
#ifndef TALLYROD_SPECIALIST_SPECIALIST_H
#define TALLYROD_SPECIALIST_SPECIALIST_H

#include <stdio.h>

#include "brain/inquiry.h"
#include "chain/network.h"
#include "chain/rpc.h"

struct assignment {
    struct arena *arena;
    struct field request; /* an object: the step's input, with "action" and "results" */
    const struct network *network;
    struct rpc chain;
    const struct http_guard *guard;
    const char *base_url;      /* of a URL that is only a path; or NULL */
    const struct brain *brain; /* a model, or NULL */
    FILE *out;
};

struct specialist {
    const char *name;
    const char *title;
    const char *description;
    const char *capabilities; /* with commas between */
    const char *price;
    const char *unit;
    const char *content_type;
    enum status (*work)(const struct assignment *assignment, struct error *error);
};

enum { SPECIALIST_COUNT = 5, ANALYST_LINES_MAX = 40 };

extern const struct specialist SPECIALISTS[SPECIALIST_COUNT];

/* NULL if there is none. */
const struct specialist *specialist_find(const char *name);

#endif
