/* Preloaded into a process, this makes its disk fail for as long as a file exists: $TEST_DISK.full for a disk with no
 * room, and $TEST_DISK.failing for one on which some writes, and some flushes of what was written, give EIO. */
#include <errno.h>
#include <limits.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

static bool is_set(const char *state)
{
    const char *prefix = getenv("TEST_DISK");
    char path[PATH_MAX];

    return prefix != NULL && snprintf(path, sizeof path, "%s.%s", prefix, state) > 0 && access(path, F_OK) == 0;
}

static bool fails(int fd, bool needs_room)
{
    static atomic_uint calls;
    int earlier = errno;
    struct stat facts;
    bool is_file = fstat(fd, &facts) == 0 && S_ISREG(facts.st_mode);
    bool is_full = is_file && needs_room && is_set("full");
    bool is_failing = is_file && is_set("failing") && calls++ % 7 == 0;

    errno = is_full ? ENOSPC : is_failing ? EIO : earlier;
    return is_full || is_failing;
}

/* NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): glibc's own names are reserved */
ssize_t write(int fd, const void *data, size_t length)
{
    return fails(fd, true) ? -1 : syscall(SYS_write, fd, data, length);
}

ssize_t pwrite64(int fd, const void *data, size_t length, off64_t offset)
{
    return fails(fd, true) ? -1 : syscall(SYS_pwrite64, fd, data, length, offset);
}

int fsync(int fd)
{
    return fails(fd, false) ? -1 : (int)syscall(SYS_fsync, fd);
}

int fdatasync(int fd)
{
    return fails(fd, false) ? -1 : (int)syscall(SYS_fdatasync, fd);
}
/* NOLINTEND(readability-inconsistent-declaration-parameter-name) */
