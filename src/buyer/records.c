/* The buyer's folder: its database, and the replies that it keeps. The tables belong to purchase.c and own_channel.c.
 */
#include <sys/stat.h>

#include "base/clock.h"
#include "base/file.h"
#include "base/text.h"
#include "buyer/purchase.h"

/* Amounts are base units as decimal text. */
static const char *const MIGRATIONS[] = {
    "CREATE TABLE purchases ("
    "    number INTEGER PRIMARY KEY,"
    "    id TEXT NOT NULL UNIQUE,"
    "    key BYTEA NOT NULL,"
    "    request_hash BYTEA NOT NULL,"
    "    method TEXT NOT NULL,"
    "    url TEXT NOT NULL,"
    "    created_s BIGINT NOT NULL,"
    "    saved_s BIGINT NOT NULL,"
    "    state BIGINT NOT NULL,"
    "    protocol BIGINT NOT NULL,"
    "    payee BYTEA NOT NULL,"
    "    price TEXT NOT NULL,"
    "    terms TEXT NOT NULL,"
    "    amount TEXT NOT NULL,"
    "    payment BYTEA NOT NULL,"
    "    first_block BIGINT NOT NULL,"
    "    channel BYTEA,"
    "    header TEXT,"
    "    transaction_hash BYTEA,"
    "    receipt TEXT,"
    "    status_code BIGINT NOT NULL,"
    "    content_type TEXT,"
    "    interruption TEXT);"
    "CREATE INDEX purchases_by_key ON purchases (key, state);"
    "CREATE INDEX purchases_by_channel ON purchases (channel, state) WHERE channel IS NOT NULL;"

    "CREATE TABLE channels ("
    "    number INTEGER PRIMARY KEY,"
    "    id BYTEA NOT NULL UNIQUE,"
    "    origin TEXT NOT NULL,"
    "    payee BYTEA NOT NULL,"
    "    salt BYTEA NOT NULL,"
    "    url TEXT NOT NULL,"
    "    challenge TEXT NOT NULL,"
    "    state BIGINT NOT NULL,"
    "    deposit TEXT NOT NULL,"
    "    spent TEXT NOT NULL,"
    "    highest TEXT NOT NULL,"
    "    highest_signature BYTEA,"
    "    adding TEXT NOT NULL,"
    "    request_id BYTEA,"
    "    funding_hash BYTEA);"
    "CREATE INDEX channels_by_seller ON channels (origin, payee, state);",

    "ALTER TABLE channels ADD COLUMN signer BYTEA;",
};

const struct db_schema BUYER_SCHEMA = {"buyer", MIGRATIONS, COUNT_OF(MIGRATIONS)};

/* One that has not been handed over stays, however old it is. */
static enum status drop_if_old(const struct buyer *buyer, struct arena *arena, const char *id, struct error *error)
{
    const char *path = purchase_reply_path(buyer, arena, id);
    struct purchase purchase;
    struct stat facts;

    if (stat(path, &facts) != 0 || facts.st_mtime > clock_now_s() - BUYER_REPLIES_KEPT_S)
        return OK;

    enum status status = purchase_find(buyer, arena, id, &purchase, error);
    if (status == OK && purchase.state == PURCHASE_RECEIVED)
        return OK;
    return status == OK || status == ERR_NOT_FOUND ? file_remove(path, error) : status;
}

/* Once a day, since it reads the whole folder. */
static enum status drop_old_replies(const struct buyer *buyer, struct arena *arena, struct error *error)
{
    const char *mark = path_join(arena, buyer->folder, "tidied");
    const char **ids;
    struct stat facts;

    if (stat(mark, &facts) == 0 && facts.st_mtime > clock_now_s() - BUYER_REPLIES_KEPT_S / 7)
        return OK;
    TRY(file_write(mark, (struct bytes){0}, error));
    TRY(folder_list(arena, path_join(arena, buyer->folder, "replies"), &ids, error));
    for (enum status status = OK; *ids != NULL; ids++) {
        struct arena scratch = {0};

        status = drop_if_old(buyer, &scratch, *ids, error);
        arena_reset(&scratch);
        TRY(status);
    }
    return OK;
}

static enum status open_at(struct arena *arena, struct db_home home, const char *within, struct buyer *buyer,
                           struct error *error)
{
    const struct market *market = buyer->market;
    const char *name = network_store(arena, market->network,
                                     text_format(arena, "%s/%s", address_format(market->account).text, within));

    buyer->folder = path_folder(arena, path_join(arena, home.folder, name));
    TRY(folder_create(path_join(arena, buyer->folder, "replies"), error));
    TRY(db_open_in(arena, home, name, &BUYER_SCHEMA, &buyer->db, error));
    return drop_old_replies(buyer, arena, error);
}

enum status buyer_open(struct arena *arena, const struct market *market, const struct http_guard *guard,
                       struct buyer *out, struct error *error)
{
    if (market->state_folder == NULL)
        return FAIL_HINT(error, ERR_INPUT, "MISSING_SETTING", "give --state-dir",
                         "a buyer needs a folder for its records");
    *out = (struct buyer){.market = market, .guard = guard};
    return open_at(arena, (struct db_home){.folder = market->state_folder}, "buyer/purchases.db", out, error);
}

enum status buyer_open_shared(struct arena *arena, const struct market *market, const struct http_guard *guard,
                              struct db_home home, struct buyer *out, struct error *error)
{
    *out = (struct buyer){.market = market, .guard = guard, .is_shared = home.url != NULL};
    return open_at(arena, home, "orchestrator/orchestrator.db", out, error);
}

enum status buyer_drop_old(const struct buyer *buyer, struct arena *arena, int64_t before_s, struct error *error)
{
    TRY(db_write(buyer->db,
                 SQL("DELETE FROM purchases WHERE state >= $1 AND saved_s < $2", db_integer(PURCHASE_DONE),
                     db_integer(before_s)),
                 error));
    return drop_old_replies(buyer, arena, error);
}
