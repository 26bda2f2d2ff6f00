/* The processes that `tallyrod dev` runs. */
#ifndef TALLYROD_DEV_CHILDREN_H
#define TALLYROD_DEV_CHILDREN_H

#include "base/process.h"
#include "http/client.h"

enum { CHILDREN_MAX = 20 };

struct child {
    const char *name;
    const char *log_path;
    struct process_command command;
    struct process process;
    bool vital; /* nothing can go on without it */
};

struct children {
    struct arena *arena; /* lasts as long as they do */
    const char *log_folder;
    struct child items[CHILDREN_MAX];
    size_t count;
};

/* The children of a run that was killed outlive it for a moment, holding its ports and still saving the chain.
 * Call it before starting any: it also makes the log folder. */
MUST_USE enum status children_wait_for_earlier(const struct children *children, struct error *error);
/* It gets our environment without the TALLYROD_ variables, which would override its config. */
MUST_USE enum status children_start(struct children *children, const char *name, const char *const *arguments,
                                    bool vital, struct error *error);
/* The same for a child that is not vital, with these too: NULL-terminated NAME=value, or NULL. */
MUST_USE enum status children_start_with(struct children *children, const char *name, const char *const *arguments,
                                         const char *const *variables, struct error *error);
/* Waits for the latest child to answer a request, or to die: then the error has the end of its log. */
MUST_USE enum status children_wait_ready(struct children *children, struct http_client *http,
                                         const struct http_call *probe, struct error *error);
/* Starts again a child that was killed, and reports one that exited. Fails if a vital one is gone. */
MUST_USE enum status children_tend(struct children *children, struct error *error);
/* Fails if any has died. */
MUST_USE enum status children_check(struct children *children, struct error *error);
/* The latest first, so that the chain outlasts those who use it. */
void children_stop(struct children *children);

#endif
