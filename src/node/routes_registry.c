/* Agents' manifests, and their payers' feedback. */
#include "node/routes.h"

#include "codec/json.h"
#include "node/requests.h"

enum status get_agents(void *service, struct http_request *request, struct error *error)
{
    const struct node *node = service;
    struct field query;
    const char *page;

    TRY(request_query(request, NULL, &query, error));
    TRY(registry_search(node->registry, query, &page, error));
    return http_reply_json_text(request, 200, page);
}

static enum status reply_agent(const struct node *node, struct http_request *request, struct address address,
                               struct error *error)
{
    json_t *agent;

    TRY(registry_describe(node->registry, request->arena, address, &agent, error));
    return http_reply_json(request, 200, agent);
}

enum status get_agent(void *service, struct http_request *request, struct error *error)
{
    const struct node *node = service;
    struct address address;

    TRY(address_parse_on(node->network->family, http_request_parameter(request, "address"), &address, error));
    return reply_agent(service, request, address, error);
}

enum status post_agent(void *service, struct http_request *request, struct error *error)
{
    const struct node *node = service;
    struct statement statement;
    struct field body;

    TRY(request_body(request, NULL, &body, error));
    TRY(registry_take_statement(node->registry, body, &statement, error));
    if (statement.document[0] != '\0')
        return reply_agent(node, request, statement.agent, error);
    return http_reply_json(
        request, 200,
        json_make(request->arena, "{ss sb}", "address", address_format(statement.agent).text, "removed", true));
}

enum status post_feedback(void *service, struct http_request *request, struct error *error)
{
    const struct node *node = service;
    json_t *reputation;
    struct field body;

    TRY(request_body(request, NULL, &body, error));
    TRY(registry_take_feedback(node->registry, body, &reputation, error));
    return http_reply_json(
        request, 200,
        json_make(request->arena, "{sO sO}", "agent", field_get(body, "agent").value, "reputation", reputation));
}
