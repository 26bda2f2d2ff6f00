#include "support/service.h"

static void close_server(void *server)
{
    http_server_close(server);
}

const char *service_start(struct fixture *fixture, struct http_server_settings settings)
{
    struct http_server *server = NULL;

    settings.front.listen = "127.0.0.1:0";
    settings.upload_folder = fixture->folder;
    ASSERT_OK(http_server_open(&settings, &server, fixture->error));
    arena_defer(fixture->arena, close_server, server);
    return http_server_url(server);
}

static void close_client(void *client)
{
    http_client_close(client);
}

struct http_client *service_client(struct fixture *fixture)
{
    struct http_client *client = http_client_open();

    arena_defer(fixture->arena, close_client, client);
    return client;
}
