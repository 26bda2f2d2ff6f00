#include "wallet/upkeep.h"

#include "base/log.h"
#include "base/text.h"
#include "chain/chain.h"
#include "codec/times.h"
#include "db/copy.h"
#include "http/metrics.h"
#include "wallet/audit.h"
#include "wallet/freeze.h"
#include "wallet/holds.h"

static enum status revoke_if_restored(struct books books, int64_t *out_taken_s, struct error *error)
{
    TRY(db_take_backup_mark(books.transaction, books.arena, out_taken_s, error));
    if (*out_taken_s == 0)
        return OK;

    const char *detail = text_format(books.arena, "from a backup of %s", time_format(*out_taken_s).text);
    TRY(audit_append(books, (struct audit_entry){.event = "restored", .detail = detail}, error));
    return freeze_books(books, error);
}

enum status upkeep_distrust_backup(struct ledger ledger, struct arena *arena, struct error *error)
{
    struct books books;
    int64_t taken_s = 0;

    TRY(ledger_begin(ledger, arena, DB_WRITE, &books, error));
    TRY(db_end(books.transaction, revoke_if_restored(books, &taken_s, error), error));
    if (taken_s != 0)
        log_warning("the ledger is a backup of %s, and cannot know what was spent since, so every Pact is revoked; "
                    "issue new ones with `tallyrod pact create`",
                    time_format(taken_s).text);
    return OK;
}

#define OF_OLD_PACTS " WHERE pact IN (SELECT id FROM pacts WHERE expires_s < $1)"

enum status upkeep_drop_old(struct ledger ledger, int64_t before_s, struct error *error)
{
    TRY(db_write(ledger.db, SQL("DELETE FROM requests" OF_OLD_PACTS, db_integer(before_s)), error));
    TRY(db_write(ledger.db, SQL("DELETE FROM signatures" OF_OLD_PACTS, db_integer(before_s)), error));
    return db_write(ledger.db, SQL("DELETE FROM holds" OF_OLD_PACTS " AND ends_s < $1", db_integer(before_s)), error);
}

enum status upkeep_check_ready(void *wallet, struct arena *arena, struct error *error)
{
    const struct wallet *own = wallet;
    struct block head;

    TRY(db_check(own->ledger.db, error));
    if (own->cosigned_tend != NULL && !own->is_linked)
        return FAIL(error, ERR_UNREACHABLE, "NOT_LINKED", "the co-signer has no link to its wallet");
    return chain_head(own->chain, arena, &head, error);
}

enum status upkeep_measure(void *wallet, struct buffer *text, struct error *error)
{
    const struct wallet *own = wallet;
    struct db_rows rows;

    if (own->identity.seed != NULL)
        metrics_add(text, "tallyrod_wallet_links", "gauge", "Links between the wallet and its co-signers.",
                    hub_count_links(own->hub) + own->is_linked);
    TRY(db_read(own->ledger.db, text->arena,
                SQL_PLAIN("SELECT (SELECT COALESCE(MAX(sequence), 0) FROM audit),"
                          "       (SELECT COUNT(*) FROM audit WHERE kind = 'denial'),"
                          "       (SELECT COUNT(*) FROM holds WHERE state = '" HOLD_PENDING "'),"
                          "       (SELECT COUNT(*) FROM calls)"),
                &rows, error));
    metrics_add(text, "tallyrod_wallet_decisions_total", "counter", "Entries in the audit log.", rows.at[0][0].integer);
    metrics_add(text, "tallyrod_wallet_denials_total", "counter", "Denials among them.", rows.at[0][1].integer);
    metrics_add(text, "tallyrod_wallet_held_requests", "gauge", "Waiting for the owner.", rows.at[0][2].integer);
    metrics_add(text, "tallyrod_wallet_open_calls", "gauge", "Sent, and not yet confirmed.", rows.at[0][3].integer);
    return OK;
}
