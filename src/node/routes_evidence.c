/* A window on one evidence kernel, for the dashboard. It passes on reads that the agents' token allows, and no more. */
#include <inttypes.h>

#include "base/text.h"
#include "codec/json.h"
#include "node/requests.h"

static enum status ask_kernel(const struct node *node, struct arena *arena, const char *path, json_t *query,
                              json_t **out, struct error *error)
{
    struct kernel_client kernel = node->settings->dashboard.kernel;
    struct field reply;

    if (kernel.url == NULL)
        return FAIL_HINT(error, ERR_NOT_FOUND, "NO_KERNEL", "its operator can give it a shown_evidence_url",
                         "this node shows no evidence kernel");

    enum status status = kernel_request(kernel, arena, "GET", path, query, &reply, error);
    if (status == ERR_UNAUTHORIZED)
        return FAIL_HINT(error, ERR_REMOTE, "KERNEL_REFUSED", "its operator must check shown_evidence_token",
                         "the evidence kernel refuses this node's token");
    TRY(status);
    *out = reply.value;
    return OK;
}

static enum status relay(const struct node *node, struct http_request *request, const char *path,
                         const char *const *keys, struct error *error)
{
    struct field query;
    json_t *reply;

    TRY(request_query(request, keys, &query, error));
    TRY(ask_kernel(node, request->arena, path, query.value, &reply, error));
    return http_reply_json(request, 200, reply);
}

enum status get_shown_holdouts(void *service, struct http_request *request, struct error *error)
{
    return relay(service, request, "/holdouts", KEYS("before", "limit"), error);
}

enum status get_shown_holdout(void *service, struct http_request *request, struct error *error)
{
    const char *path;

    TRY(kernel_path(request->arena, "holdouts", http_request_parameter(request, "holdout"), "", &path, error));
    return relay(service, request, path, KEYS(NULL), error);
}

enum status get_shown_entries(void *service, struct http_request *request, struct error *error)
{
    return relay(service, request, "/log/entries", KEYS("holdout", "before", "limit"), error);
}

enum status get_shown_receipt(void *service, struct http_request *request, struct error *error)
{
    int64_t index;

    TRY_IN(text_to_integer(http_request_parameter(request, "index"), 0, INT64_MAX, &index, error), error, "index");
    return relay(service, request, text_format(request->arena, "/log/entries/%" PRId64, index), KEYS(NULL), error);
}

enum status get_shown_checkpoint(void *service, struct http_request *request, struct error *error)
{
    json_t *checkpoint;
    json_t *health;

    TRY(ask_kernel(service, request->arena, "/health", NULL, &health, error));
    TRY(ask_kernel(service, request->arena, "/log/checkpoint", NULL, &checkpoint, error));
    return http_reply_json(request, 200,
                           json_make(request->arena, "{sO? sO?}", "checkpoint",
                                     json_object_get(checkpoint, "checkpoint"), "key", json_object_get(health, "key")));
}
