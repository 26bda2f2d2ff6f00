/* The server under load, and as it closes. */
#include <poll.h>
#include <pthread.h>
#include <semaphore.h>
#include <stdatomic.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

#include "base/text.h"
#include "http/server.h"
#include "support/wire.h"

static const char slow_request[] = "GET /slow HTTP/1.1\r\nHost: localhost\r\n\r\n";
static const char quick_request[] = "GET /quick HTTP/1.1\r\nHost: localhost\r\n\r\n";

/* Slow handlers wait at the gate until the test opens it. */
struct site {
    struct http_server *server;
    const char *url;
    sem_t gate;
    atomic_int entered;
    int file_fd;
};

static enum status slow(void *service, struct http_request *request, struct error *error)
{
    struct site *site = service;

    (void)error;
    site->entered++;
    INVARIANT(sem_wait(&site->gate) == 0 && sem_post(&site->gate) == 0);
    return http_reply_empty(request, 200);
}

static enum status quick(void *service, struct http_request *request, struct error *error)
{
    (void)service, (void)error;
    return http_reply_empty(request, 200);
}

static enum status send_file(void *service, struct http_request *request, struct error *error)
{
    return http_reply_file(request, ((struct site *)service)->file_fd, error);
}

static void open_gate(void *site)
{
    INVARIANT(sem_post(&((struct site *)site)->gate) == 0);
}

static void close_site(void *argument)
{
    struct site *site = argument;

    http_server_close(site->server);
    site->server = NULL;
}

static struct site *open_site(struct fixture *fixture)
{
    static const struct http_route routes[] = {
        {"GET", "/slow", slow, 0}, {"GET", "/quick", quick, 0}, {"GET", "/file", send_file, 0}};
    struct site *site = ARENA_NEW(fixture->arena, struct site, 1);
    struct http_server_settings settings = {
        .front.listen = "127.0.0.1:0", .routes = routes, .route_count = COUNT_OF(routes), .service = site};

    assert_int_equal(sem_init(&site->gate, 0, 0), 0);
    site->file_fd = fixture_file(fixture, (struct bytes){0});
    assert_int_equal(ftruncate(site->file_fd, 64 << 20), 0);
    ASSERT_OK(http_server_open(&settings, &site->server, fixture->error));
    site->url = text_format(fixture->arena, "%s", http_server_url(site->server));
    arena_defer(fixture->arena, close_site, site);
    arena_defer(fixture->arena, open_gate, site);
    return site;
}

static int send_request(struct fixture *fixture, const struct site *site, const char *request)
{
    int fd = wire_connect(fixture, site->url);

    wire_send(fd, request);
    return fd;
}

static struct pollfd *send_slow_requests(struct fixture *fixture, const struct site *site, size_t count)
{
    struct pollfd *clients = ARENA_NEW(fixture->arena, struct pollfd, count);

    for (size_t i = 0; i < count; i++)
        clients[i] = (struct pollfd){.fd = send_request(fixture, site, slow_request), .events = POLLIN};
    return clients;
}

static size_t count_replies(struct fixture *fixture, const struct pollfd *clients, size_t count, const char *part)
{
    size_t found = 0;

    for (size_t i = 0; i < count; i++)
        found += strstr(wire_receive(fixture->arena, clients[i].fd), part) != NULL;
    return found;
}

static void idle_and_half_sent_requests_hold_no_worker(void **state)
{
    struct fixture *fixture = *state;
    struct site *site = open_site(fixture);

    send_slow_requests(fixture, site, HTTP_WORKERS - 1);
    AWAIT(site->entered == HTTP_WORKERS - 1);
    for (int i = 0; i < 2 * HTTP_WORKERS; i++) {
        send_request(fixture, site, "GET /quick HT");
        send_request(fixture, site, "GET /quick HTTP/1.1\r\nHost: localhost\r\nContent-Length: 9\r\n\r\nhalf");
    }
    ASSERT_CONTAINS(wire_receive(fixture->arena, send_request(fixture, site, quick_request)), "HTTP/1.1 200");
}

/* Leaves every worker at the gate and the queue full, and returns the clients that are queued. */
static struct pollfd *fill_queue(struct fixture *fixture, struct site *site)
{
    AWAIT(site->entered == HTTP_WORKERS);

    struct pollfd *clients = send_slow_requests(fixture, site, HTTP_QUEUED_REQUESTS_MAX + 1);
    AWAIT(poll(clients, HTTP_QUEUED_REQUESTS_MAX + 1, 0) == 1);

    size_t refused = 0;
    while (clients[refused].revents == 0)
        refused++;

    const char *reply = wire_receive(fixture->arena, clients[refused].fd);
    ASSERT_CONTAINS(reply, "HTTP/1.1 503");
    ASSERT_CONTAINS(reply, "Retry-After: 1\r\n");
    ASSERT_CONTAINS(reply, "SERVER_BUSY");
    clients[refused] = clients[HTTP_QUEUED_REQUESTS_MAX];
    return clients;
}

static void a_full_queue_refuses_at_once_and_serves_all_that_it_took(void **state)
{
    struct fixture *fixture = *state;
    struct site *site = open_site(fixture);
    struct pollfd *running = send_slow_requests(fixture, site, HTTP_WORKERS);
    struct pollfd *queued = fill_queue(fixture, site);

    open_gate(site);
    assert_int_equal(count_replies(fixture, running, HTTP_WORKERS, "HTTP/1.1 200"), HTTP_WORKERS);
    assert_int_equal(count_replies(fixture, queued, HTTP_QUEUED_REQUESTS_MAX, "HTTP/1.1 200"),
                     HTTP_QUEUED_REQUESTS_MAX);
}

static void *run_close_site(void *site)
{
    close_site(site);
    return NULL;
}

static bool is_answered_with(struct fixture *fixture, int fd, const char *request, const char *part)
{
    wire_send(fd, request);
    return strstr(wire_receive(fixture->arena, fd), part) != NULL;
}

static void closing_finishes_running_requests_and_turns_queued_ones_away(void **state)
{
    struct fixture *fixture = *state;
    struct site *site = open_site(fixture);
    struct pollfd *running = send_slow_requests(fixture, site, HTTP_WORKERS);
    struct pollfd *queued = fill_queue(fixture, site);
    int latecomer = wire_connect(fixture, site->url);
    pthread_t closer;

    assert_int_equal(pthread_create(&closer, NULL, run_close_site, site), 0);
    AWAIT(is_answered_with(fixture, latecomer, quick_request, "SERVER_STOPPING"));
    open_gate(site);
    assert_int_equal(pthread_join(closer, NULL), 0);
    assert_int_equal(site->entered, HTTP_WORKERS);
    assert_int_equal(count_replies(fixture, running, HTTP_WORKERS, "HTTP/1.1 200"), HTTP_WORKERS);
    assert_int_equal(count_replies(fixture, queued, HTTP_QUEUED_REQUESTS_MAX, "SERVER_STOPPING"),
                     HTTP_QUEUED_REQUESTS_MAX);
}

static void clients_that_leave_or_stop_reading_neither_kill_nor_hold_the_server(void **state)
{
    struct fixture *fixture = *state;
    static const char file_request[] = "GET /file HTTP/1.1\r\nHost: localhost\r\n\r\n";
    struct site *site = open_site(fixture);
    int stalled = send_request(fixture, site, file_request);
    char first;

    assert_int_equal(shutdown(send_request(fixture, site, slow_request), SHUT_RDWR), 0);
    assert_int_equal(shutdown(send_request(fixture, site, file_request), SHUT_RDWR), 0);
    assert_int_equal(recv(stalled, &first, 1, 0), 1);
    open_gate(site);
    ASSERT_CONTAINS(wire_receive(fixture->arena, send_request(fixture, site, quick_request)), "HTTP/1.1 200");
    close_site(site);
    ASSERT_OK(http_check_listen(site->url + strlen("http://"), fixture->error));
}

static void bodies_that_never_end_cannot_fill_memory(void **state)
{
    struct fixture *fixture = *state;
    enum { BODY_BYTES = 1 << 20, BODIES = HTTP_HELD_BODY_BYTES_MAX / BODY_BYTES };
    const char *head =
        text_format(fixture->arena, "GET /quick HTTP/1.1\r\nHost: localhost\r\nContent-Length: %d\r\n\r\n", BODY_BYTES);
    const char *whole = text_format(fixture->arena, "%s%*s", head, BODY_BYTES, "");
    const char *unfinished = text_format(fixture->arena, "%s%*s", head, BODY_BYTES - 1, "");
    struct site *site = open_site(fixture);
    int clients[2 * BODIES];
    size_t count = 0;
    int latecomer = wire_connect(fixture, site->url);

    /* It may take a few more than would fill it, since the last are still on their way. */
    while (count < BODIES || !is_answered_with(fixture, latecomer, whole, "SERVER_BUSY")) {
        assert_true(count < COUNT_OF(clients));
        clients[count++] = send_request(fixture, site, unfinished);
    }
    for (size_t i = 0; i < count; i++)
        assert_int_equal(shutdown(clients[i], SHUT_RDWR), 0);
    AWAIT(is_answered_with(fixture, latecomer, whole, "HTTP/1.1 200"));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        FIXTURE_TEST(idle_and_half_sent_requests_hold_no_worker),
        FIXTURE_TEST(a_full_queue_refuses_at_once_and_serves_all_that_it_took),
        FIXTURE_TEST(closing_finishes_running_requests_and_turns_queued_ones_away),
        FIXTURE_TEST(clients_that_leave_or_stop_reading_neither_kill_nor_hold_the_server),
        FIXTURE_TEST(bodies_that_never_end_cannot_fill_memory),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
