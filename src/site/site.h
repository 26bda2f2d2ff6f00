/* Serves the pages that are built from web/: the dashboard on a node, and the owner's page on a wallet. */
#ifndef TALLYROD_SITE_SITE_H
#define TALLYROD_SITE_SITE_H

#include "http/server.h"

enum site { SITE_NODE, SITE_WALLET };

/* The page can load only its own files, and call only its own server and `other_url`, which may be NULL. No other
 * page can frame it, or keep a hold on its window. */
MUST_USE enum status site_reply_page(struct http_request *request, enum site site, const char *other_url,
                                     struct error *error);
/* For the route /assets/{name}. */
MUST_USE enum status site_reply_asset(struct http_request *request, enum site site, struct error *error);

#endif
