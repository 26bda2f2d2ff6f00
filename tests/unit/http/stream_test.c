#include "http/stream.h"

#include <stdatomic.h>
#include <string.h>
#include <sys/socket.h>

#include "base/text.h"
#include "codec/json.h"
#include "support/wire.h"

struct site {
    struct http_server *server;
    _Atomic(struct http_stream *) stream;
    int client_fd;
};

static enum status start_stream(void *service, struct http_request *request, struct error *error)
{
    (void)error;
    ((struct site *)service)->stream = http_reply_events(request);
    return OK;
}

static void close_site(void *context)
{
    struct site *site = context;

    http_server_close(site->server);
    if (site->stream != NULL)
        http_stream_close(site->stream);
}

static struct site *open_stream(struct fixture *fixture)
{
    static const struct http_route route = {"GET", "/", start_stream, 0};
    struct site *site = ARENA_NEW(fixture->arena, struct site, 1);
    struct http_server_settings settings = {
        .front.listen = "127.0.0.1:0", .routes = &route, .route_count = 1, .service = site};

    ASSERT_OK(http_server_open(&settings, &site->server, fixture->error));
    arena_defer(fixture->arena, close_site, site);
    site->client_fd = wire_connect(fixture, http_server_url(site->server));
    wire_send(site->client_fd, "GET / HTTP/1.0\r\nHost: localhost\r\n\r\n");
    AWAIT(site->stream != NULL);
    return site;
}

static const char *read_to_end(struct fixture *fixture, int fd)
{
    struct buffer all = {.arena = fixture->arena};
    uint8_t piece[4096];

    for (ssize_t length; (length = recv(fd, piece, sizeof piece, 0)) > 0;)
        buffer_append(&all, (struct bytes){piece, (size_t)length});
    return buffer_text(&all);
}

static void what_was_written_before_a_close_arrives_and_no_text_can_forge_an_event(void **state)
{
    struct fixture *fixture = *state;
    struct site *site = open_stream(fixture);

    assert_true(http_stream_send(site->stream, "7", "note", json_make(fixture->arena, "s", "a\n\ndata: b")));
    assert_true(http_stream_keep_alive(site->stream));
    http_stream_close(atomic_exchange(&site->stream, NULL));
    assert_string_equal(strstr(read_to_end(fixture, site->client_fd), "\r\n\r\n"),
                        "\r\n\r\nid: 7\nevent: note\ndata: \"a\\n\\ndata: b\"\n\n:\n\n");
}

static void a_writer_learns_that_its_client_has_gone(void **state)
{
    struct fixture *fixture = *state;
    struct site *site = open_stream(fixture);

    assert_int_equal(shutdown(site->client_fd, SHUT_RDWR), 0);
    AWAIT(!http_stream_keep_alive(site->stream));
}

static void a_client_that_does_not_read_is_cut_off(void **state)
{
    enum { EVENT_BYTES = 1 << 20, EVENTS_MAX = 200 };
    struct fixture *fixture = *state;
    struct site *site = open_stream(fixture);
    json_t *large = json_make(fixture->arena, "s", text_format(fixture->arena, "%*s", EVENT_BYTES, ""));
    int count = 0;

    while (count < EVENTS_MAX && http_stream_send(site->stream, NULL, NULL, large))
        count++;
    assert_true(count < EVENTS_MAX);
    assert_true(http_stream_backlog(site->stream) < HTTP_STREAM_BACKLOG_BYTES_MAX + 2 * EVENT_BYTES);
}

static void a_stream_ends_with_its_server_and_can_be_closed_after(void **state)
{
    struct fixture *fixture = *state;
    struct site *site = open_stream(fixture);

    http_server_close(site->server);
    site->server = NULL;
    ASSERT_CONTAINS(read_to_end(fixture, site->client_fd), "text/event-stream");
    assert_false(http_stream_keep_alive(site->stream));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        FIXTURE_TEST(what_was_written_before_a_close_arrives_and_no_text_can_forge_an_event),
        FIXTURE_TEST(a_writer_learns_that_its_client_has_gone),
        FIXTURE_TEST(a_client_that_does_not_read_is_cut_off),
        FIXTURE_TEST(a_stream_ends_with_its_server_and_can_be_closed_after),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
