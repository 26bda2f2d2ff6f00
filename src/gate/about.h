/* What a gate says of itself, free. Each handler's service is the gate. */
#ifndef TALLYROD_GATE_ABOUT_H
#define TALLYROD_GATE_ABOUT_H

#include "gate/visit.h"
#include "http/server.h"

MUST_USE enum status gate_get_health(void *service, struct http_request *request, struct error *error);
MUST_USE enum status gate_get_manifest(void *service, struct http_request *request, struct error *error);
/* OpenAPI, with the prices of MPP's discovery extension. */
MUST_USE enum status gate_get_discovery(void *service, struct http_request *request, struct error *error);

/* Those by which the route can be paid for. */
json_t *gate_name_protocols(const struct gate *gate, struct arena *arena, const struct route *route);

/* For /ready and /metrics. */
MUST_USE enum status gate_check_ready(void *service, struct arena *arena, struct error *error);
MUST_USE enum status gate_measure(void *service, struct buffer *text, struct error *error);

#endif
