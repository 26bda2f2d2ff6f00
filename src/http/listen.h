/* A listening socket, which does not block. */
#ifndef TALLYROD_HTTP_LISTEN_H
#define TALLYROD_HTTP_LISTEN_H

#include "base/bytes.h"

struct http_listener {
    int fd;          /* the caller's to close */
    const char *url; /* by which this machine reaches it */
};

MUST_USE enum status http_listen(struct arena *arena, const char *address, struct http_listener *out,
                                 struct error *error);

#endif
