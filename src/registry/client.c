#include "registry/client.h"

#include "base/clock.h"
#include "base/stop.h"
#include "base/text.h"
#include "codec/json.h"
#include "codec/times.h"
#include "http/url.h"
#include "market/board.h"
#include "registry/registry.h"

enum status statement_sign(const struct market *market, struct arena *arena, const struct manifest *manifest,
                           int64_t life_s, struct statement *out, struct error *error)
{
    const struct network *network = market->network;

    *out = (struct statement){.agent = market->account, .document = "", .issued_at_ms = clock_now_ms()};
    if (manifest != NULL) {
        TRY(manifest_write(arena, manifest, network->token.asset, &out->document, error));
        out->live_until_s = out->issued_at_ms / 1000 + life_s;
    }
    return wallet_client_sign(market->wallet, arena, market->account, statement_typed(arena, network, out),
                              &out->signature, error);
}

static enum status ask(const struct market *market, struct arena *arena, const char *path, const json_t *body,
                       struct field *out, struct error *error)
{
    TRY(board_request(market->node, arena, path, body, out, error));
    return board_blame_node(field_object(*out, NULL, error), error);
}

enum status statement_send(const struct market *market, struct arena *arena, const struct statement *statement,
                           json_t **out, struct error *error)
{
    struct field reply;

    TRY(ask(market, arena, "/registry/agents", statement_to_json(arena, statement), &reply, error));
    *out = reply.value;
    return OK;
}

enum status feedback_sign(const struct market *market, struct arena *arena, struct feedback *feedback,
                          struct error *error)
{
    feedback->signer = market->account;
    return wallet_client_sign(market->wallet, arena, market->account, feedback_typed(arena, market->network, feedback),
                              &feedback->signature, error);
}

enum status feedback_send(const struct market *market, struct arena *arena, const struct feedback *feedback,
                          int64_t patience_s, json_t **out, struct error *error)
{
    int64_t last_ms = clock_monotonic_ms() + patience_s * 1000;
    struct field reply;
    enum status status;

    while ((status = ask(market, arena, "/feedback", feedback_to_json(arena, feedback), &reply, error)) != OK) {
        if (!error_is(error, "PAYMENT_UNCONFIRMED") || clock_monotonic_ms() >= last_ms)
            return status;
        TRY(stop_or_sleep(market->network->poll_ms, error));
    }
    *out = reply.value;
    return OK;
}

enum status agents_search(const struct market *market, struct arena *arena, json_t *query, json_t **out,
                          struct error *error)
{
    struct field reply;
    size_t count;

    TRY(ask(market, arena, http_url_with_query(arena, "/registry/agents", query), NULL, &reply, error));
    *out = reply.value;
    return board_blame_node(field_array(field_get(reply, "agents"), SEARCH_LIMIT_MAX, &count, error), error);
}

/* What the agent signed replaces the node's word for it. */
static enum status check_shown(struct field reply, const struct network *network, struct address address,
                               struct error *error)
{
    struct arena *arena = reply.arena;
    struct statement statement;
    struct manifest manifest;

    TRY(statement_read(field_get(reply, "statement"), network, clock_now_ms(), &statement, error));
    if (!address_equal(statement.agent, address))
        return FAIL_FIELD(field_get(reply, "statement"), error, "is another agent's");
    TRY(statement_open(arena, &statement, network->token.asset, &manifest, error));
    INVARIANT(json_object_update(reply.value, manifest_to_document(arena, &manifest, network->token.asset)) == 0);
    json_put(reply.value, "address", json_make(arena, "s", address_format(address).text));
    json_put(reply.value, "live_until", json_make(arena, "s", time_format(manifest.live_until_s).text));
    return OK;
}

enum status agents_fetch(const struct market *market, struct arena *arena, struct address address, json_t **out,
                         struct error *error)
{
    struct field reply;

    TRY(ask(market, arena, text_format(arena, "/registry/agents/%s", address_format(address).text), NULL, &reply,
            error));
    *out = reply.value;
    return board_blame_node(check_shown(reply, market->network, address, error), error);
}
