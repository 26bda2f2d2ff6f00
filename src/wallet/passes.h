/* Signing in to the owner's page, so that the owner's token never enters a browser.
 *
 * That token gets a code, which works once and for a short time. The page trades the code for a pass, which can read,
 * decide held requests and revoke Pacts, but cannot issue, extend or spend. Both are kept only as hashes, in memory. */
#ifndef TALLYROD_WALLET_PASSES_H
#define TALLYROD_WALLET_PASSES_H

#include <pthread.h>

#include "crypto/hash.h"

enum { SIGN_IN_CODE_LIFE_S = 10 * 60, PASS_LIFE_S = 12 * 3600, PASSES_MAX = 32 };

enum pass_kind { PASS_CODE, PASS_SESSION };

struct passes {
    pthread_mutex_t lock;
    struct pass {
        enum pass_kind kind;
        struct hash hash;
        int64_t ends_s;
    } at[PASSES_MAX];
};

/* With all places taken, the one that would end first ends now. */
const char *passes_issue(struct passes *passes, struct arena *arena, enum pass_kind kind, int64_t now_s,
                         int64_t *out_ends_s);
/* Whether it is live. `token` may be NULL. */
bool passes_have(struct passes *passes, enum pass_kind kind, const char *token, int64_t now_s);
/* The same, and it ends. */
bool passes_take(struct passes *passes, enum pass_kind kind, const char *token, int64_t now_s);

#endif
