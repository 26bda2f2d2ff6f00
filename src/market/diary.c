#include "market/diary.h"

#include "base/clock.h"
#include "base/file.h"
#include "base/log.h"
#include "base/text.h"
#include "codec/json.h"
#include "codec/times.h"
#include "db/db.h"

/* Even with every byte escaped, a batch is under the limit of a JSON request. */
enum { NOTES_PER_SEND = 32, NOTE_REASONS_BYTES_MAX = 4096 };

static const char *const MIGRATIONS[] = {"CREATE TABLE notes (sequence INTEGER PRIMARY KEY, note TEXT NOT NULL);"};
const struct db_schema DIARY_SCHEMA = {"diary", MIGRATIONS, COUNT_OF(MIGRATIONS)};

struct diary {
    struct db *db;
    struct diarist diarist;
};

enum status diary_open(struct arena *arena, const char *state_folder, const struct network *network,
                       struct diarist diarist, struct diary **out, struct error *error)
{
    const char *folder = path_join(arena, network_folder(arena, network, path_absolute(arena, state_folder)),
                                   address_format(diarist.account).text);
    struct diary *diary = ARENA_NEW(arena, struct diary, 1);

    diary->diarist = diarist;
    TRY(folder_create(folder, error));
    TRY(db_open(text_format(arena, "%s/%s-diary.db", folder, diarist.role), &DIARY_SCHEMA, &diary->db, error));
    db_close_with(arena, diary->db);
    *out = diary;
    return OK;
}

static json_t *number_or_null(struct arena *arena, int64_t number)
{
    return number != 0 ? json_make(arena, "I", (json_int_t)number) : json_null();
}

/* The id lets the node tell a note that is sent twice. */
static json_t *note_to_json(struct arena *arena, const struct diarist *diarist, struct note note)
{
    struct hash_text transaction = hash_format(note.transaction);
    char reasons[NOTE_REASONS_BYTES_MAX + 1];

    text_copy(reasons, sizeof reasons, note.reasons != NULL ? note.reasons : "");
    return json_make(
        arena, "{ss ss ss ss sO sO ss ss? ss? ss? sO sO ss?}", "id", hash_format(hash_random()).text, "at",
        time_format(clock_now_s()).text, "agent", address_format(diarist->account).text, "role", diarist->role,
        "run_id", number_or_null(arena, note.run_id), "job_id", number_or_null(arena, note.job_id), "step", note.step,
        "decision", note.decision, "reasons", reasons[0] != '\0' ? reasons : NULL, "model", note.model, "input_tokens",
        number_or_null(arena, note.input_tokens), "output_tokens", number_or_null(arena, note.output_tokens),
        "transaction", hash_is_zero(note.transaction) ? NULL : transaction.text);
}

void diary_write(const struct diary *diary, struct arena *arena, struct note note)
{
    struct error error;

    if (diary == NULL)
        return;

    const char *text = json_compact(arena, note_to_json(arena, &diary->diarist, note));
    if (db_write(diary->db, SQL("INSERT INTO notes (note) VALUES ($1)", db_text(text)), &error) != OK)
        log_failure(&error, "cannot keep a note of %s", note.step);
}

static enum status send_some(const struct diary *diary, struct arena *arena, bool *out_has_more, struct error *error)
{
    json_t *entries = json_make(arena, "[]");
    struct db_rows rows;
    json_t *json;

    TRY(db_read(diary->db, arena,
                SQL("SELECT sequence, note FROM notes ORDER BY sequence LIMIT $1", db_integer(NOTES_PER_SEND)), &rows,
                error));
    *out_has_more = rows.count == NOTES_PER_SEND;
    if (rows.count == 0)
        return OK;
    for (size_t i = 0; i < rows.count; i++) {
        TRY_IN(json_parse(arena, bytes_from_text(rows.at[i][1].text), &json, error), error, "the diary is damaged");
        json_push(entries, json);
    }

    struct http_call call = {.service = "the node",
                             .url = text_format(arena, "%s/run-entries", diary->diarist.node.node_url),
                             .bearer = diary->diarist.node.token,
                             .json = json_make(arena, "{sO}", "entries", entries)};
    TRY(http_fetch_json(diary->diarist.node.http, arena, &call, &json, error));
    return db_write(diary->db, SQL("DELETE FROM notes WHERE sequence <= $1", rows.at[rows.count - 1][0]), error);
}

enum status diary_send(const struct diary *diary, struct error *error)
{
    for (bool has_more = diary != NULL; has_more;) {
        struct arena scratch = {0};
        enum status status = send_some(diary, &scratch, &has_more, error);

        arena_reset(&scratch);
        TRY(status);
    }
    return OK;
}
