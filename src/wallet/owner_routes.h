/* The owner's REST routes. Each takes the owner's token, and never a Pact's. All but those that issue, extend or check
 * a Pact also take a pass of the owner's page. `service` is the `struct wallet`. */
#ifndef TALLYROD_WALLET_OWNER_ROUTES_H
#define TALLYROD_WALLET_OWNER_ROUTES_H

#include "http/server.h"

MUST_USE enum status get_accounts(void *service, struct http_request *request, struct error *error);
MUST_USE enum status get_audit(void *service, struct http_request *request, struct error *error);

MUST_USE enum status get_notable_audit(void *service, struct http_request *request, struct error *error);

MUST_USE enum status post_pact(void *service, struct http_request *request, struct error *error);
MUST_USE enum status get_pacts(void *service, struct http_request *request, struct error *error);
MUST_USE enum status get_pact(void *service, struct http_request *request, struct error *error);
MUST_USE enum status post_check(void *service, struct http_request *request, struct error *error);
MUST_USE enum status post_extension(void *service, struct http_request *request, struct error *error);
/* Of the Pact {id}, or with no such parameter, of all. */
MUST_USE enum status post_revocation(void *service, struct http_request *request, struct error *error);

MUST_USE enum status get_requests(void *service, struct http_request *request, struct error *error);
MUST_USE enum status post_approval(void *service, struct http_request *request, struct error *error);
MUST_USE enum status post_rejection(void *service, struct http_request *request, struct error *error);

#endif
