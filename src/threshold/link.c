#include "threshold/link.h"

#include <errno.h>
#include <netdb.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/log.h"
#include "base/stop.h"
#include "base/text.h"
#include "http/listen.h"

enum { HELLO = 'H', GREETING_MS = 10000, MOMENT_MS = 200, CALLERS_MAX = 64, COMPLAINT_PAUSE_MS = 10000 };

static enum status split(struct arena *arena, const char *address, const char **out_host, const char **out_port,
                         struct error *error)
{
    const char *colon = strrchr(address, ':');
    size_t brackets = address[0] == '[' ? 1 : 0;
    int64_t port;

    if (colon == NULL || (size_t)(colon - address) <= 2 * brackets || strchr(address, '/') != NULL ||
        text_to_integer(colon + 1, 1, UINT16_MAX, &port, error) != OK)
        return FAIL(error, ERR_INPUT, "BAD_ADDRESS", "\"%s\" is not HOST:PORT, such as wallet.example:8409", address);
    *out_host = text_format(arena, "%.*s", (int)((size_t)(colon - address) - 2 * brackets), address + brackets);
    *out_port = colon + 1;
    return OK;
}

enum status link_check_address(struct arena *arena, const char *address, struct error *error)
{
    const char *unused;

    return split(arena, address, &unused, &unused, error);
}

/* -1, with errno set, if it cannot. */
static int connect_to(const struct addrinfo *place)
{
    int fd = socket(place->ai_family, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
    int cause = fd >= 0 && connect(fd, place->ai_addr, place->ai_addrlen) == 0 ? 0 : errno;

    for (int waited_ms = 0; cause == EINPROGRESS; waited_ms += MOMENT_MS) {
        if (poll(&(struct pollfd){.fd = fd, .events = POLLOUT}, 1, MOMENT_MS) > 0)
            INVARIANT(getsockopt(fd, SOL_SOCKET, SO_ERROR, &cause, &(socklen_t){sizeof cause}) == 0);
        else if (waited_ms >= GREETING_MS || stop_requested())
            cause = ETIMEDOUT;
    }
    if (cause == 0 && setsockopt(fd, IPPROTO_TCP, TCP_NODELAY, &(int){1}, sizeof(int)) == 0)
        return fd;
    if (fd >= 0)
        close(fd);
    errno = cause;
    return -1;
}

static enum status call(struct arena *arena, const char *address, int *out_fd, struct error *error)
{
    struct addrinfo *found = NULL;
    const char *host;
    const char *port;
    int cause = 0;

    TRY(split(arena, address, &host, &port, error));

    int result = getaddrinfo(host, port, &(struct addrinfo){.ai_socktype = SOCK_STREAM}, &found);
    if (result != 0)
        return FAIL(error, ERR_UNREACHABLE, "UNREACHABLE", "%s", gai_strerror(result));
    *out_fd = -1;
    for (const struct addrinfo *place = found; place != NULL && *out_fd < 0; place = place->ai_next) {
        *out_fd = connect_to(place);
        cause = errno;
    }
    freeaddrinfo(found);
    return *out_fd >= 0 ? OK : FAIL(error, ERR_UNREACHABLE, "UNREACHABLE", "%s", strerror(cause));
}

static enum status check_hello(struct frame frame, const char *purpose, struct error *error)
{
    if (frame.kind != HELLO || !bytes_equal(frame.payload, bytes_from_text(purpose)))
        return FAIL(error, ERR_UNREACHABLE, "OTHER_PURPOSE", "it is not there for \"%s\"", purpose);
    return OK;
}

static enum status greet(struct duct *duct, const char *purpose, struct error *error)
{
    struct frame frame;
    size_t index;

    duct_send(duct, (struct frame){HELLO, 0, bytes_from_text(purpose)});
    TRY(ducts_await(&duct, 1, clock_monotonic_ms() + GREETING_MS, &index, &frame, error));
    return check_hello(frame, purpose, error);
}

enum status link_dial(struct link_terms terms, struct duct **out, struct error *error)
{
    struct arena scratch = {0};
    int fd = -1;
    enum status status = call(&scratch, terms.address, &fd, error);

    arena_reset(&scratch);
    *out = status == OK ? duct_open_tls(terms.circle, fd, true) : NULL;
    if (status == OK)
        status = greet(*out, terms.purpose, error);
    if (status == OK)
        return OK;
    duct_close(*out);
    *out = NULL;
    error_add_context(error, "cannot link to %s", terms.address);
    return status;
}

struct lobby {
    struct link_terms terms;
    int fd;
    /* Who have not yet said what they want. When it is full, the one that came first makes room. */
    struct duct *callers[CALLERS_MAX];
    size_t next;
    int64_t quiet_until_ms;
};

static void close_lobby(void *object)
{
    struct lobby *lobby = object;

    for (size_t i = 0; i < CALLERS_MAX; i++)
        duct_close(lobby->callers[i]);
    close(lobby->fd);
}

enum status lobby_open(struct arena *arena, struct link_terms terms, struct lobby **out, struct error *error)
{
    struct http_listener listener;

    TRY(http_listen(arena, terms.address, &listener, error));
    *out = ARENA_NEW(arena, struct lobby, 1);
    **out = (struct lobby){.terms = terms, .fd = listener.fd};
    arena_defer(arena, close_lobby, *out);
    return OK;
}

static void turn_away(struct lobby *lobby, size_t index, const struct error *cause)
{
    bool is_notable = cause->status == ERR_UNAUTHORIZED || error_is(cause, "OTHER_PURPOSE");

    if (is_notable && clock_monotonic_ms() >= lobby->quiet_until_ms) {
        log_failure(cause, "turned away a caller at %s", lobby->terms.address);
        lobby->quiet_until_ms = clock_monotonic_ms() + COMPLAINT_PAUSE_MS;
    }
    duct_close(lobby->callers[index]);
    lobby->callers[index] = NULL;
}

static struct duct *hear_out(struct lobby *lobby, size_t index)
{
    struct duct *duct = lobby->callers[index];
    struct frame frame = {0};
    struct error error;
    enum status status = duct_step(duct, &frame, &error);

    if (status == OK && frame.kind == 0)
        return NULL;
    if (status == OK) {
        status = check_hello(frame, lobby->terms.purpose, &error);
        duct_send(duct, (struct frame){HELLO, 0, bytes_from_text(lobby->terms.purpose)});
        /* One that is admitted is answered by its owner's first step: a flush could drop what it says next. */
        if (status != OK && duct_flush(duct, clock_monotonic_ms() + MOMENT_MS, &error) != OK)
            status = error.status;
    }
    if (status != OK) {
        turn_away(lobby, index, &error);
        return NULL;
    }
    lobby->callers[index] = NULL;
    return duct;
}

struct duct *lobby_admit(struct lobby *lobby)
{
    struct pollfd watches[1 + CALLERS_MAX * DUCT_WATCHES] = {{.fd = lobby->fd, .events = POLLIN}};

    for (size_t i = 0; i < CALLERS_MAX; i++)
        duct_watch(lobby->callers[i], &watches[1 + i * DUCT_WATCHES]);
    (void)poll(watches, COUNT_OF(watches), MOMENT_MS);

    int fd = accept4(lobby->fd, NULL, NULL, SOCK_CLOEXEC | SOCK_NONBLOCK);
    if (fd >= 0) {
        duct_close(lobby->callers[lobby->next]);
        lobby->callers[lobby->next] = duct_open_tls(lobby->terms.circle, fd, false);
        lobby->next = (lobby->next + 1) % CALLERS_MAX;
    } else if (errno == EMFILE || errno == ENFILE) {
        (void)poll(NULL, 0, MOMENT_MS);
    }
    for (size_t i = 0; i < CALLERS_MAX; i++) {
        struct duct *duct = lobby->callers[i] != NULL ? hear_out(lobby, i) : NULL;

        if (duct != NULL)
            return duct;
    }
    return NULL;
}
