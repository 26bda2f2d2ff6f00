/* This machine's clocks. A job's windows run on the chain's clock instead. */
#ifndef TALLYROD_BASE_CLOCK_H
#define TALLYROD_BASE_CLOCK_H

#include <stdint.h>

/* Seconds since 1970 in UTC. */
int64_t clock_now_s(void);
int64_t clock_now_ms(void);
/* For deadlines and intervals: it never steps back. */
int64_t clock_monotonic_ms(void);

#endif
