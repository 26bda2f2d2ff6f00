/* The owner's page, and signing in to it. `service` is the `struct wallet`. */
#ifndef TALLYROD_WALLET_PAGE_ROUTES_H
#define TALLYROD_WALLET_PAGE_ROUTES_H

#include "http/server.h"

MUST_USE enum status get_owner_page(void *service, struct http_request *request, struct error *error);
MUST_USE enum status get_owner_asset(void *service, struct http_request *request, struct error *error);
/* How many requests are held, and nothing about them. It needs no token, so that a node's dashboard can say. */
MUST_USE enum status get_waiting(void *service, struct http_request *request, struct error *error);

/* Their bearers are the owner's token, a code, and a pass. */
MUST_USE enum status post_sign_in_code(void *service, struct http_request *request, struct error *error);
MUST_USE enum status post_sign_in(void *service, struct http_request *request, struct error *error);
MUST_USE enum status post_sign_out(void *service, struct http_request *request, struct error *error);

#endif
