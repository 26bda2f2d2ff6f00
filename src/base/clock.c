#include "base/clock.h"

#include <time.h>

#include "base/error.h"

static struct timespec read_clock(clockid_t clock)
{
    struct timespec now;

    INVARIANT(clock_gettime(clock, &now) == 0);
    return now;
}

int64_t clock_now_s(void)
{
    return read_clock(CLOCK_REALTIME).tv_sec;
}

static int64_t in_milliseconds(struct timespec time)
{
    return (int64_t)time.tv_sec * 1000 + time.tv_nsec / 1000000;
}

int64_t clock_monotonic_ms(void)
{
    return in_milliseconds(read_clock(CLOCK_MONOTONIC));
}

int64_t clock_now_ms(void)
{
    return in_milliseconds(read_clock(CLOCK_REALTIME));
}
