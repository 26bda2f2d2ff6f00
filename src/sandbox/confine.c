#include "sandbox/confine.h"

#include <errno.h>
#include <fcntl.h>
#include <seccomp.h>
#include <stddef.h>
#include <sys/prctl.h>
#include <sys/resource.h>

#include "wasm/guest.h"

#define ADDRESS_SPACE_BYTES_MAX ((rlim_t)2 << 30)

enum { DESCRIPTORS_MAX = 8 };

/* Wasmtime keeps a module's initial memory in a memfd, and catches traps as signals. */
static const int ALLOWED_CALLS[] = {
    SCMP_SYS(read),
    SCMP_SYS(write),
    SCMP_SYS(close),
    SCMP_SYS(exit_group),
    SCMP_SYS(brk),
    SCMP_SYS(mmap),
    SCMP_SYS(munmap),
    SCMP_SYS(mremap),
    SCMP_SYS(mprotect),
    SCMP_SYS(madvise),
    SCMP_SYS(membarrier),
    SCMP_SYS(futex),
    SCMP_SYS(memfd_create),
    SCMP_SYS(getrandom),
    SCMP_SYS(clock_gettime),
    SCMP_SYS(rt_sigaction),
    SCMP_SYS(rt_sigprocmask),
    SCMP_SYS(rt_sigreturn),
    SCMP_SYS(sigaltstack),
};

static enum status set_limits(int64_t cpu_s, struct error *error)
{
    const struct {
        unsigned resource;
        rlim_t most;
    } limits[] = {
        {RLIMIT_CPU, (rlim_t)cpu_s},
        {RLIMIT_AS, ADDRESS_SPACE_BYTES_MAX},
        {RLIMIT_FSIZE, GUEST_MEMORY_BYTES_MAX},
        {RLIMIT_NOFILE, DESCRIPTORS_MAX},
        {RLIMIT_NPROC, 0},
        {RLIMIT_CORE, 0},
    };

    for (size_t i = 0; i < COUNT_OF(limits); i++) {
        /* EPERM means that the limit is lower already. */
        if (setrlimit(limits[i].resource, &(struct rlimit){limits[i].most, limits[i].most}) != 0 && errno != EPERM)
            return FAIL_SYSTEM(error, "cannot set a resource limit");
    }
    return prctl(PR_SET_DUMPABLE, 0) == 0 ? OK : FAIL_SYSTEM(error, "cannot keep its memory private");
}

enum status confine(int64_t cpu_s, struct error *error)
{
    TRY(set_limits(cpu_s, error));

    scmp_filter_ctx filter = seccomp_init(SCMP_ACT_ERRNO(EPERM));
    /* Not all of fcntl, which can have signals sent to other processes. */
    int result = filter == NULL ? -ENOMEM
                                : seccomp_rule_add(filter, SCMP_ACT_ALLOW, SCMP_SYS(fcntl), 1,
                                                   SCMP_A1(SCMP_CMP_EQ, F_ADD_SEALS, 0));
    for (size_t i = 0; result == 0 && i < COUNT_OF(ALLOWED_CALLS); i++)
        result = seccomp_rule_add(filter, SCMP_ACT_ALLOW, ALLOWED_CALLS[i], 0);
    if (result == 0)
        result = seccomp_load(filter);
    seccomp_release(filter);
    errno = -result;
    return result == 0 ? OK : FAIL_SYSTEM(error, "cannot install the seccomp filter");
}
