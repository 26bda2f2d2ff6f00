/* Child processes. Each leads a process group of its own, starts with default signal handling and no descriptors
 * but its three, and is signalled by the kernel if its parent dies. Safe to use beside other threads; the kernel
 * ties that last signal to the thread that started the child, so that thread must outlive it. */
#ifndef TALLYROD_BASE_PROCESS_H
#define TALLYROD_BASE_PROCESS_H

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

#include "base/bytes.h"

/* A program named by a relative path is found from our working folder, not from `folder`. */
struct process_command {
    const char *const *arguments;   /* NULL-terminated; the first is the program, looked up in our PATH */
    const char *const *environment; /* NULL-terminated NAME=value; NULL passes ours on */
    const char *folder;             /* where it runs; NULL for ours */
};

struct process {
    pid_t pid;     /* 0 when it is not running */
    int exit_code; /* as a shell has it: 128 + `signal` if there was one */
    int signal;    /* what ended it, or 0 */
};

/* Starts a service, which appends its output to `log_path` and gets SIGTERM if we die.
 * A program that cannot be run is an error here, with the reason: ERR_INPUT, with the code CANNOT_RUN. */
MUST_USE enum status process_start(const struct process_command *command, const char *log_path, struct process *out,
                                   struct error *error);
/* The same for one that is spoken to: it reads and writes the other ends of these two pipes, which are the caller's to
 * close, and its standard error is ours. */
MUST_USE enum status process_start_piped(const struct process_command *command, struct process *out, int *out_write_fd,
                                         int *out_read_fd, struct error *error);

/* Does not block. Once it is false, `exit_code` and `signal` are set, and the rest of its group is killed. */
bool process_is_running(struct process *process);
/* SIGTERM, then SIGKILL to its group after `grace_ms`. Returns when it is gone. Does nothing if it is not running. */
void process_stop(struct process *process, int64_t grace_ms);

struct process_limits {
    int64_t timeout_ms;
    uint64_t output_bytes_max;
    bool times_stalls; /* the timeout starts again at each piece of output */
};

/* Runs a command to its end, with `input` on its standard input and its standard output copied to `output_fd`.
 * Whatever it left running in its group is then killed. The failures, each with the end of its standard error:
 * ERR_REMOTE with COMMAND_FAILED (it exited with another status than 0, or died of a signal) or COMMAND_TIMED_OUT;
 * ERR_TOO_LARGE with OUTPUT_TOO_LARGE; and ERR_STOPPED. */
MUST_USE enum status process_run(const struct process_command *command, struct bytes input, int output_fd,
                                 struct process_limits limits, struct error *error);
/* The same with its input in a regular file, and its output passed on as it comes. The sink's failure ends it. */
MUST_USE enum status process_stream(const struct process_command *command, int input_fd, struct sink output,
                                    struct process_limits limits, struct error *error);
/* The NULL-terminated environment for a command that handles strangers' data: PATH, HOME, the locale and the `passed`
 * variables, but none of our settings and nothing that holds `withheld`; and then `own`, in pairs of name and value, of
 * which one with a NULL value is left out. Both lists end with a NULL name. */
const char *const *process_environment(struct arena *arena, const char *const *passed, const char *withheld,
                                       const char *const *own);

/* The absolute path of the running executable. */
MUST_USE enum status process_own_path(struct arena *arena, const char **out, struct error *error);
/* Turns off core dumps, and keeps other processes of the same user out of our memory and /proc/PID/environ. */
void process_keep_secrets(void);

#endif
