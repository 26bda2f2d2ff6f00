/* Signing in to a node. The bearer token is "ADDRESS.DEADLINE.SIGNATURE", over a TaskAccess that names the node. It
 * lets its bearer plan, read, reject and cancel the user's tasks until then. It cannot approve one. */
#ifndef TALLYROD_TASK_ACCESS_H
#define TALLYROD_TASK_ACCESS_H

#include "market/market.h"

enum { ACCESS_LIFE_S_MAX = 24 * 3600 };

MUST_USE enum status access_sign(const struct market *market, struct arena *arena, int64_t deadline_s, const char **out,
                                 struct error *error);
/* Each refusal is ERR_UNAUTHORIZED. `token` may be NULL. */
MUST_USE enum status access_check(struct rpc chain, struct arena *arena, const struct network *network,
                                  const char *token, struct address *out_user, struct error *error);

/* That the user signed it, with a key or as a contract, as the vault would judge. Otherwise BAD_SIGNATURE. */
MUST_USE enum status access_check_signature(struct rpc chain, struct arena *arena, const struct network *network,
                                            json_t *typed, struct bytes signature, struct address user,
                                            struct error *error);

#endif
