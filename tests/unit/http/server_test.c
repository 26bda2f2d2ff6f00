/* What the server makes of one request, seen from a bare socket. */
#include <string.h>
#include <sys/socket.h>

#include "base/file.h"
#include "base/text.h"
#include "codec/json.h"
#include "support/child.h"
#include "support/service.h"
#include "support/wire.h"

enum { UPLOAD_BYTES_MAX = 2 << 20 };

static enum status describe(void *service, struct http_request *request, struct error *error)
{
    (void)service, (void)error;
    return http_reply_json(request, 200,
                           json_make(request->arena, "[s?, s?, s?, s?]", http_request_parameter(request, "id"),
                                     http_request_query(request, "q"), http_request_header(request, "x-note"),
                                     http_request_bearer(request)));
}

static enum status echo(void *service, struct http_request *request, struct error *error)
{
    json_t *body = NULL;

    (void)service;
    TRY(http_request_json(request, &body, error));
    return http_reply_json(request, 201, body);
}

static enum status accept_quietly(void *service, struct http_request *request, struct error *error)
{
    (void)service, (void)error;
    return http_reply_empty(request, 202);
}

static enum status return_upload(void *service, struct http_request *request, struct error *error)
{
    (void)service;
    return http_reply_file(request, request->upload_fd, error);
}

static enum status fail_after_replying(void *service, struct http_request *request, struct error *error)
{
    (void)service;
    TRY(http_reply_empty(request, 200));
    return FAIL_HINT(error, ERR_SYSTEM, "DISK_FULL", "free some space", "no room");
}

static const char *start(struct fixture *fixture)
{
    static const struct http_route routes[] = {
        {"GET", "/", describe, 0},
        {"GET", "/jobs/{id}", describe, 0},
        {"PUT", "/jobs/{id}", accept_quietly, 0},
        {"POST", "/echo", echo, 0},
        {"POST", "/files", return_upload, UPLOAD_BYTES_MAX},
        {"GET", "/broken/{secret}", fail_after_replying, 0},
    };

    return service_start(fixture, (struct http_server_settings){.front.public_url = "https://node.example:443/api",
                                                                .routes = routes,
                                                                .route_count = COUNT_OF(routes)});
}

static const char *ask_exactly(struct fixture *fixture, const char *url, const char *request)
{
    int fd = wire_connect(fixture, url);

    wire_send(fd, request);
    return wire_receive(fixture->arena, fd);
}

/* `rest` is any more headers, the blank line, and the body. */
static const char *ask(struct fixture *fixture, const char *url, const char *line, const char *rest)
{
    return ask_exactly(fixture, url, text_format(fixture->arena, "%s HTTP/1.1\r\nHost: localhost\r\n%s", line, rest));
}

static const char *ask_with_body(struct fixture *fixture, const char *url, const char *line, const char *body)
{
    return ask(fixture, url, line, text_format(fixture->arena, "Content-Length: %zu\r\n\r\n%s", strlen(body), body));
}

static const char *letters(struct fixture *fixture, size_t count)
{
    return memset(ARENA_NEW(fixture->arena, char, count + 1), 'a', count);
}

#define ASSERT_PROBLEM(reply, status, code)                                                                            \
    do {                                                                                                               \
        const char *problem_ = (reply);                                                                                \
        ASSERT_CONTAINS(problem_, "HTTP/1.1 " #status);                                                                \
        ASSERT_CONTAINS(problem_, "Content-Type: application/problem+json");                                           \
        ASSERT_CONTAINS(problem_, "\"code\":\"" code "\"");                                                            \
    } while (0)

static void a_handler_sees_the_decoded_parts_of_a_request(void **state)
{
    struct fixture *fixture = *state;
    const char *url = start(fixture);

    ASSERT_CONTAINS(ask(fixture, url, "GET /jobs/a%2Fb%2520+?q=c+d%26%2B&q=later",
                        "X-Note: e \r\nAuthorization: bearer  f\r\n\r\n"),
                    "[\"a/b%20+\",\"c d&+\",\"e\",\"f\"]");
    ASSERT_CONTAINS(ask(fixture, url, "GET /?q", "Authorization: Basic f\r\n\r\n"), "[null,\"\",null,null]");
}

static void an_encoded_nul_cannot_cut_a_value_short(void **state)
{
    struct fixture *fixture = *state;
    const char *url = start(fixture);

    ASSERT_PROBLEM(ask(fixture, url, "GET /jobs/1%00x", "\r\n"), 400, "BAD_URL");
    ASSERT_PROBLEM(ask(fixture, url, "GET /jobs/1?q=1%00x", "\r\n"), 400, "BAD_URL");
}

static void an_unknown_path_or_method_is_a_problem_document(void **state)
{
    struct fixture *fixture = *state;
    static const char *const unknown[] = {"GET /jobs",  "GET /jobs/",   "GET /jobs/1/",
                                          "GET /job/1", "GET /jobsx/1", "GET /%ff\xff"};
    const char *url = start(fixture);

    for (size_t i = 0; i < COUNT_OF(unknown); i++)
        ASSERT_PROBLEM(ask(fixture, url, unknown[i], "\r\n"), 404, "ROUTE_NOT_FOUND");

    const char *reply = ask(fixture, url, "DELETE /jobs/1", "\r\n");
    ASSERT_PROBLEM(reply, 405, "METHOD_NOT_ALLOWED");
    ASSERT_CONTAINS(reply, "Allow: GET, PUT\r\n");
}

static void a_body_is_read_as_json_however_it_is_sent(void **state)
{
    struct fixture *fixture = *state;
    const char *url = start(fixture);
    const char *reply =
        ask(fixture, url, "POST /echo", "Transfer-Encoding: chunked\r\n\r\n3\r\n[1,\r\n3\r\n 2]\r\n0\r\n\r\n");

    ASSERT_CONTAINS(reply, "HTTP/1.1 201");
    ASSERT_CONTAINS(reply, "Content-Type: application/json");
    ASSERT_CONTAINS(reply, "\r\n\r\n[1,2]");
    ASSERT_CONTAINS(ask_with_body(fixture, url, "POST /echo", "[1,"), "HTTP/1.1 400");
    ASSERT_CONTAINS(ask_with_body(fixture, url, "POST /echo", ""), "HTTP/1.1 400");
}

static void a_connection_serves_more_requests_even_after_a_refusal(void **state)
{
    struct fixture *fixture = *state;
    int fd = wire_connect(fixture, start(fixture));

    wire_send(fd, "POST /nowhere HTTP/1.1\r\nHost: localhost\r\nContent-Length: 2\r\n\r\n{}"
                  "GET /jobs/1 HTTP/1.1\r\nHost: localhost\r\n\r\n"
                  "GET /jobs/2 HTTP/1.1\r\nHost: localhost\r\n\r\n");
    ASSERT_CONTAINS(wire_receive(fixture->arena, fd), "HTTP/1.1 404");
    ASSERT_CONTAINS(wire_receive(fixture->arena, fd), "[\"1\",");
    ASSERT_CONTAINS(wire_receive(fixture->arena, fd), "[\"2\",");
}

static void a_body_may_reach_its_limit_but_not_pass_it(void **state)
{
    struct fixture *fixture = *state;
    const char *url = start(fixture);
    const char *too_long = letters(fixture, JSON_BYTES_MAX + 1);
    const char *reply = ask_with_body(fixture, url, "PUT /jobs/1", too_long);

    ASSERT_PROBLEM(reply, 413, "BODY_TOO_LARGE");
    ASSERT_CONTAINS(reply, "1 MiB");
    ASSERT_CONTAINS(ask_with_body(fixture, url, "PUT /jobs/1", too_long + 1), "HTTP/1.1 202");
    ASSERT_PROBLEM(ask(fixture, url, "PUT /jobs/1",
                       text_format(fixture->arena, "Transfer-Encoding: chunked\r\n\r\n%zx\r\n%s\r\n0\r\n\r\n",
                                   strlen(too_long), too_long)),
                   413, "BODY_TOO_LARGE");
}

static void a_huge_or_announced_body_is_refused_before_it_is_sent(void **state)
{
    struct fixture *fixture = *state;
    const char *url = start(fixture);

    ASSERT_PROBLEM(ask(fixture, url, "POST /files", "Content-Length: 10000000000\r\n\r\n"), 413, "BODY_TOO_LARGE");
    ASSERT_CONTAINS(ask(fixture, url, "POST /files", "Content-Length: 2097153\r\nExpect: 100-continue\r\n\r\n"),
                    "2 MiB");
}

static void an_endless_body_is_cut_off(void **state)
{
    struct fixture *fixture = *state;
    const char *chunk = text_format(fixture->arena, "10000\r\n%s\r\n", letters(fixture, 0x10000));
    const char *url = start(fixture);
    int fd = wire_connect(fixture, url);
    int chunks_left = 4096;

    wire_send(fd, "POST /echo HTTP/1.1\r\nHost: localhost\r\nTransfer-Encoding: chunked\r\n\r\n");
    while (chunks_left > 0 && send(fd, chunk, strlen(chunk), MSG_NOSIGNAL) > 0)
        chunks_left--;
    assert_true(chunks_left > 0);
    ASSERT_CONTAINS(ask(fixture, url, "GET /", "\r\n"), "HTTP/1.1 200");
}

static void headers_may_reach_their_limit_but_not_pass_it(void **state)
{
    struct fixture *fixture = *state;
    const char *url = start(fixture);
    size_t room = HTTP_HEADER_BYTES_MAX - strlen("GET / HTTP/1.1\r\nHost: localhost\r\nCookie: \r\n\r\n");
    const char *value = letters(fixture, room + 1);
    const char *reply = ask(fixture, url, "GET /", text_format(fixture->arena, "X-Note: %s\r\n\r\n", value));

    ASSERT_PROBLEM(reply, 431, "HEADERS_TOO_LARGE");
    ASSERT_CONTAINS(reply, "32 KiB");
    ASSERT_CONTAINS(ask(fixture, url, "GET /", text_format(fixture->arena, "X-Note: %s\r\n\r\n", value + 1)),
                    "HTTP/1.1 200");
    /* libmicrohttpd keeps a second copy of this one. */
    ASSERT_CONTAINS(ask(fixture, url, "GET /", text_format(fixture->arena, "Cookie: %s\r\n\r\n", value + 1)),
                    "HTTP/1.1 200");
}

static void a_file_goes_up_and_comes_down_as_an_attachment(void **state)
{
    struct fixture *fixture = *state;
    const char *contents = letters(fixture, UPLOAD_BYTES_MAX);
    const char *reply = ask_with_body(fixture, start(fixture), "POST /files", contents);
    const char **left_behind = NULL;

    ASSERT_CONTAINS(reply, "Content-Disposition: attachment");
    ASSERT_CONTAINS(reply, "X-Content-Type-Options: nosniff");
    assert_true(text_equal(strstr(reply, "\r\n\r\n") + 4, contents));
    ASSERT_OK(folder_list(fixture->arena, fixture->folder, &left_behind, fixture->error));
    assert_null(left_behind[0]);
}

static const char *ask_as(struct fixture *fixture, const char *url, const char *host, const char *origin)
{
    return ask_exactly(fixture, url,
                       text_format(fixture->arena, "GET / HTTP/1.1\r\nHost: %s\r\n%s%s%s\r\n", host,
                                   origin != NULL ? "Origin: " : "", origin != NULL ? origin : "",
                                   origin != NULL ? "\r\n" : ""));
}

static void only_an_address_localhost_or_the_public_name_is_answered(void **state)
{
    struct fixture *fixture = *state;
    static const char *const allowed[] = {"127.0.0.1:80", "192.0.2.1",   "[::1]:80",
                                          "[::1]",        "LocalHost:1", "NODE.example"};
    static const char *const refused[] = {"other.example", "127.0.0.1.other.example", "localhost.other.example:80",
                                          "node.example.org", "[other]"};
    const char *url = start(fixture);

    for (size_t i = 0; i < COUNT_OF(allowed); i++)
        ASSERT_CONTAINS(ask_as(fixture, url, allowed[i], NULL), "HTTP/1.1 200");
    for (size_t i = 0; i < COUNT_OF(refused); i++)
        ASSERT_PROBLEM(ask_as(fixture, url, refused[i], NULL), 403, "HOST_NOT_ALLOWED");
    ASSERT_PROBLEM(ask_exactly(fixture, url, "GET / HTTP/1.0\r\n\r\n"), 400, "HOST_MISSING");
}

static void only_the_servers_own_pages_are_answered(void **state)
{
    struct fixture *fixture = *state;
    static const char *const refused[] = {"https://other.example", "null", "http://localhost:81",
                                          "http://node.example"};
    const char *url = start(fixture);

    ASSERT_CONTAINS(ask_as(fixture, url, "localhost:8", "http://localhost:8"), "HTTP/1.1 200");
    ASSERT_CONTAINS(ask_as(fixture, url, "localhost:8", "https://node.example"), "HTTP/1.1 200");
    for (size_t i = 0; i < COUNT_OF(refused); i++)
        ASSERT_PROBLEM(ask_as(fixture, url, "localhost:8", refused[i]), 403, "ORIGIN_NOT_ALLOWED");
}

static void ask_for_failures(struct fixture *fixture)
{
    child_capture_errors(fixture, "log");
    const char *url = start(fixture);

    ASSERT_CONTAINS(ask_with_body(fixture, url, "POST /echo", "nonsense"), "HTTP/1.1 400");
    ASSERT_CONTAINS(ask(fixture, url, "GET /broken/hunter2", "X-Request-Id: mine\r\n\r\n"),
                    "{\"status\":500,\"title\":\"Internal Server Error\",\"code\":\"DISK_FULL\",\"detail\":\"no "
                    "room\",\"hint\":\"free some space\"}");
}

static void only_the_servers_own_failures_are_logged_and_without_the_path(void **state)
{
    struct fixture *fixture = *state;

    assert_int_equal(child_run(ask_for_failures, fixture), 0);
    assert_string_equal(strchr(fixture_read(fixture, "log"), 'Z'),
                        "Z warning GET /broken/{secret} failed: no room (DISK_FULL); free some space [request mine]\n");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        FIXTURE_TEST(a_handler_sees_the_decoded_parts_of_a_request),
        FIXTURE_TEST(an_encoded_nul_cannot_cut_a_value_short),
        FIXTURE_TEST(an_unknown_path_or_method_is_a_problem_document),
        FIXTURE_TEST(a_body_is_read_as_json_however_it_is_sent),
        FIXTURE_TEST(a_connection_serves_more_requests_even_after_a_refusal),
        FIXTURE_TEST(a_body_may_reach_its_limit_but_not_pass_it),
        FIXTURE_TEST(a_huge_or_announced_body_is_refused_before_it_is_sent),
        FIXTURE_TEST(an_endless_body_is_cut_off),
        FIXTURE_TEST(headers_may_reach_their_limit_but_not_pass_it),
        FIXTURE_TEST(a_file_goes_up_and_comes_down_as_an_attachment),
        FIXTURE_TEST(only_an_address_localhost_or_the_public_name_is_answered),
        FIXTURE_TEST(only_the_servers_own_pages_are_answered),
        FIXTURE_TEST(only_the_servers_own_failures_are_logged_and_without_the_path),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
