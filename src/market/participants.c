#include "market/participants.h"

#include "codec/json.h"
#include "codec/times.h"
#include "db/column.h"

#define COLUMNS "id, address, role, name, hosted, joined_s"

const char *const PARTICIPANT_ROLES[] = {"client", "provider", "evaluator", "watcher", NULL};

static enum status row_to_json(struct arena *arena, const struct db_value *row, json_t **out, struct error *error)
{
    struct address address;

    TRY(db_read_address(row[1], &address, error));
    *out = json_make(arena, "{ss ss ss sb ss}", "address", address_format(address).text, "role", row[2].text, "name",
                     row[3].text, "hosted", row[4].integer != 0, "joined_at", time_format(row[5].integer).text);
    return OK;
}

enum status participants_save(struct db_transaction *transaction, struct arena *arena, struct participant participant,
                              int64_t now_s, json_t **out, struct error *error)
{
    struct db_rows rows;

    /* The id counts them, so it must have none of the gaps that PostgreSQL would leave. */
    TRY(db_query(transaction, arena,
                 SQL("INSERT INTO participants (id, address, role, name, hosted, joined_s)"
                     " VALUES ((SELECT COALESCE(MAX(id), 0) + 1 FROM participants), $1, $2, $3, $4, $5)"
                     " ON CONFLICT (address, role) DO UPDATE"
                     " SET name = CASE WHEN $3 = '' THEN participants.name ELSE $3 END,"
                     "     hosted = participants.hosted | $4"
                     " RETURNING " COLUMNS,
                     db_address(&participant.address), db_text(participant.role), db_text(participant.name),
                     db_integer(participant.is_hosted), db_integer(now_s)),
                 &rows, error));
    if (rows.at[0][0].integer > PARTICIPANTS_MAX && rows.at[0][4].integer == 0)
        return FAIL_HINT(error, ERR_CONFLICT, "TOO_MANY_PARTICIPANTS", "jobs can be posted and taken without joining",
                         "this node has its limit of %d participants", PARTICIPANTS_MAX);
    return row_to_json(arena, rows.at[0], out, error);
}

enum status participants_list(struct db *db, struct arena *arena, const char *role, int64_t before, int64_t limit,
                              json_t **out, struct error *error)
{
    json_t *list = json_make(arena, "[]");
    struct db_rows rows;
    json_t *participant;

    TRY(db_read(db, arena,
                role == NULL ? SQL("SELECT " COLUMNS " FROM participants WHERE id < $1 ORDER BY id DESC LIMIT $2",
                                   db_integer(before), db_integer(limit + 1))
                             : SQL("SELECT " COLUMNS " FROM participants WHERE role = $3 AND id < $1"
                                   " ORDER BY id DESC LIMIT $2",
                                   db_integer(before), db_integer(limit + 1), db_text(role)),
                &rows, error));

    bool has_more = rows.count > (size_t)limit;
    for (size_t i = 0; i < rows.count - has_more; i++) {
        TRY(row_to_json(arena, rows.at[i], &participant, error));
        json_push(list, participant);
    }
    *out = json_make(arena, "{sO sO}", "participants", list, "next_before",
                     has_more ? json_make(arena, "I", (json_int_t)rows.at[limit - 1][0].integer) : json_null());
    return OK;
}
