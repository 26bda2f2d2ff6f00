#include <sched.h>
#include <string.h>
#include <time.h>

#include "base/file.h"
#include "base/log.h"
#include "base/stop.h"
#include "base/text.h"
#include "evidence/guest.h"
#include "http/metrics.h"
#include "kernel/kernel_parts.h"
#include "kernel/log.h"

#define LOG_NAME_PREFIX "tallyrod-evidence-"

enum { LINE_BYTES_MAX = 1024, BENCHES_MAX = 8, IDLE_MS = 3600 * 1000 };

enum status kernel_read_line(struct arena *arena, const char *folder, const char *file, const char **out,
                             struct error *error)
{
    struct bytes bytes;

    TRY(file_read(arena, path_join(arena, folder, file), LINE_BYTES_MAX, &bytes, error));
    *out = text_trim(arena, text_from_bytes(arena, bytes));
    return OK;
}

static enum status write_line(struct arena *arena, const char *folder, const char *file, const char *line,
                              struct error *error)
{
    return file_write(path_join(arena, folder, file), bytes_from_text(text_format(arena, "%s\n", line)), error);
}

static enum status keep_secret(struct arena *arena, const char *folder, const char *file, struct hash *out,
                               struct error *error)
{
    const char *line;

    if (!file_exists(path_join(arena, folder, file)))
        TRY(write_line(arena, folder, file, hash_format(hash_random()).text, error));
    TRY(kernel_read_line(arena, folder, file, &line, error));
    if (hash_parse(line, out, error) != OK)
        return FAIL(error, ERR_INPUT, "BAD_SECRET", "%s must hold 0x and 64 digits", path_join(arena, folder, file));
    return OK;
}

static enum status keep_token(struct arena *arena, const char *folder, const char *file, const char **out,
                              struct error *error)
{
    struct hash token;

    TRY(keep_secret(arena, folder, file, &token, error));
    return kernel_read_line(arena, folder, file, out, error);
}

/* A new key would disown every receipt, and a new database under the old key would start every budget again. */
static enum status check_whole(struct arena *arena, const char *folder, struct error *error)
{
    static const char *const needed[] = {"log.key", "kernel.db"};

    for (size_t i = 0; i < COUNT_OF(needed); i++) {
        if (file_exists(path_join(arena, folder, KERNEL_KEY_FILE)) && !file_exists(path_join(arena, folder, needed[i])))
            return FAIL_HINT(error, ERR_CONFLICT, "KERNEL_DAMAGED", "put it back, or start a kernel in a new folder",
                             "%s is missing", path_join(arena, folder, needed[i]));
    }
    return OK;
}

static enum status open_folder(struct kernel *kernel, struct arena *arena, struct error *error)
{
    const char *folder = kernel->settings->folder;
    struct hash seed;

    TRY(folder_create(path_join(arena, folder, "holdouts"), error));
    TRY_IN(file_lock(arena, path_join(arena, folder, "kernel.lock"), error), error,
           "a kernel is already running in this folder");
    TRY(check_whole(arena, folder, error));
    TRY(keep_token(arena, folder, KERNEL_OWNER_TOKEN_FILE, &kernel->owner_token, error));
    TRY(keep_token(arena, folder, KERNEL_AGENT_TOKEN_FILE, &kernel->agent_token, error));
    TRY(keep_secret(arena, folder, "log.key", &seed, error));
    kernel->signer = log_signer_make(arena, LOG_NAME_PREFIX, seed);
    TRY(db_open(path_join(arena, folder, "kernel.db"), &KERNEL_SCHEMA, &kernel->db, error));
    db_close_with(arena, kernel->db);
    return write_line(arena, folder, KERNEL_KEY_FILE, log_signer_key(kernel->signer), error);
}

static void give_bench_back(void *kernel)
{
    INVARIANT(sem_post(&((struct kernel *)kernel)->benches) == 0);
}

enum status kernel_take_bench(struct kernel *kernel, struct arena *arena, struct error *error)
{
    struct timespec until;

    do {
        TRY(stop_check(error));
        INVARIANT(clock_gettime(CLOCK_REALTIME, &until) == 0);
        until.tv_sec++;
    } while (sem_timedwait(&kernel->benches, &until) != 0);
    arena_defer(arena, give_bench_back, kernel);
    return OK;
}

enum status kernel_transact(const struct kernel *kernel, struct arena *arena, enum db_access access,
                            enum status (*work)(struct book book, void *context, struct error *error), void *context,
                            struct error *error)
{
    struct book book = {.arena = arena};

    TRY(db_begin(kernel->db, access, &book.transaction, error));
    return db_end(book.transaction, work(book, context, error), error);
}

static enum status attend(struct kernel *kernel, struct arena *arena, const char *url, struct error *error)
{
    const struct kernel_settings *settings = kernel->settings;

    if (settings->front.public_url == NULL)
        kernel->url = text_format(arena, "%s", url);
    TRY(write_line(arena, settings->folder, KERNEL_URL_FILE, url, error));
    log_info("the evidence kernel is at %s, with the key %s", url, log_signer_key(kernel->signer));
    if (!guest_has_sandbox(arena))
        log_warning("there is no tallyrod-sandbox beside this program, so Wasm will be refused");
    if (capsules_resume(kernel, error) != OK)
        log_failure(error, "cannot finish the capsules that were charged for");
    while (stop_or_sleep(IDLE_MS, error) == OK)
        continue;
    return OK;
}

static enum status check_ready(void *kernel, struct arena *arena, struct error *error)
{
    (void)arena;
    return db_check(((struct kernel *)kernel)->db, error);
}

static enum status measure_log(struct book book, void *text, struct error *error)
{
    int64_t size;

    TRY(log_size(book, &size, error));
    metrics_add(text, "tallyrod_evidence_log_entries_total", "counter", "Entries in the log.", size);
    return OK;
}

static enum status measure(void *kernel, struct buffer *text, struct error *error)
{
    return kernel_transact(kernel, text->arena, DB_READ, measure_log, text, error);
}

enum status kernel_serve(struct arena *arena, const struct kernel_settings *settings, struct error *error)
{
    struct kernel kernel = {.settings = settings,
                            .url = settings->front.public_url != NULL ? settings->front.public_url : ""};
    struct http_server_settings server_settings = {.front = settings->front,
                                                   .check_ready = check_ready,
                                                   .measure = measure,
                                                   .upload_folder = settings->folder,
                                                   .routes = KERNEL_ROUTES,
                                                   .route_count = KERNEL_ROUTE_COUNT,
                                                   .service = &kernel};
    cpu_set_t usable;
    int cores = sched_getaffinity(0, sizeof usable, &usable) == 0 ? CPU_COUNT(&usable) : 1;
    struct http_server *server;

    stop_on_signals();
    TRY(open_folder(&kernel, arena, error));
    TRY(holdouts_distrust_backup(&kernel, arena, error));
    INVARIANT(cores > 0 && sem_init(&kernel.benches, 0, (unsigned)(cores < BENCHES_MAX ? cores : BENCHES_MAX)) == 0);

    enum status status = http_server_open(&server_settings, &server, error);
    if (status == OK) {
        status = attend(&kernel, arena, http_server_url(server), error);
        http_server_close(server);
    }
    sem_destroy(&kernel.benches);
    return status;
}
