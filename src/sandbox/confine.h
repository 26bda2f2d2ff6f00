/* Gives up everything but computing, and reading and writing the descriptors that are open already. */
#ifndef TALLYROD_SANDBOX_CONFINE_H
#define TALLYROD_SANDBOX_CONFINE_H

#include <stdint.h>

#include "base/error.h"

/* For good. Any other system call then fails with EPERM. */
MUST_USE enum status confine(int64_t cpu_s, struct error *error);

#endif
