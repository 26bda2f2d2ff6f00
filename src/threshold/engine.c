#include "threshold/engine.h"

#include "base/file.h"
#include "base/process.h"
#include "base/text.h"

#define PROGRAM "tallyrod-threshold"

struct engine {
    struct process process;
    struct duct *duct;
};

enum status engine_find(struct arena *arena, const char **out_path, struct error *error)
{
    const char *own;

    TRY(process_own_path(arena, &own, error));
    *out_path = path_join(arena, path_folder(arena, own), PROGRAM);
    if (!file_exists(*out_path))
        return FAIL_HINT(error, ERR_SYSTEM, "NO_THRESHOLD_ENGINE", "install Rust, and run scripts/build again",
                         "threshold keys need %s, which this build lacks", *out_path);
    return OK;
}

static void end(void *object)
{
    struct engine *engine = object;

    duct_close(engine->duct);
    process_stop(&engine->process, 0);
}

enum status engine_start(struct arena *arena, struct bytes job, struct hash run_id, struct duct **out,
                         struct error *error)
{
    struct engine *engine = ARENA_NEW(arena, struct engine, 1);
    const char *arguments[] = {NULL, NULL};
    const char *const environment[] = {NULL};
    int write_fd;
    int read_fd;

    TRY(engine_find(arena, &arguments[0], error));
    TRY(process_start_piped(&(struct process_command){.arguments = arguments, .environment = environment},
                            &engine->process, &write_fd, &read_fd, error));
    *out = engine->duct = duct_open_pipes(read_fd, write_fd);
    arena_defer(arena, end, engine);
    engine_give(*out, job);
    engine_give(*out, BYTES_OF(run_id.bytes));
    return OK;
}

void engine_give(struct duct *engine, struct bytes input)
{
    duct_send(engine, (struct frame){ENGINE_INPUT, 0, input});
}

enum status engine_check(struct arena *arena, enum status status, struct frame frame, struct error *error)
{
    if (status != OK)
        return FAIL(error, ERR_SYSTEM, "THRESHOLD_ENGINE_FAILED", PROGRAM ": %s", error->detail);
    if (frame.kind == ENGINE_OUR_FAULT)
        return FAIL(error, ERR_SYSTEM, "THRESHOLD_ENGINE_FAILED", PROGRAM ": %s",
                    text_from_bytes(arena, frame.payload));
    if (frame.kind == ENGINE_THEIR_FAULT)
        return FAIL(error, ERR_REMOTE, "PROTOCOL_BROKEN", "%s", text_from_bytes(arena, frame.payload));
    return OK;
}
