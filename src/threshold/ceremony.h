/* Distributed key generation. Each party draws its own secrets, and no key ever exists whole.
 *
 * One party listens and passes on what the others send each other. Every message is boxed from its writer to its
 * reader, since the two shares that would otherwise pass through that one are enough to make the key. */
#ifndef TALLYROD_THRESHOLD_CEREMONY_H
#define TALLYROD_THRESHOLD_CEREMONY_H

#include "crypto/identity.h"
#include "threshold/share.h"

enum { CEREMONY_KEYS_MAX = 32, CEREMONY_S_MAX = 1800 };

struct ceremony {
    struct identity own;
    struct parties parties;
    const char *address; /* HOST:PORT */
    bool listens;
    bool is_quiet;
    const char *const *names; /* of the keys, on which all must agree; NULL-terminated */

    /* Puts a share on disk. All are stored before the others are told that they are. */
    enum status (*store)(void *context, size_t index, const struct share *share, struct error *error);
    void *context;
};

/* OK only once every party has said that it stored shares of the same keys. `out` has room for their addresses. */
MUST_USE enum status ceremony_run(const struct ceremony *ceremony, struct address *out, struct error *error);

#endif
