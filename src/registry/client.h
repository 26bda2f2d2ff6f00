/* The registry, as an agent or a payer uses it through a node. */
#ifndef TALLYROD_REGISTRY_CLIENT_H
#define TALLYROD_REGISTRY_CLIENT_H

#include "market/market.h"
#include "registry/feedback.h"
#include "registry/manifest.h"

/* Has the market's wallet sign one. With no manifest, it takes the account off the list. */
MUST_USE enum status statement_sign(const struct market *market, struct arena *arena, const struct manifest *manifest,
                                    int64_t life_s, struct statement *out, struct error *error);
/* `out` is the agent as the node now shows it. */
MUST_USE enum status statement_send(const struct market *market, struct arena *arena, const struct statement *statement,
                                    json_t **out, struct error *error);

/* Fills in its signer and its signature. */
MUST_USE enum status feedback_sign(const struct market *market, struct arena *arena, struct feedback *feedback,
                                   struct error *error);
/* It waits up to `patience_s` for the payment to be confirmed. `out` is {"agent", "reputation"}. */
MUST_USE enum status feedback_send(const struct market *market, struct arena *arena, const struct feedback *feedback,
                                   int64_t patience_s, json_t **out, struct error *error);

/* `query` is an object of GET /registry/agents' parameters. */
MUST_USE enum status agents_search(const struct market *market, struct arena *arena, json_t *query, json_t **out,
                                   struct error *error);
/* It checks that the agent signed what the node shows. */
MUST_USE enum status agents_fetch(const struct market *market, struct arena *arena, struct address address,
                                  json_t **out, struct error *error);

#endif
