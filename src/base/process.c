#include "base/process.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <poll.h>
#include <signal.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/file.h"
#include "base/process_spawn.h"
#include "base/stop.h"
#include "base/text.h"

enum { CHUNK_BYTES = 64 << 10, LAST_WORDS_BYTES = 400, EXIT_CHECK_MS = 5 };

/* Leaves the child unreaped, so that its id, which is also its group's, cannot yet pass to another process. */
static bool has_ended(pid_t pid)
{
    siginfo_t ending = {0};

    return waitid(P_PID, (id_t)pid, &ending, WEXITED | WNOHANG | WNOWAIT) != 0 || ending.si_pid != 0;
}

static void kill_group_and_reap(struct process *process)
{
    int ending = 0;

    (void)kill(-process->pid, SIGKILL);
    while (waitpid(process->pid, &ending, 0) < 0)
        INVARIANT(errno == EINTR);
    *process = (struct process){
        .exit_code = WIFEXITED(ending) ? WEXITSTATUS(ending) : 128 + WTERMSIG(ending),
        .signal = WIFSIGNALED(ending) ? WTERMSIG(ending) : 0,
    };
}

/* Readable once the child has ended. It is -1 on a kernel, or in a sandbox, that has no such descriptors. */
static int open_exit_watch(pid_t pid)
{
    return (int)syscall(SYS_pidfd_open, pid, 0);
}

/* The first of `watches` is from open_exit_watch. */
static void wait_for_events(struct pollfd *watches, size_t count, int64_t duration_ms)
{
    int64_t longest_ms = watches[0].fd >= 0 ? INT_MAX : EXIT_CHECK_MS;

    (void)poll(watches, count, (int)(duration_ms < longest_ms ? duration_ms : longest_ms));
}

static enum status start_logged(struct arena *arena, const struct process_command *command, const char *log_path,
                                struct process *out, struct error *error)
{
    int input_fd = -1;

    TRY(file_open(arena, "/dev/null", &input_fd, error));
    int log_fd = open(log_path, O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC | O_NOCTTY, 0600);
    if (log_fd < 0)
        return FAIL_SYSTEM(error, "cannot write %s", log_path);
    file_keep(arena, log_fd);
    return process_spawn(arena, command, (struct process_streams){input_fd, log_fd, log_fd}, SIGTERM, &out->pid, error);
}

enum status process_start(const struct process_command *command, const char *log_path, struct process *out,
                          struct error *error)
{
    struct arena scratch = {0};

    *out = (struct process){0};
    enum status status = start_logged(&scratch, command, log_path, out, error);
    arena_reset(&scratch);
    return status;
}

enum status process_start_piped(const struct process_command *command, struct process *out, int *out_write_fd,
                                int *out_read_fd, struct error *error)
{
    struct arena scratch = {0};
    int input[2];
    int output[2];

    *out = (struct process){0};
    if (pipe2(input, O_CLOEXEC) != 0)
        return FAIL_SYSTEM(error, "cannot make a pipe");
    file_keep(&scratch, input[0]);

    enum status status = pipe2(output, O_CLOEXEC) == 0 ? OK : FAIL_SYSTEM(error, "cannot make a pipe");
    if (status == OK) {
        struct process_streams streams = {input[0], file_keep(&scratch, output[1]), STDERR_FILENO};

        status = process_spawn(&scratch, command, streams, SIGTERM, &out->pid, error);
        *out_read_fd = status == OK ? output[0] : file_keep(&scratch, output[0]);
    }
    *out_write_fd = status == OK ? input[1] : file_keep(&scratch, input[1]);
    arena_reset(&scratch);
    return status;
}

bool process_is_running(struct process *process)
{
    if (process->pid != 0 && has_ended(process->pid))
        kill_group_and_reap(process);
    return process->pid != 0;
}

void process_stop(struct process *process, int64_t grace_ms)
{
    if (!process_is_running(process))
        return;

    struct pollfd watch = {.fd = open_exit_watch(process->pid), .events = POLLIN};
    int64_t started_ms = clock_monotonic_ms();

    (void)kill(-process->pid, SIGTERM);
    for (int64_t spent_ms = 0; spent_ms < grace_ms && !has_ended(process->pid);
         spent_ms = clock_monotonic_ms() - started_ms)
        wait_for_events(&watch, 1, grace_ms - spent_ms);
    if (watch.fd >= 0)
        close(watch.fd);
    kill_group_and_reap(process);
}

enum { WATCH_EXIT, WATCH_STOP, WATCH_OUTPUT, WATCH_ERRORS, WATCH_COUNT };

struct run {
    const char *name;
    struct process_limits limits;
    struct sink output;
    struct process process;
    struct pollfd watches[WATCH_COUNT];
    int64_t timed_from_ms;
    uint64_t output_bytes;
    uint8_t last_words[LAST_WORDS_BYTES]; /* the end of its standard error */
    size_t last_words_length;
};

/* A file in memory and not a pipe, so that a command that never reads can neither block us nor raise SIGPIPE. */
static enum status open_input(struct arena *arena, struct bytes input, int *out_fd, struct error *error)
{
    int fd = memfd_create("input", MFD_CLOEXEC);

    if (fd < 0)
        return FAIL_SYSTEM(error, "cannot make room for a command's input");
    *out_fd = file_keep(arena, fd);
    TRY(file_write_fd(fd, "a command's input", input, error));
    return lseek(fd, 0, SEEK_SET) == 0 ? OK : FAIL_SYSTEM(error, "cannot rewind a command's input");
}

static void set_watch(struct arena *arena, struct pollfd *watch, int fd)
{
    *watch = (struct pollfd){.fd = fd >= 0 ? file_keep(arena, fd) : -1, .events = POLLIN};
}

static enum status open_pipe(struct arena *arena, struct pollfd *watch, int *out_write_fd, struct error *error)
{
    int ends[2];

    if (pipe2(ends, O_CLOEXEC) != 0)
        return FAIL_SYSTEM(error, "cannot make a pipe");
    set_watch(arena, watch, ends[0]);
    *out_write_fd = file_keep(arena, ends[1]);
    return OK;
}

/* Our copies of the pipes' writing ends stay open. The end of a run is the command's exit and never the end of a
 * pipe, which something that it left behind could put off for ever. */
static enum status start_run(struct arena *arena, struct run *run, const struct process_command *command, int input_fd,
                             struct error *error)
{
    struct process_streams streams = {.input_fd = input_fd};

    TRY(stop_check(error));
    TRY(open_pipe(arena, &run->watches[WATCH_OUTPUT], &streams.output_fd, error));
    TRY(open_pipe(arena, &run->watches[WATCH_ERRORS], &streams.errors_fd, error));
    TRY(process_spawn(arena, command, streams, SIGKILL, &run->process.pid, error));
    set_watch(arena, &run->watches[WATCH_EXIT], open_exit_watch(run->process.pid));
    set_watch(arena, &run->watches[WATCH_STOP], stop_open_watch());
    return OK;
}

static enum status pass_output(struct run *run, struct bytes bytes, struct error *error)
{
    run->output_bytes += bytes.length;
    if (run->output_bytes > run->limits.output_bytes_max)
        return FAIL(error, ERR_TOO_LARGE, "OUTPUT_TOO_LARGE", "%s wrote more than the limit of %s", run->name,
                    text_size(run->limits.output_bytes_max).text);
    TRY(sink_write(run->output, bytes, error));
    if (run->limits.times_stalls)
        run->timed_from_ms = clock_monotonic_ms();
    return OK;
}

static void keep_last_words(struct run *run, struct bytes bytes)
{
    size_t added = bytes.length < LAST_WORDS_BYTES ? bytes.length : LAST_WORDS_BYTES;
    size_t kept = run->last_words_length < LAST_WORDS_BYTES - added ? run->last_words_length : LAST_WORDS_BYTES - added;

    memmove(run->last_words, run->last_words + run->last_words_length - kept, kept);
    memcpy(run->last_words + kept, bytes.data + bytes.length - added, added);
    run->last_words_length = kept + added;
}

/* Takes what is in the pipe now and no more, so that it neither blocks nor is held by an endless writer. */
static enum status empty_pipe(struct run *run, size_t watch, struct error *error)
{
    uint8_t chunk[CHUNK_BYTES];
    int fd = run->watches[watch].fd;
    int waiting_bytes = 0;

    if (ioctl(fd, FIONREAD, &waiting_bytes) != 0)
        return FAIL_SYSTEM(error, "cannot read from %s", run->name);
    while (waiting_bytes > 0) {
        ssize_t length = read(fd, chunk, sizeof chunk);

        if (length <= 0)
            return FAIL_SYSTEM(error, "cannot read from %s", run->name);
        waiting_bytes -= (int)length;
        if (watch == WATCH_OUTPUT)
            TRY(pass_output(run, (struct bytes){chunk, (size_t)length}, error));
        else
            keep_last_words(run, (struct bytes){chunk, (size_t)length});
    }
    return OK;
}

static enum status follow_run(struct run *run, struct error *error)
{
    run->timed_from_ms = clock_monotonic_ms();
    for (;;) {
        /* Asked first: all that an ended command wrote is then in the pipes. */
        bool ended = has_ended(run->process.pid);

        TRY(empty_pipe(run, WATCH_ERRORS, error));
        TRY(empty_pipe(run, WATCH_OUTPUT, error));
        if (ended)
            return OK;
        TRY(stop_check(error));

        int64_t left_ms = run->limits.timeout_ms - (clock_monotonic_ms() - run->timed_from_ms);
        if (left_ms <= 0)
            return FAIL(error, ERR_REMOTE, "COMMAND_TIMED_OUT", "%s did not finish within %" PRId64 " ms", run->name,
                        run->limits.timeout_ms);
        wait_for_events(run->watches, WATCH_COUNT, left_ms);
    }
}

static enum status check_ending(const struct run *run, struct error *error)
{
    if (run->process.signal != 0) {
        const char *meaning = sigdescr_np(run->process.signal);

        return FAIL(error, ERR_REMOTE, "COMMAND_FAILED", "%s was ended by signal %d (%s)", run->name,
                    run->process.signal, meaning != NULL ? meaning : "unnamed");
    }
    if (run->process.exit_code != 0)
        return FAIL(error, ERR_REMOTE, "COMMAND_FAILED", "%s exited with status %d", run->name, run->process.exit_code);
    return OK;
}

static void add_last_words(struct arena *arena, const struct run *run, struct error *error)
{
    const char *words =
        text_trim(arena, text_from_bytes(arena, (struct bytes){run->last_words, run->last_words_length}));

    if (words[0] != '\0')
        text_copy(error->detail, sizeof error->detail, text_format(arena, "%s: %s", error->detail, words));
}

enum status process_stream(const struct process_command *command, int input_fd, struct sink output,
                           struct process_limits limits, struct error *error)
{
    struct arena scratch = {0};
    struct run run = {.name = command->arguments[0], .limits = limits, .output = output};
    enum status status = start_run(&scratch, &run, command, input_fd, error);

    if (status == OK) {
        status = follow_run(&run, error);
        kill_group_and_reap(&run.process);
    }
    if (status == OK)
        status = check_ending(&run, error);
    if (status != OK)
        add_last_words(&scratch, &run, error);
    arena_reset(&scratch);
    return status;
}

static enum status write_output(void *fd, struct bytes piece, struct error *error)
{
    return file_write_fd(*(const int *)fd, "a command's output", piece, error);
}

enum status process_run(const struct process_command *command, struct bytes input, int output_fd,
                        struct process_limits limits, struct error *error)
{
    struct arena scratch = {0};
    int input_fd = -1;
    enum status status = open_input(&scratch, input, &input_fd, error);

    if (status == OK)
        status = process_stream(command, input_fd, (struct sink){write_output, &output_fd}, limits, error);
    arena_reset(&scratch);
    return status;
}

enum status process_own_path(struct arena *arena, const char **out, struct error *error)
{
    static const char replaced[] = " (deleted)";
    char *path = ARENA_NEW(arena, char, PATH_MAX + 1);
    ssize_t length = readlink("/proc/self/exe", path, PATH_MAX);

    if (length < 0)
        return FAIL_SYSTEM(error, "cannot read /proc/self/exe");
    /* After an upgrade the kernel marks the path, and the new executable is there without the mark. */
    if ((size_t)length > strlen(replaced) && text_equal(path + length - strlen(replaced), replaced))
        path[(size_t)length - strlen(replaced)] = '\0';
    *out = path;
    return OK;
}

void process_keep_secrets(void)
{
    INVARIANT(setrlimit(RLIMIT_CORE, &(struct rlimit){0}) == 0);
    INVARIANT(prctl(PR_SET_DUMPABLE, 0) == 0);
}
