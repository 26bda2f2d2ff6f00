/* Orderly stopping on SIGINT, SIGTERM or SIGHUP, with no handler: the signals are blocked, so one
 * that arrives stays pending, where every thread can see it. One that is sent to a single thread, with pthread_kill,
 * stops that thread alone. */
#ifndef TALLYROD_BASE_STOP_H
#define TALLYROD_BASE_STOP_H

#include <pthread.h>
#include <stdbool.h>
#include <stdint.h>

#include "base/error.h"

/* Call before starting a thread. Without it the signals end the process at once, which suits a short command. */
void stop_on_signals(void);
bool stop_requested(void);
/* For poll: a descriptor that is readable once the process is asked to stop. Close it, and never read it.
 * It is -1, which poll ignores, if there is none to be had. */
int stop_open_watch(void);
/* ERR_STOPPED if the process has been asked to stop. */
MUST_USE enum status stop_check(struct error *error);
/* Sleeps, unless the process is asked to stop: that is ERR_STOPPED, at once. */
MUST_USE enum status stop_or_sleep(int64_t duration_ms, struct error *error);

/* Asks that thread alone to stop. */
void stop_thread(pthread_t thread);

struct timed_work {
    enum status (*run)(void *context, struct error *error);
    void *context;
};

/* Runs it on a thread of its own, and waits for that. The thread is asked to stop if the caller is, or when the time
 * is up: its ERR_STOPPED then becomes ERR_UNREACHABLE, with the code TIMED_OUT. It needs stop_on_signals. */
MUST_USE enum status stop_after(int64_t limit_s, struct timed_work work, struct error *error);

/* The calling thread goes on when the process is asked to stop, until stop_late_thread. So a request can be finished.
 */
void stop_late(void);
bool stop_is_late(void); /* a watch serves only threads that are alike in this */
void stop_late_thread(pthread_t thread);

#endif
