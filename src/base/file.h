/* Files and folders. Every error names the path. What is created is private to the user (0600, 0700). */
#ifndef TALLYROD_BASE_FILE_H
#define TALLYROD_BASE_FILE_H

#include <stdbool.h>
#include <stdint.h>

#include "base/bytes.h"

bool file_exists(const char *path);

/* Has the arena close `fd`, and returns it. */
int file_keep(struct arena *arena, int fd);

/* Opens for reading, and has the arena close it. A path that is missing, unreadable or a folder is ERR_INPUT, with
 * the code FILE_NOT_FOUND or FILE_UNREADABLE. */
MUST_USE enum status file_open(struct arena *arena, const char *path, int *out_fd, struct error *error);
/* Creates or empties a file for reading and writing, and has the arena close it. */
MUST_USE enum status file_create(struct arena *arena, const char *path, int *out_fd, struct error *error);
/* A file in `folder` that has no name, so nothing is left of it however the process ends. The arena closes it. */
MUST_USE enum status file_create_nameless(struct arena *arena, const char *folder, int *out_fd, struct error *error);

/* Reads a whole file, which may be a pipe. More than `bytes_max` is ERR_TOO_LARGE. */
MUST_USE enum status file_read(struct arena *arena, const char *path, size_t bytes_max, struct bytes *out,
                               struct error *error);
/* The same for an open file, from its start if it can seek. `name` is for errors. */
MUST_USE enum status file_read_fd(struct arena *arena, int fd, const char *name, size_t bytes_max, struct bytes *out,
                                  struct error *error);
/* A view of a regular file that will not change, which the arena unmaps. It takes none of the arena's room. */
MUST_USE enum status file_map(struct arena *arena, int fd, const char *name, struct bytes *out, struct error *error);
MUST_USE enum status file_write_fd(int fd, const char *name, struct bytes bytes, struct error *error);
/* Streams from the start of `from_fd` (or from where a pipe is) to where `to_fd` is. */
MUST_USE enum status file_copy_fd(int from_fd, int to_fd, const char *name, uint64_t bytes_max, struct error *error);
MUST_USE enum status file_copy_to_sink(int from_fd, const char *name, uint64_t bytes_max, struct sink sink,
                                       struct error *error);
/* Gives the sink a regular file's bytes from `start` up to `end`, which it must have. */
MUST_USE enum status file_pour(int fd, const char *name, uint64_t start, uint64_t end, struct sink sink,
                               struct error *error);

/* Replaces the file in one step. It is on disk, under its name, when this returns OK. */
MUST_USE enum status file_write(const char *path, struct bytes bytes, struct error *error);
/* The same, but a file that exists is left alone: ERR_CONFLICT. */
MUST_USE enum status file_write_new(const char *path, struct bytes bytes, struct error *error);
MUST_USE enum status file_remove(const char *path, struct error *error); /* a missing file is no error */

/* For contents that are streamed, or that decide their own name: a hidden file in `folder`, to be filled through `fd`
 * and then published. The arena removes a draft that was not. */
struct file_draft {
    int fd;
    const char *path;
};

MUST_USE enum status file_draft_open(struct arena *arena, const char *folder, struct file_draft **out,
                                     struct error *error);
/* Closes the draft and makes it `path`, in the same folder, with the promises of file_write. */
MUST_USE enum status file_draft_publish(struct file_draft *draft, const char *path, struct error *error);

/* Takes an exclusive lock on `path`, creating it, until the arena is reset or the process ends. Children do not
 * inherit it. If another process has it: ERR_CONFLICT, with the code LOCKED. */
MUST_USE enum status file_lock(struct arena *arena, const char *path, struct error *error);
bool file_is_locked(const char *path);
/* The same for one of a file's 2^62 slots, so that many short-lived things can share a file that is never removed.
 * Threads exclude each other too. */
MUST_USE enum status file_lock_slot(struct arena *arena, const char *path, int64_t slot, struct error *error);
bool file_slot_is_locked(const char *path, int64_t slot);

MUST_USE enum status folder_create(const char *path, struct error *error); /* with its parents, durably */
/* Puts the folder's list of names on disk. */
MUST_USE enum status folder_sync(const char *path, struct error *error);
/* Removes a folder and all in it, following no links. A missing folder is no error. */
MUST_USE enum status folder_remove(const char *path, struct error *error);
/* The names in a folder, sorted and NULL-terminated, without those that start with a dot. */
MUST_USE enum status folder_list(struct arena *arena, const char *path, const char ***out, struct error *error);

const char *path_join(struct arena *arena, const char *folder, const char *name); /* an absolute `name` wins */
const char *path_folder(struct arena *arena, const char *path);
const char *path_name(const char *path);
/* From the working folder. The path need not exist. */
const char *path_absolute(struct arena *arena, const char *path);
/* $TMPDIR, or /tmp. */
const char *path_temporary_folder(void);

#endif
