#include <string.h>

#include "base/text.h"
#include "support/service.h"
#include "support/wire.h"

static const char *address_of(const char *url)
{
    return url + strlen("http://");
}

static void a_port_in_use_is_named(void **state)
{
    struct fixture *fixture = *state;
    const char *address = address_of(service_start(fixture, (struct http_server_settings){0}));
    struct http_server *second = NULL;

    ASSERT_FAILS(http_server_open(&(struct http_server_settings){.front.listen = address}, &second, fixture->error),
                 ERR_CONFLICT, "PORT_IN_USE");
    ASSERT_DETAIL_HAS(address);
    ASSERT_FAILS(http_check_listen(address, fixture->error), ERR_CONFLICT, "PORT_IN_USE");
}

static void a_restart_takes_its_port_back_while_old_connections_linger(void **state)
{
    struct fixture *fixture = *state;
    struct http_server_settings settings = {.front.listen = "localhost:0"};

    for (int start = 0; start < 2; start++) {
        struct http_server *server = NULL;

        ASSERT_OK(http_check_listen(settings.front.listen, fixture->error));
        ASSERT_OK(http_server_open(&settings, &server, fixture->error));
        settings.front.listen = text_format(fixture->arena, "%s", address_of(http_server_url(server)));
        ASSERT_CONTAINS(settings.front.listen, "127.0.0.1:");

        int fd = wire_connect(fixture, http_server_url(server));
        wire_send(fd, "GET / HTTP/1.1\r\nHost: localhost\r\n\r\n");
        ASSERT_CONTAINS(wire_receive(fixture->arena, fd), "HTTP/1.1 404");
        http_server_close(server);
    }
}

static void a_malformed_address_is_bad_input(void **state)
{
    struct fixture *fixture = *state;
    static const char *const malformed[] = {
        "",       "8080",  ":8080", "127.0.0.1",          "127.0.0.1:", "127.0.0.1:65536", "127.0.0.1:http",
        "::1:80", "[::1]", "[]:80", "http://127.0.0.1:80"};

    for (size_t i = 0; i < COUNT_OF(malformed); i++)
        ASSERT_FAILS(http_check_listen(malformed[i], fixture->error), ERR_INPUT, "BAD_LISTEN_ADDRESS");
}

static void a_malformed_public_url_is_bad_input(void **state)
{
    struct fixture *fixture = *state;
    struct http_server_settings settings = {.front.listen = "127.0.0.1:0", .front.public_url = "node.example"};
    struct http_server *server = NULL;

    ASSERT_FAILS(http_server_open(&settings, &server, fixture->error), ERR_INPUT, "BAD_URL");
    ASSERT_DETAIL_HAS("the public URL");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        FIXTURE_TEST(a_port_in_use_is_named),
        FIXTURE_TEST(a_restart_takes_its_port_back_while_old_connections_linger),
        FIXTURE_TEST(a_malformed_address_is_bad_input),
        FIXTURE_TEST(a_malformed_public_url_is_bad_input),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
