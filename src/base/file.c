#include "base/file.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/stop.h"
#include "base/text.h"

enum { POURED_PIECE_BYTES = 16 << 10 };
enum { CHUNK_BYTES = 64 << 10, PRIVATE_FILE = 0600 };

bool file_exists(const char *path)
{
    return access(path, F_OK) == 0;
}

static void close_kept(void *fd)
{
    close(*(int *)fd);
}

int file_keep(struct arena *arena, int fd)
{
    int *kept = ARENA_NEW(arena, int, 1);

    *kept = fd;
    arena_defer(arena, close_kept, kept);
    return fd;
}

/* Blames the path for errno, unless it is the machine that failed. */
static enum status fail_to_open(const char *path, struct error *error)
{
    int cause = errno;

    error_set_system(error, "cannot read %s", path);
    if (cause == EMFILE || cause == ENFILE || cause == ENOMEM || cause == EIO)
        return ERR_SYSTEM;
    return FAIL(error, ERR_INPUT, cause == ENOENT ? "FILE_NOT_FOUND" : "FILE_UNREADABLE", "%s", error->detail);
}

enum status file_open(struct arena *arena, const char *path, int *out_fd, struct error *error)
{
    struct stat facts;
    int fd = open(path, O_RDONLY | O_CLOEXEC | O_NOCTTY);

    if (fd < 0 || fstat(file_keep(arena, fd), &facts) != 0)
        return fail_to_open(path, error);
    if (S_ISDIR(facts.st_mode))
        return FAIL(error, ERR_INPUT, "FILE_UNREADABLE", "%s is a folder, not a file", path);
    *out_fd = fd;
    return OK;
}

enum status file_create(struct arena *arena, const char *path, int *out_fd, struct error *error)
{
    int fd = open(path, O_RDWR | O_CREAT | O_TRUNC | O_CLOEXEC | O_NOCTTY, PRIVATE_FILE);

    if (fd < 0)
        return FAIL_SYSTEM(error, "cannot create %s", path);
    *out_fd = file_keep(arena, fd);
    return OK;
}

enum status file_create_nameless(struct arena *arena, const char *folder, int *out_fd, struct error *error)
{
    struct file_draft *draft;
    int fd = open(folder, O_TMPFILE | O_RDWR | O_CLOEXEC, PRIVATE_FILE);

    if (fd >= 0) {
        *out_fd = file_keep(arena, fd);
        return OK;
    }
    /* Not every file system has O_TMPFILE. There, the file has a name for a moment. */
    TRY(file_draft_open(arena, folder, &draft, error));
    TRY(file_remove(draft->path, error));
    draft->path = NULL;
    *out_fd = draft->fd;
    return OK;
}

/* A pipe or a terminal may keep us waiting for ever, and the stop signals are blocked, so they are watched here. */
static enum status wait_for(int fd, short events, struct error *error)
{
    struct pollfd watches[] = {{.fd = fd, .events = events}, {.fd = -1, .events = POLLIN}};

    if (poll(watches, 1, 0) > 0)
        return OK;
    watches[1].fd = stop_open_watch();
    (void)poll(watches, COUNT_OF(watches), -1);
    if (watches[1].fd >= 0)
        close(watches[1].fd);
    return stop_check(error);
}

struct reader {
    int fd;
    const char *name;
    uint64_t bytes_max;
    uint64_t read_bytes;
    uint64_t expected_bytes; /* 0 if that cannot be known */
};

static enum status fail_too_large(const struct reader *reader, struct error *error)
{
    return FAIL(error, ERR_TOO_LARGE, "FILE_TOO_LARGE", "%s is over the limit of %s", reader->name,
                text_size(reader->bytes_max).text);
}

static enum status start_reading(struct reader *reader, struct error *error)
{
    struct stat facts;

    if (fstat(reader->fd, &facts) != 0)
        return FAIL_SYSTEM(error, "cannot read %s", reader->name);
    if (!S_ISREG(facts.st_mode))
        return OK;
    if (lseek(reader->fd, 0, SEEK_SET) != 0)
        return FAIL_SYSTEM(error, "cannot read %s", reader->name);
    reader->expected_bytes = (uint64_t)facts.st_size;
    return reader->expected_bytes > reader->bytes_max ? fail_too_large(reader, error) : OK;
}

/* A length of 0 is the end. */
static enum status read_some(struct reader *reader, uint8_t *room, size_t room_bytes, size_t *out_length,
                             struct error *error)
{
    ssize_t length;

    do {
        TRY(wait_for(reader->fd, POLLIN, error));
        length = read(reader->fd, room, room_bytes);
    } while (length < 0 && (errno == EINTR || errno == EAGAIN));
    if (length < 0)
        return FAIL_SYSTEM(error, "cannot read %s", reader->name);
    reader->read_bytes += (uint64_t)length;
    *out_length = (size_t)length;
    return reader->read_bytes > reader->bytes_max ? fail_too_large(reader, error) : OK;
}

enum status file_read(struct arena *arena, const char *path, size_t bytes_max, struct bytes *out, struct error *error)
{
    struct arena scratch = {0};
    int fd = -1;
    enum status status = file_open(&scratch, path, &fd, error);

    if (status == OK)
        status = file_read_fd(arena, fd, path, bytes_max, out, error);
    arena_reset(&scratch);
    return status;
}

enum status file_read_fd(struct arena *arena, int fd, const char *name, size_t bytes_max, struct bytes *out,
                         struct error *error)
{
    struct reader reader = {.fd = fd, .name = name, .bytes_max = bytes_max};
    struct buffer contents = {.arena = arena};
    size_t length = 0;

    TRY(start_reading(&reader, error));
    do {
        /* One byte more than is expected finds the end without growing the buffer again. */
        bool within_expected = reader.expected_bytes > 0 && contents.length <= reader.expected_bytes;
        size_t room_bytes = within_expected ? reader.expected_bytes - contents.length + 1 : CHUNK_BYTES;

        TRY(read_some(&reader, buffer_extend(&contents, room_bytes), room_bytes, &length, error));
        contents.length -= room_bytes - length;
    } while (length > 0);
    *out = buffer_bytes(&contents);
    return OK;
}

enum status file_write_fd(int fd, const char *name, struct bytes bytes, struct error *error)
{
    while (bytes.length > 0) {
        ssize_t length = write(fd, bytes.data, bytes.length);

        if (length >= 0)
            bytes = bytes_slice(bytes, (size_t)length, bytes.length - (size_t)length);
        else if (errno == EAGAIN)
            TRY(wait_for(fd, POLLOUT, error));
        else if (errno != EINTR)
            return FAIL_SYSTEM(error, "cannot write %s", name);
    }
    return OK;
}

enum status file_copy_to_sink(int from_fd, const char *name, uint64_t bytes_max, struct sink sink, struct error *error)
{
    struct reader reader = {.fd = from_fd, .name = name, .bytes_max = bytes_max};
    uint8_t chunk[CHUNK_BYTES];
    size_t length = 0;

    TRY(start_reading(&reader, error));
    do {
        TRY(read_some(&reader, chunk, sizeof chunk, &length, error));
        TRY_IN(sink_write(sink, (struct bytes){chunk, length}, error), error, "%s", name);
    } while (length > 0);
    return OK;
}

static enum status write_copy(void *fd, struct bytes piece, struct error *error)
{
    return file_write_fd(*(const int *)fd, "the copy", piece, error);
}

enum status file_copy_fd(int from_fd, int to_fd, const char *name, uint64_t bytes_max, struct error *error)
{
    return file_copy_to_sink(from_fd, name, bytes_max, (struct sink){write_copy, &to_fd}, error);
}

static void discard_draft(void *object)
{
    struct file_draft *draft = object;

    if (draft->fd >= 0)
        close(draft->fd);
    if (draft->path != NULL)
        (void)unlink(draft->path);
}

enum status file_draft_open(struct arena *arena, const char *folder, struct file_draft **out, struct error *error)
{
    char *path = text_format(arena, "%s/.draft-XXXXXX", folder);
    int fd = mkostemp(path, O_CLOEXEC);

    if (fd < 0)
        return FAIL_SYSTEM(error, "cannot create a file in %s", folder);
    *out = ARENA_NEW(arena, struct file_draft, 1);
    **out = (struct file_draft){.fd = fd, .path = path};
    arena_defer(arena, discard_draft, *out);
    return OK;
}

static enum status rename_replacing(const char *from, const char *to, struct error *error)
{
    struct stat facts;

    /* rename would put a regular file in the place of /dev/null or a pipe. */
    if (stat(to, &facts) == 0 && !S_ISREG(facts.st_mode))
        return FAIL(error, ERR_INPUT, "NOT_A_FILE", "cannot replace %s, which is not a regular file", to);
    return rename(from, to) == 0 ? OK : FAIL_SYSTEM(error, "cannot write %s", to);
}

static enum status rename_to_new(const char *from, const char *to, struct error *error)
{
    if (renameat2(AT_FDCWD, from, AT_FDCWD, to, RENAME_NOREPLACE) == 0)
        return OK;
    /* A network file system lacks that flag, but has hard links. */
    if (errno == EINVAL && link(from, to) == 0)
        return file_remove(from, error);
    if (errno == EEXIST)
        return FAIL(error, ERR_CONFLICT, "FILE_EXISTS", "%s already exists", to);
    return FAIL_SYSTEM(error, "cannot write %s", to);
}

enum if_present { REPLACE, REFUSE };

static enum status publish(struct file_draft *draft, const char *path, enum if_present if_present, struct error *error)
{
    if (fsync(draft->fd) != 0)
        return FAIL_SYSTEM(error, "cannot write %s", path);
    /* Before the rename, since closing any descriptor of a file drops the POSIX locks that this process has on it. */
    close(draft->fd);
    draft->fd = -1;
    TRY(if_present == REPLACE ? rename_replacing(draft->path, path, error) : rename_to_new(draft->path, path, error));
    draft->path = NULL;

    struct arena scratch = {0};
    enum status status = folder_sync(path_folder(&scratch, path), error);
    arena_reset(&scratch);
    return status;
}

enum status file_draft_publish(struct file_draft *draft, const char *path, struct error *error)
{
    return publish(draft, path, REPLACE, error);
}

static enum status write_whole(struct arena *arena, const char *path, struct bytes bytes, enum if_present if_present,
                               struct error *error)
{
    struct file_draft *draft;

    TRY_IN(file_draft_open(arena, path_folder(arena, path), &draft, error), error, "%s", path);
    TRY(file_write_fd(draft->fd, path, bytes, error));
    return publish(draft, path, if_present, error);
}

enum status file_write(const char *path, struct bytes bytes, struct error *error)
{
    struct arena scratch = {0};
    enum status status = write_whole(&scratch, path, bytes, REPLACE, error);

    arena_reset(&scratch);
    return status;
}

enum status file_write_new(const char *path, struct bytes bytes, struct error *error)
{
    struct arena scratch = {0};
    enum status status = write_whole(&scratch, path, bytes, REFUSE, error);

    arena_reset(&scratch);
    return status;
}

enum status file_remove(const char *path, struct error *error)
{
    return unlink(path) == 0 || errno == ENOENT ? OK : FAIL_SYSTEM(error, "cannot remove %s", path);
}

enum status file_pour(int fd, const char *name, uint64_t start, uint64_t end, struct sink sink, struct error *error)
{
    uint8_t room[POURED_PIECE_BYTES];

    while (start < end) {
        ssize_t length = pread(fd, room, end - start < sizeof room ? end - start : sizeof room, (off_t)start);

        if (length <= 0)
            return FAIL_SYSTEM(error, "cannot read %s to its end", name);
        TRY(sink_write(sink, (struct bytes){room, (size_t)length}, error));
        start += (uint64_t)length;
    }
    return OK;
}
