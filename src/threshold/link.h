/* Links between the parties to a key. One listens and the others dial, so those need no open port. The caller's first
 * frame names what it has come for, and the listener sends that back. */
#ifndef TALLYROD_THRESHOLD_LINK_H
#define TALLYROD_THRESHOLD_LINK_H

#include "threshold/duct.h"

#define LINK_FOR_KEYGEN "tallyrod keygen 1"
#define LINK_FOR_SIGNING "tallyrod signing 1"

struct link_terms {
    const char *address; /* HOST:PORT */
    const char *purpose;
    struct tls_circle *circle;
};

MUST_USE enum status link_check_address(struct arena *arena, const char *address, struct error *error);
MUST_USE enum status link_dial(struct link_terms terms, struct duct **out, struct error *error);

struct lobby;

/* The arena closes it. */
MUST_USE enum status lobby_open(struct arena *arena, struct link_terms terms, struct lobby **out, struct error *error);
/* Waits a moment for a party, and gives its link or NULL. Strangers are logged and dropped, and hold up nobody. */
struct duct *lobby_admit(struct lobby *lobby);

#endif
