#include "base/stop.h"

#include <errno.h>
#include <inttypes.h>
#include <limits.h>
#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <sys/eventfd.h>
#include <sys/signalfd.h>
#include <unistd.h>

#include "base/clock.h"

/* Nothing else uses it, and it does no harm before it is blocked. */
enum { LATE_SIGNAL = SIGURG };

static _Thread_local bool is_late;

static sigset_t stop_signals(void)
{
    struct sigaction hangup;
    sigset_t signals;

    sigemptyset(&signals);
    if (is_late) {
        sigaddset(&signals, LATE_SIGNAL);
        return signals;
    }
    sigaddset(&signals, SIGINT);
    sigaddset(&signals, SIGTERM);
    /* A blocked signal becomes pending even if it is ignored, which would defeat nohup. */
    if (sigaction(SIGHUP, NULL, &hangup) == 0 && hangup.sa_handler != SIG_IGN)
        sigaddset(&signals, SIGHUP);
    return signals;
}

void stop_on_signals(void)
{
    sigset_t signals = stop_signals();

    INVARIANT(pthread_sigmask(SIG_BLOCK, &signals, NULL) == 0);
}

bool stop_requested(void)
{
    sigset_t pending;

    INVARIANT(sigpending(&pending) == 0);
    if (is_late)
        return sigismember(&pending, LATE_SIGNAL);
    return sigismember(&pending, SIGINT) || sigismember(&pending, SIGTERM) || sigismember(&pending, SIGHUP);
}

int stop_open_watch(void)
{
    sigset_t signals = stop_signals();

    return signalfd(-1, &signals, SFD_CLOEXEC);
}

enum status stop_check(struct error *error)
{
    return stop_requested() ? FAIL(error, ERR_STOPPED, "STOPPED", "stopped by a signal") : OK;
}

enum status stop_or_sleep(int64_t duration_ms, struct error *error)
{
    struct pollfd watch = {.fd = stop_open_watch(), .events = POLLIN};

    (void)poll(&watch, 1, duration_ms < 0 ? 0 : duration_ms > INT_MAX ? INT_MAX : (int)duration_ms);
    if (watch.fd >= 0)
        close(watch.fd);
    return stop_check(error);
}

void stop_thread(pthread_t thread)
{
    /* NOLINTNEXTLINE(bugprone-bad-signal-to-kill-thread,cert-pos44-c): it is blocked, so it ends nothing */
    (void)pthread_kill(thread, SIGTERM);
}

void stop_late(void)
{
    is_late = true;
    stop_on_signals();
}

bool stop_is_late(void)
{
    return is_late;
}

void stop_late_thread(pthread_t thread)
{
    (void)pthread_kill(thread, LATE_SIGNAL);
}

struct outing {
    struct timed_work work;
    struct error *error;
    enum status status;
    int done_fd;
    bool is_late;
};

static void *go_out(void *context)
{
    struct outing *outing = context;

    is_late = outing->is_late;
    outing->status = outing->work.run(outing->work.context, outing->error);
    INVARIANT(eventfd_write(outing->done_fd, 1) == 0);
    return NULL;
}

static bool ends_in_time(int done_fd, int64_t limit_s)
{
    struct pollfd watched[] = {{.fd = done_fd, .events = POLLIN}, {.fd = stop_open_watch(), .events = POLLIN}};
    int64_t deadline_ms = clock_monotonic_ms() + limit_s * 1000;

    for (int64_t left_ms = limit_s * 1000; left_ms > 0; left_ms = deadline_ms - clock_monotonic_ms()) {
        if (poll(watched, COUNT_OF(watched), left_ms > INT_MAX ? INT_MAX : (int)left_ms) > 0)
            break;
    }
    if (watched[1].fd >= 0)
        close(watched[1].fd);
    return watched[0].revents != 0;
}

enum status stop_after(int64_t limit_s, struct timed_work work, struct error *error)
{
    struct outing outing = {work, error, OK, eventfd(0, EFD_CLOEXEC), is_late};
    pthread_t thread;

    if (outing.done_fd < 0)
        return FAIL_SYSTEM(error, "cannot start a thread");

    int failure = pthread_create(&thread, NULL, go_out, &outing);
    if (failure == 0 && !ends_in_time(outing.done_fd, limit_s))
        (is_late ? stop_late_thread : stop_thread)(thread);
    if (failure == 0)
        INVARIANT(pthread_join(thread, NULL) == 0);
    close(outing.done_fd);
    errno = failure;
    if (failure != 0)
        return FAIL_SYSTEM(error, "cannot start a thread");
    if (outing.status == ERR_STOPPED && !stop_requested())
        return FAIL(error, ERR_UNREACHABLE, "TIMED_OUT", "it took over %" PRId64 " s", limit_s);
    return outing.status;
}
