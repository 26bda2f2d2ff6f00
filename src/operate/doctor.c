/* The findings, and the checks that need no chain. */
#include "operate/doctor.h"

#include <stdarg.h>
#include <stdio.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/file.h"
#include "base/text.h"
#include "brain/brain.h"
#include "db/copy.h"
#include "operate/stores.h"

enum { ROOM_BYTES_MIN = 1 << 30, MODEL_WAIT_MS = 60000 };

void doctor_note_good(struct checkup *checkup, const char *check, const char *format, ...)
{
    struct arena *arena = checkup->arena;
    char detail[1024];
    va_list arguments;

    va_start(arguments, format);
    (void)vsnprintf(detail, sizeof detail, format, arguments);
    va_end(arguments);
    json_push(checkup->findings, json_make(arena, "{ss ss ss}", "check", check, "status", "ok", "detail",
                                           text_from_bytes(arena, bytes_from_text(detail))));
}

static void note(struct checkup *checkup, const char *check, const char *status, const struct error *error,
                 const char *hint)
{
    json_push(checkup->findings,
              json_make(checkup->arena, "{ss ss ss ss ss}", "check", check, "status", status, "detail", error->detail,
                        "code", error->code, "hint", error->hint[0] != '\0' ? error->hint : hint));
}

void doctor_note_failure(struct checkup *checkup, const char *check, const struct error *error, const char *hint)
{
    checkup->failures++;
    note(checkup, check, "failed", error, hint);
}

void doctor_note_warning(struct checkup *checkup, const char *check, const struct error *error)
{
    note(checkup, check, "warning", error, "");
}

/* A group is let be, since that is how a service reads a file of root's. */
void doctor_check_private(struct checkup *checkup, const char *path)
{
    struct error error;
    struct stat facts;

    if (stat(path, &facts) != 0 || access(path, S_ISDIR(facts.st_mode) ? R_OK | W_OK : R_OK) != 0) {
        error_set_system(&error, "cannot use %s", path);
        doctor_note_failure(checkup, "permissions", &error, "run this as the user that the service runs as");
    } else if ((facts.st_mode & S_IRWXO) != 0) {
        error_set(&error, ERR_INPUT, "OPEN_TO_ALL", "every user here has access to %s", path);
        error_set_hint(&error, "chmod o= %s", text_for_shell(checkup->arena, path));
        doctor_note_failure(checkup, "permissions", &error, "");
    } else {
        doctor_note_good(checkup, "permissions", "%s is closed to other users", path);
    }
}

static void check_listed(struct checkup *checkup, struct db_home home, const char **names, const char *place)
{
    int64_t failures = checkup->failures;
    struct error error;
    size_t count = 0;

    for (; *names != NULL; names++) {
        const struct db_schema *schema = stores_schema_of(*names);
        struct arena scratch = {0};

        count += schema != NULL;
        if (schema != NULL && db_examine(&scratch, home, *names, schema, &error) != OK)
            doctor_note_failure(checkup, "stores", &error, "restore it from a backup");
        arena_reset(&scratch);
    }
    if (checkup->failures == failures)
        doctor_note_good(checkup, "stores", "%s has %zu, and nothing is wrong with them", place, count);
}

void doctor_check_stores(struct checkup *checkup, struct db_home home)
{
    struct statvfs disk;
    struct error error;
    const char **names;

    if ((home.url != NULL && db_list_shared(checkup->arena, home.url, &names, &error) != OK) ||
        stores_check_home(checkup->arena, home, &error) != OK)
        doctor_note_failure(checkup, "stores", &error, "check database_url");
    else if (home.url != NULL)
        check_listed(checkup, home, names, "PostgreSQL");
    if (!file_exists(home.folder)) {
        doctor_note_good(checkup, "stores", "%s has none yet", home.folder);
        return;
    }
    if (stores_list_files(checkup->arena, home.folder, &names, &error) != OK)
        doctor_note_failure(checkup, "stores", &error, "run this as the user that the service runs as");
    else
        check_listed(checkup, (struct db_home){.folder = home.folder}, names, home.folder);
    if (statvfs(home.folder, &disk) == 0 && disk.f_bavail * disk.f_frsize < ROOM_BYTES_MIN) {
        error_set(&error, ERR_SYSTEM, "DISK_LOW", "the disk of %s has under 1 GiB free", home.folder);
        error_set_hint(&error, "free some space: nothing is signed or sold while the disk is full");
        doctor_note_warning(checkup, "stores", &error);
    }
}

static void check_answers(struct checkup *checkup, struct http_call call, const char *hint)
{
    struct http_result result;
    struct error error;
    enum status status = http_fetch(checkup->http, checkup->arena, &call, &result, &error);
    const char *origin = http_url_origin(checkup->arena, call.url);

    if (status == OK && result.status_code != 200)
        status = FAIL(&error, ERR_REMOTE, "STORE_REFUSED", "%s at %s answered with HTTP status %u", call.service,
                      origin, result.status_code);
    if (status != OK)
        doctor_note_failure(checkup, "stores", &error, hint);
    else
        doctor_note_good(checkup, "stores", "%s at %s answers", call.service, origin);
}

void doctor_check_public_stores(struct checkup *checkup, const struct blob_stores *stores)
{
    if (stores->ipfs.url != NULL)
        check_answers(checkup,
                      (struct http_call){.service = "IPFS",
                                         .method = "POST",
                                         .url = text_format(checkup->arena, "%s/api/v0/version", stores->ipfs.url),
                                         .authorization = stores->ipfs.authorization},
                      "check ipfs_url and ipfs_authorization");
    if (stores->irys.url != NULL)
        check_answers(
            checkup,
            (struct http_call){.service = "Irys", .url = text_format(checkup->arena, "%s/info", stores->irys.url)},
            "check irys_url");
}

void doctor_check_model(struct checkup *checkup, const struct model_settings *settings)
{
    struct prompt prompt = {.system = "Answer in one word.", .user = "Are you ready?", .mark = ""};
    struct model model = {.settings = *settings, .http = checkup->http};
    struct brain_usage usage = {0};
    struct reply reply;
    struct error error;

    if (model_complete(&model, checkup->arena, &prompt, clock_monotonic_ms() + MODEL_WAIT_MS, &reply, &usage, &error) !=
        OK)
        doctor_note_failure(checkup, "model", &error, "check model, model_url and model_key");
    else
        doctor_note_good(checkup, "model", "%s answers", settings->name);
}
