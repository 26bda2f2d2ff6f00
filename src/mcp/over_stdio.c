/* MCP over standard input and output: one message a line. */
#include <errno.h>
#include <poll.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "base/stop.h"
#include "base/text.h"
#include "codec/json.h"
#include "mcp/calls.h"
#include "mcp/envelope.h"

enum { CHUNK_BYTES = 64 << 10 };

struct line {
    struct arena arena;
    struct buffer text;
    bool is_too_long;
    struct envelope envelope;
};

static bool write_line(void *file, const json_t *message)
{
    struct arena scratch = {0};
    bool is_written = fprintf(file, "%s\n", json_compact(&scratch, message)) > 0 && fflush(file) == 0;

    arena_reset(&scratch);
    return is_written;
}

static struct verdict judge_line(const struct toolbox *toolbox, struct line *line, struct message *out)
{
    struct arena *arena = &line->arena;

    *out = (struct message){.arena = arena};
    if (line->is_too_long) {
        out->id = envelope_find_id(&line->envelope, arena, true);
        return message_refuse(
            out, FAULT_REQUEST,
            text_format(arena, "the message is over the limit of %s", text_size(JSON_BYTES_MAX).text));
    }
    if (strspn(buffer_text(&line->text), " \t\r") == line->text.length)
        return (struct verdict){0};

    struct verdict refusal = message_read(arena, toolbox, buffer_bytes(&line->text), out);
    return refusal.reply != NULL ? refusal : message_judge(out);
}

static void end_line(const struct toolbox *toolbox, struct calls *calls, struct line *line)
{
    struct message message;
    struct verdict verdict = judge_line(toolbox, line, &message);

    if (verdict.reply != NULL)
        (void)write_line(stdout, verdict.reply);
    if (verdict.tool != NULL)
        calls_start(calls, "", &message, *verdict.tool, (struct outlet){.target = stdout, .send = write_line});
    if (verdict.cancelled_id != NULL)
        calls_cancel(calls, "", verdict.cancelled_id);
    arena_reset(&line->arena);
    *line = (struct line){.text.arena = &line->arena};
}

static void take(const struct toolbox *toolbox, struct calls *calls, struct line *line, struct bytes chunk)
{
    while (chunk.length > 0) {
        const uint8_t *end = memchr(chunk.data, '\n', chunk.length);
        size_t length = end != NULL ? (size_t)(end - chunk.data) : chunk.length;

        envelope_feed(&line->envelope, bytes_slice(chunk, 0, length));
        line->is_too_long |= line->text.length + length > JSON_BYTES_MAX;
        if (!line->is_too_long)
            buffer_append(&line->text, bytes_slice(chunk, 0, length));
        if (end == NULL)
            return;
        end_line(toolbox, calls, line);
        chunk = bytes_slice(chunk, length + 1, chunk.length - length - 1);
    }
}

static enum status read_lines(const struct toolbox *toolbox, struct calls *calls, struct line *line, int stop_fd,
                              struct error *error)
{
    uint8_t chunk[CHUNK_BYTES];

    while (!stop_requested()) {
        struct pollfd watches[] = {{.fd = STDIN_FILENO, .events = POLLIN}, {.fd = stop_fd, .events = POLLIN}};

        (void)poll(watches, COUNT_OF(watches), CALLS_TICK_MS);
        calls_tick(calls);
        if (watches[0].revents == 0)
            continue;

        ssize_t length = read(STDIN_FILENO, chunk, sizeof chunk);
        if (length < 0 && errno != EINTR && errno != EAGAIN)
            return FAIL_SYSTEM(error, "cannot read standard input");
        if (length == 0) {
            end_line(toolbox, calls, line);
            break;
        }
        if (length > 0)
            take(toolbox, calls, line, (struct bytes){chunk, (size_t)length});
    }
    return OK;
}

enum status mcp_serve_stdio(const struct toolbox *toolbox, struct error *error)
{
    struct line line = {.text.arena = &line.arena};

    stop_on_signals();
    struct calls *calls = calls_open();
    int stop_fd = stop_open_watch();
    enum status status = read_lines(toolbox, calls, &line, stop_fd, error);

    calls_close(calls);
    arena_reset(&line.arena);
    if (stop_fd >= 0)
        close(stop_fd);
    return status;
}
