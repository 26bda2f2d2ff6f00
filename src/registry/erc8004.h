/* Statements and feedback as ERC-8004's registries carry them: whole, in data: URIs, so that the chain is enough. */
#ifndef TALLYROD_REGISTRY_ERC8004_H
#define TALLYROD_REGISTRY_ERC8004_H

#include "market/market.h"
#include "registry/feedback.h"
#include "registry/manifest.h"

/* Registers the market's account, or updates the identity that it registered this way before. */
MUST_USE enum status erc8004_publish_statement(const struct market *market, struct arena *arena,
                                               const struct statement *statement, struct hash *out_transaction,
                                               struct error *error);
/* For these two, an agent with no identity there is ERR_NOT_FOUND, with the code NO_IDENTITY. */
MUST_USE enum status erc8004_check_identity(const struct market *market, struct arena *arena, struct address agent,
                                            struct error *error);
MUST_USE enum status erc8004_publish_feedback(const struct market *market, struct arena *arena,
                                              const struct feedback *feedback, struct hash *out_transaction,
                                              struct error *error);

/* The signed body in a log of the identity registry, or of the reputation registry. NULL for one of another maker. */
json_t *erc8004_read_statement(struct arena *arena, const struct event_log *log);
json_t *erc8004_read_feedback(struct arena *arena, const struct event_log *log);

#endif
