#include "dev/shops.h"

#include <inttypes.h>
#include <string.h>

#include "base/clock.h"
#include "base/embedded.h"
#include "base/stop.h"
#include "base/text.h"
#include "codec/json.h"
#include "dev/dev.h"
#include "dev/models.h"
#include "http/server.h"
#include "specialist/specialist.h"

enum { LISTING_WAIT_MS = 60000, LISTING_POLL_MS = 50 };

#define WHOLE_STREAM_PRICE "0.02"

static const char *const PAGES[] = {"index.html", "vault.html", "payments.html"};

static enum status get_page(void *service, struct http_request *request, struct error *error)
{
    const char *name = http_request_parameter(request, "name");
    struct spool *page = spool_make(request->arena, NULL);

    (void)service;
    for (size_t i = 0; i < COUNT_OF(PAGES); i++) {
        if (!text_equal(name, PAGES[i]))
            continue;
        TRY(spool_write(page, embedded_file(text_format(request->arena, "examples/pages/%s", name)), error));
        TRY(http_reply_relayed(request, 200, page, error));
        http_reply_header(request, "Content-Type", "text/html; charset=utf-8");
        return OK;
    }
    return FAIL(error, ERR_NOT_FOUND, "NOT_FOUND", "there is no such page");
}

static void close_server(void *server)
{
    http_server_close(server);
}

enum status shops_serve_pages(struct arena *arena, const char *listen, struct error *error)
{
    static const struct http_route routes[] = {{"GET", "/{name}", get_page, 0}};
    struct http_server_settings settings = {.front.listen = listen, .routes = routes, .route_count = COUNT_OF(routes)};
    struct http_server *server;

    TRY(http_server_open(&settings, &server, error));
    arena_defer(arena, close_server, server);
    return OK;
}

static const char *listen_of(const struct shops *shops, struct arena *arena, size_t index)
{
    return text_format(arena, "127.0.0.1:%" PRId64, shops->first_port + (int64_t)index);
}

/* A gate gives its command no TALLYROD_ variable, so each goes under another name, which the command's shell undoes. */
static const char *const *carry_model(struct arena *arena, const char *const *variables, struct buffer *names,
                                      struct buffer *command)
{
    size_t count = 0;

    while (variables != NULL && variables[count] != NULL)
        count++;

    const char **carried = ARENA_NEW(arena, const char *, count + 1);
    buffer_format(names, "PATH");
    for (size_t i = 0; i < count; i++) {
        int length = (int)strcspn(variables[i], "=");

        carried[i] = text_format(arena, "FOR_%s", variables[i]);
        buffer_format(names, ",FOR_%.*s", length, variables[i]);
        buffer_format(command, "%.*s=\"$FOR_%.*s\" ", length, variables[i], length, variables[i]);
    }
    return carried;
}

static enum status start_gate(const struct shops *shops, struct arena *arena, size_t index, struct children *children,
                              struct error *error)
{
    const struct specialist *specialist = &SPECIALISTS[index];
    const char *folder = shops->world->folder;
    /* With no channels, a stream is sold whole, by MPP's charge. */
    bool is_sold_whole = !text_equal(specialist->unit, "request") && network_lacks(&shops->world->network, "channel");
    struct buffer command = {.arena = arena};
    struct buffer passed = {.arena = arena};
    const char *const *variables =
        carry_model(arena, models_variables(arena, shops->model, specialist->name), &passed, &command);

    buffer_format(&command, "%s specialist %s --config %s", text_for_shell(arena, shops->executable), specialist->name,
                  text_for_shell(arena, dev_config_path(arena, folder, "specialist")));
    return children_start_with(
        children, specialist->name,
        KEYS(shops->executable, "gate", "--config", dev_config_path(arena, folder, specialist->name), "--listen",
             listen_of(shops, arena, index), "--exec", buffer_text(&command), "--exec-env", buffer_text(&passed),
             "--name", specialist->title, "--description", specialist->description, "--capabilities",
             specialist->capabilities, "--price", is_sold_whole ? WHOLE_STREAM_PRICE : specialist->price, "--unit",
             is_sold_whole ? "request" : specialist->unit, "--units-max", text_format(arena, "%d", ANALYST_LINES_MAX),
             "--content-type", specialist->content_type, is_sold_whole ? "--protocols=mpp-charge" : NULL),
        variables, error);
}

/* The registry may also have what an earlier run published, so it is the time of issue that tells. */
static bool is_listed(const struct world *world, struct http_client *http, const char *name, int64_t since_ms)
{
    struct arena arena = {0};
    struct http_call call = {.service = "the node",
                             .url = text_format(&arena, "%s/registry/agents/%s", world->network.node_url,
                                                address_format(world_find_player(world, name)->address).text)};
    struct error unused;
    json_t *agent;
    bool is_fresh =
        http_fetch_json(http, &arena, &call, &agent, &unused) == OK &&
        json_integer_value(json_object_get(json_object_get(agent, "statement"), "issued_at_ms")) >= since_ms;

    arena_reset(&arena);
    return is_fresh;
}

enum status shops_open(const struct shops *shops, struct arena *arena, struct http_client *http,
                       struct children *children, struct error *error)
{
    int64_t since_ms = clock_now_ms();

    for (size_t i = 0; i < SPECIALIST_COUNT; i++)
        TRY(start_gate(shops, arena, i, children, error));
    for (size_t i = 0; i < SPECIALIST_COUNT; i++) {
        const char *name = SPECIALISTS[i].name;

        while (!is_listed(shops->world, http, name, since_ms)) {
            TRY(children_check(children, error));
            if (clock_now_ms() - since_ms > LISTING_WAIT_MS)
                return FAIL_HINT(error, ERR_UNREACHABLE, "NOT_LISTED", "its log says why; or add --no-specialists",
                                 "the specialist %s has not reached the registry", name);
            TRY(stop_or_sleep(LISTING_POLL_MS, error));
        }
    }
    return OK;
}
