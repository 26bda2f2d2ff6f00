#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/file.h"

#define WHOLE_FILE ((struct flock){.l_type = F_WRLCK})
#define SLOT(slot) ((struct flock){.l_type = F_WRLCK, .l_start = (slot), .l_len = 1})

/* Closing is not enough: a child that another thread has just forked shares the lock until it runs its program. */
static void unlock(void *fd)
{
    (void)fcntl(*(int *)fd, F_OFD_SETLK, &(struct flock){.l_type = F_UNLCK});
    close(*(int *)fd);
}

/* The lock belongs to the open file. Unlike flock's it can be tested without being taken, and unlike a POSIX lock it
 * survives the closing of another descriptor. */
static enum status take(struct arena *arena, const char *path, struct flock range, struct error *error)
{
    int *fd = ARENA_NEW(arena, int, 1);

    *fd = open(path, O_RDWR | O_CREAT | O_CLOEXEC, S_IRUSR | S_IWUSR);
    if (*fd < 0)
        return FAIL_SYSTEM(error, "cannot create %s", path);
    if (fcntl(*fd, F_OFD_SETLK, &range) == 0) {
        arena_defer(arena, unlock, fd);
        return OK;
    }

    enum status status = errno == EAGAIN || errno == EACCES
                             ? FAIL(error, ERR_CONFLICT, "LOCKED", "%s is locked by another process", path)
                             : FAIL_SYSTEM(error, "cannot lock %s", path);
    close(*fd);
    return status;
}

static bool is_taken(const char *path, struct flock lock)
{
    int fd = open(path, O_RDONLY | O_CLOEXEC);

    if (fd < 0)
        return false;
    bool locked = fcntl(fd, F_OFD_GETLK, &lock) == 0 && lock.l_type != F_UNLCK;
    close(fd);
    return locked;
}

enum status file_lock(struct arena *arena, const char *path, struct error *error)
{
    return take(arena, path, WHOLE_FILE, error);
}

bool file_is_locked(const char *path)
{
    return is_taken(path, WHOLE_FILE);
}

enum status file_lock_slot(struct arena *arena, const char *path, int64_t slot, struct error *error)
{
    return take(arena, path, SLOT(slot), error);
}

bool file_slot_is_locked(const char *path, int64_t slot)
{
    return is_taken(path, SLOT(slot));
}
