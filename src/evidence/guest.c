#include "evidence/guest.h"

#include <inttypes.h>
#include <string.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/file.h"
#include "base/log.h"
#include "base/process.h"
#include "base/text.h"
#include "wasm/guest.h"

#define SANDBOX_NAME "tallyrod-sandbox"

enum { REFUSAL_BYTES_MAX = 1024 };

bool guest_is_wasm(struct bytes artifact)
{
    return artifact.length >= WASM_MAGIC_BYTES && memcmp(artifact.data, WASM_MAGIC, WASM_MAGIC_BYTES) == 0;
}

static enum status find_sandbox(struct arena *arena, const char **out, struct error *error)
{
    TRY(process_own_path(arena, out, error));
    *out = path_join(arena, path_folder(arena, *out), SANDBOX_NAME);
    if (!file_exists(*out))
        return FAIL_HINT(error, ERR_CONFLICT, "NO_SANDBOX",
                         "submit a predictions file, or have " SANDBOX_NAME " built and put beside tallyrod",
                         "Wasm cannot be checked or run here, since there is no " SANDBOX_NAME);
    return OK;
}

bool guest_has_sandbox(struct arena *arena)
{
    struct error error;
    const char *path;

    return find_sandbox(arena, &path, &error) == OK;
}

static enum status collect(void *buffer, struct bytes piece, struct error *error)
{
    (void)error;
    buffer_append(buffer, piece);
    return OK;
}

/* What src/sandbox/main.c takes. */
struct errand {
    const char *verb;
    int64_t seconds;
    struct bytes module;
    int64_t third;
    int64_t fourth;
    struct bytes rows;
    size_t output_bytes_max;
};

static enum status send(struct arena *arena, const char *folder, struct errand errand, struct buffer *output,
                        int64_t *out_deadline_ms, struct error *error)
{
    const char *const nothing[] = {NULL};
    const char *path;
    int fd;

    TRY(find_sandbox(arena, &path, error));
    TRY(file_create_nameless(arena, folder, &fd, error));
    TRY(file_write_fd(fd, "the sandbox's input", errand.module, error));
    TRY(file_write_fd(fd, "the sandbox's input", errand.rows, error));
    if (lseek(fd, 0, SEEK_SET) != 0)
        return FAIL_SYSTEM(error, "cannot rewind the sandbox's input");

    const char *const *arguments =
        KEYS(path, errand.verb, text_format(arena, "%" PRId64, errand.seconds),
             text_format(arena, "%zu", errand.module.length), text_format(arena, "%" PRId64, errand.third),
             text_format(arena, "%" PRId64, errand.fourth));
    *out_deadline_ms = clock_monotonic_ms() + errand.seconds * 1000;
    return process_stream(&(struct process_command){arguments, nothing, "/"}, fd, (struct sink){collect, output},
                          (struct process_limits){errand.seconds * 1000, errand.output_bytes_max, false}, error);
}

static enum status ask(struct arena *arena, struct bytes module, struct gate_profile profile, struct buffer *refusal,
                       struct error *error)
{
    struct errand errand = {"admit", ADMISSION_S_MAX,  module, profile.is_strict, profile.needs_entry,
                            {0},     REFUSAL_BYTES_MAX};
    int64_t deadline_ms;

    return send(arena, path_temporary_folder(), errand, refusal, &deadline_ms, error);
}

enum status guest_admit(struct arena *arena, struct bytes module, struct gate_profile profile, struct error *error)
{
    static const char empty_module[] = WASM_MAGIC "\x01\0\0";
    struct buffer refusal = {.arena = arena};

    if (module.length > GUEST_BYTES_MAX)
        return FAIL(error, ERR_INPUT, "INADMISSIBLE", "rule size, in the module: it is over the limit of %s",
                    text_size(GUEST_BYTES_MAX).text);

    enum status status = ask(arena, module, profile, &refusal, error);
    if (status == ERR_REMOTE) {
        /* The module is to blame only if the sandbox works without it. */
        if (ask(arena, (struct bytes){(const uint8_t *)empty_module, sizeof empty_module}, (struct gate_profile){0},
                &refusal, error) != OK)
            return FAIL(error, ERR_CONFLICT, "NO_SANDBOX", "the sandbox does not work here: %s", error->detail);
        return FAIL(error, ERR_INPUT, "INADMISSIBLE",
                    "rule compiles, in the module: it cannot be compiled in the sandbox's memory and %d seconds",
                    ADMISSION_S_MAX);
    }
    TRY(status);
    if (refusal.length > 0)
        return FAIL(error, ERR_INPUT, "INADMISSIBLE", "%s", text_from_bytes(arena, buffer_bytes(&refusal)));
    return OK;
}

enum status guest_run(struct arena *arena, const char *folder, const struct holdout_terms *terms,
                      const struct dataset *dataset, struct bytes module, bool is_padded, struct guest_run *out,
                      struct error *error)
{
    size_t width = dataset->feature_names.count;
    size_t output_bytes = (1 + dataset->row_count) * sizeof(uint16_t);
    struct bytes rows = bytes_slice(dataset->encoded, 0, dataset->row_count * width * sizeof(double));
    struct errand errand = {
        is_padded ? "run-padded" : "run", terms->time_limit_s, module, (int64_t)width, terms->fuel, rows, output_bytes};
    uint16_t *answers = ARENA_NEW(arena, uint16_t, dataset->row_count);
    struct buffer output = {.arena = arena};
    enum status status = send(arena, folder, errand, &output, &out->deadline_ms, error);

    if (status != ERR_REMOTE && status != ERR_TOO_LARGE)
        TRY(status);
    /* It has read no row yet, so to say that it failed tells nothing of them. */
    if (output.length == 0 && (status == OK || !error_is(error, "COMMAND_TIMED_OUT")))
        return FAIL(error, ERR_CONFLICT, "NO_SANDBOX", "the sandbox did not start, so the module has not been run yet");
    out->is_whole = output.data != NULL && output.length == output_bytes;
    if (!out->is_whole && status != OK)
        log_failure(error, "a module's run was cut short");
    for (size_t row = 0; row < dataset->row_count; row++)
        answers[row] = GUEST_NO_ANSWER;
    if (out->is_whole)
        memcpy(answers, output.data + sizeof(uint16_t), output_bytes - sizeof(uint16_t));
    out->answers = answers;
    return OK;
}
