#include "crypto/secret.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <string.h>
#include <termios.h>
#include <unistd.h>

#include "base/file.h"
#include "base/stop.h"
#include "codec/document.h"
#include "crypto/guarded.h"

struct secret {
    size_t length;
    uint8_t bytes[];
};

/* Room for the longest secret in any encoding, and for the longest line that a terminal gives. */
enum { INPUT_BYTES = 4 * SECRET_BYTES_MAX };

/* Lives in guarded memory, so that a secret on its way in never touches the heap or a stdio buffer. */
struct input {
    size_t length;
    uint8_t raw[INPUT_BYTES];
    char line[2 * INPUT_BYTES + 1];
};

struct secret *secret_open(struct bytes bytes)
{
    /* A whole number of headers, to keep the header aligned. */
    size_t items = 2 + bytes.length / sizeof(struct secret);
    struct secret *secret = guarded_allocate(items * sizeof(struct secret));

    secret->length = bytes.length;
    if (bytes.length > 0)
        memcpy(secret->bytes, bytes.data, bytes.length);
    return secret;
}

struct bytes secret_bytes(const struct secret *secret)
{
    return (struct bytes){secret->bytes, secret->length};
}

void secret_close(struct secret *secret)
{
    guarded_free(secret);
}

static void close_deferred(void *secret)
{
    secret_close(secret);
}

void secret_close_with(struct arena *arena, struct secret *secret)
{
    arena_defer(arena, close_deferred, secret);
}

/* A pipe or a terminal may keep us waiting for ever, while the stop signals are blocked. */
static enum status wait_for_input(int fd, struct error *error)
{
    struct pollfd watches[] = {{.fd = fd, .events = POLLIN}, {.fd = stop_open_watch(), .events = POLLIN}};

    (void)poll(watches, COUNT_OF(watches), -1);
    if (watches[1].fd >= 0)
        close(watches[1].fd);
    return stop_check(error);
}

/* Adds what one read gives. `out_more` is false at the end of the file, and when there is no more room. */
static enum status read_some(int fd, const char *name, struct input *input, bool *out_more, struct error *error)
{
    ssize_t count;

    TRY(wait_for_input(fd, error));
    do
        count = read(fd, input->raw + input->length, sizeof input->raw - input->length);
    while (count < 0 && errno == EINTR);
    if (count < 0)
        return FAIL_SYSTEM(error, "cannot read %s", name);
    input->length += (size_t)count;
    *out_more = count > 0 && input->length < sizeof input->raw;
    return OK;
}

static enum status open_first_line(struct input *input, struct secret **out, struct error *error)
{
    TRY(document_decode_line((struct bytes){input->raw, input->length}, input->line, error));
    struct bytes line = bytes_from_text(input->line);
    if (line.length == 0)
        return FAIL(error, ERR_INPUT, "EMPTY_SECRET", "the line is empty");
    if (line.length > SECRET_BYTES_MAX)
        return FAIL(error, ERR_TOO_LARGE, "SECRET_TOO_LARGE", "the line is over the limit of %d bytes",
                    SECRET_BYTES_MAX);
    *out = secret_open(line);
    return OK;
}

static enum status read_first_line(int fd, const char *name, struct input *input, struct secret **out,
                                   struct error *error)
{
    for (bool more = true; more;)
        TRY(read_some(fd, name, input, &more, error));
    TRY_IN(open_first_line(input, out, error), error, "cannot take a secret from the first line of %s", name);
    return OK;
}

static enum status open_from(int fd, const char *name, struct secret **out, struct error *error)
{
    struct input *input = guarded_allocate(sizeof *input);
    enum status status = read_first_line(fd, name, input, out, error);

    guarded_free(input);
    return status;
}

enum status secret_open_file(const char *path, struct secret **out, struct error *error)
{
    struct arena arena = {0};
    int fd;
    enum status status = file_open(&arena, path, &fd, error);

    if (status == OK)
        status = open_from(fd, path, out, error);
    arena_reset(&arena);
    return status;
}

enum status secret_open_input(struct secret **out, struct error *error)
{
    return open_from(STDIN_FILENO, "standard input", out, error);
}

static enum status read_answer(int terminal, const char *prompt, cc_t interrupt, struct input *input,
                               struct error *error)
{
    bool more = true;

    TRY(file_write_fd(terminal, "the terminal", bytes_from_text(prompt), error));
    while (more && memchr(input->raw, '\n', input->length) == NULL) {
        TRY(read_some(terminal, "the terminal", input, &more, error));
        if (memchr(input->raw, interrupt, input->length) != NULL)
            return FAIL(error, ERR_STOPPED, "STOPPED", "interrupted");
    }
    return OK;
}

static enum status ask(int terminal, const char *prompt, struct input *input, struct error *error)
{
    struct termios before;

    if (tcgetattr(terminal, &before) != 0)
        return FAIL_SYSTEM(error, "cannot read the terminal's settings");

    /* As a signal, Ctrl-C would end the process with echo still off. So it ends the line instead. */
    struct termios hidden = before;
    hidden.c_lflag = (hidden.c_lflag & ~(tcflag_t)(ECHO | ISIG)) | ICANON | ECHONL;
    hidden.c_iflag |= ICRNL;
    hidden.c_cc[VEOL] = before.c_cc[VINTR];
    if (tcsetattr(terminal, TCSAFLUSH, &hidden) != 0)
        return FAIL_SYSTEM(error, "cannot turn off the terminal's echo");
    enum status status = read_answer(terminal, prompt, before.c_cc[VINTR], input, error);
    (void)tcsetattr(terminal, TCSAFLUSH, &before);
    return status;
}

enum status secret_open_prompt(const char *prompt, struct secret **out, struct error *error)
{
    int terminal = open("/dev/tty", O_RDWR | O_NOCTTY | O_CLOEXEC);

    if (terminal < 0)
        return FAIL(error, ERR_INPUT, "NO_TERMINAL", "there is no terminal on which to ask for the secret");

    struct input *input = guarded_allocate(sizeof *input);
    enum status status = ask(terminal, prompt, input, error);
    if (status == OK)
        status = open_first_line(input, out, error);
    guarded_free(input);
    close(terminal);
    return status;
}
