/* The few of Stellar's RPC methods that the dashboard needs. A Stellar wallet reads nothing for a page, and the node's
 * own RPC URL may hold a key. */
#include "node/routes.h"

enum status post_stellar_call(void *service, struct http_request *request, struct error *error)
{
    static const char *const methods[] = {"getLedgerEntries", "getTransaction", "sendTransaction",
                                          "simulateTransaction", NULL};
    const struct node *node = service;
    struct field result;
    size_t method;
    json_t *json;

    if (node->network->family != FAMILY_STELLAR)
        return FAIL(error, ERR_NOT_FOUND, "WRONG_CHAIN", "this node is not on Stellar");
    TRY(http_request_json(request, &json, error));

    struct field body = field_root(request->arena, json, "");
    TRY(field_object(body, KEYS("method", "params"), error));
    TRY(field_choice(field_get(body, "method"), methods, &method, error));
    TRY(field_object(field_get(body, "params"), NULL, error));
    TRY(rpc_call(node->chain, request->arena, methods[method], field_get(body, "params").value, &result, error));
    TRY(rpc_blame(node->chain, field_object(result, NULL, error), error));
    return http_reply_json(request, 200, result.value);
}
