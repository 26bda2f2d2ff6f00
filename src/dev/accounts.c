#include "dev/accounts.h"

#include "base/text.h"
#include "codec/json.h"
#include "http/server.h"

enum { WALLET_TIMEOUT_MS = 60000 };

struct accounts {
    struct http_client *http;
    const struct world *world;
};

/* Those whose part a person plays on the dashboard. */
static bool can_be_played(const struct player *player)
{
    return player->role == ROLE_CLIENT || player->role == ROLE_PROVIDER || player->role == ROLE_USER;
}

static enum status reply(const struct accounts *accounts, struct http_request *request, const json_t *body)
{
    TRY(http_reply_json(request, 200, body));
    http_reply_header(request, "Access-Control-Allow-Origin", accounts->world->network.node_url);
    return OK;
}

static enum status get_players(void *service, struct http_request *request, struct error *error)
{
    const struct accounts *accounts = service;
    json_t *list = json_make(request->arena, "[]");

    (void)error;
    for (size_t i = 0; i < accounts->world->player_count; i++) {
        const struct player *player = &accounts->world->players[i];

        json_push(list, json_make(request->arena, "{ss ss ss sb}", "name", player->name, "address",
                                  address_format(player->address).text, "role", ROLE_NAMES[player->role], "can_sign",
                                  can_be_played(player)));
    }
    return reply(accounts, request, json_make(request->arena, "{sO}", "accounts", list));
}

static enum status post_call(void *service, struct http_request *request, struct error *error)
{
    const struct accounts *accounts = service;
    const struct player *player = world_find_player(accounts->world, http_request_parameter(request, "name"));
    struct http_call call = {.service = "the wallet",
                             .url = accounts->world->wallet_url,
                             .timeout_ms = WALLET_TIMEOUT_MS,
                             .is_sent_once = true};
    struct http_result result;
    json_t *body;

    if (player == NULL || !can_be_played(player))
        return FAIL(error, ERR_NOT_FOUND, "UNKNOWN_ACCOUNT", "the dashboard cannot sign as that account");
    TRY(http_request_json(request, &body, error));
    call.bearer = player->pact_token;
    call.json = body;
    TRY(http_fetch(accounts->http, request->arena, &call, &result, error));
    TRY(json_parse(request->arena, result.body, &body, error));
    return reply(accounts, request, body);
}

static void close_server(void *server)
{
    http_server_close(server);
}

enum status accounts_serve(struct arena *arena, struct http_client *http, const struct world *world, const char *listen,
                           struct error *error)
{
    static const struct http_route routes[] = {{"GET", "/accounts", get_players, 0},
                                               {"POST", "/accounts/{name}", post_call, 0}};
    struct accounts *accounts = ARENA_NEW(arena, struct accounts, 1);
    /* The public URL's origin is the one other that a server admits. */
    struct http_server_settings settings = {.front.listen = listen,
                                            .front.public_url = world->network.node_url,
                                            .routes = routes,
                                            .route_count = COUNT_OF(routes),
                                            .service = accounts};
    struct http_server *server;

    *accounts = (struct accounts){http, world};
    TRY(http_server_open(&settings, &server, error));
    arena_defer(arena, close_server, server);
    return OK;
}
