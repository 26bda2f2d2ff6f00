#include "gate/earnings.h"

#include "base/clock.h"
#include "base/file.h"
#include "base/text.h"
#include "codec/json.h"
#include "codec/times.h"
#include "db/column.h"
#include "gate/gate.h"
#include "gate/sales.h"
#include "gate/tabs.h"
#include "http/metrics.h"

enum { DAY_S = 24 * 3600 };

enum status earnings_add(struct entry entry, const char *route, enum protocol protocol, int64_t calls,
                         struct amount amount, struct error *error)
{
    struct db_value day = db_integer(clock_now_s() / DAY_S);
    struct db_rows rows;

    TRY(entry_query(entry,
                    SQL("SELECT amount FROM earnings WHERE day = $1 AND route = $2 AND protocol = $3", day,
                        db_text(route), db_integer(protocol)),
                    &rows, error));
    if (rows.count > 0)
        TRY(db_add_amount(rows.at[0][0], &amount, error));
    return entry_run(entry,
                     SQL("INSERT INTO earnings (day, route, protocol, calls, amount) VALUES ($1, $2, $3, $4, $5)"
                         " ON CONFLICT (day, route, protocol) DO UPDATE SET calls = earnings.calls + $4, amount = $5",
                         day, db_text(route), db_integer(protocol), db_integer(calls), db_amount(entry.arena, amount)),
                     error);
}

static void put_amount(struct arena *arena, json_t *object, const char *key, struct amount amount, struct asset token)
{
    json_put(object, key, json_make(arena, "s", amount_format(amount, token).text));
}

/* Adds a row of calls and amount to those of `totals`. */
static enum status add_to(struct arena *arena, json_t *totals, const struct db_value *row, struct asset token,
                          struct error *error)
{
    struct field earned = field_get(field_root(arena, totals, ""), "earned");
    struct amount sum = AMOUNT_ZERO;

    if (field_present(earned))
        TRY(field_amount(earned, token, &sum, error));
    TRY(db_add_amount(row[1], &sum, error));
    json_put(totals, "calls",
             json_make(arena, "I", json_integer_value(json_object_get(totals, "calls")) + row[0].integer));
    put_amount(arena, totals, "earned", sum, token);
    return OK;
}

/* The item of a list that has that name, which is added if there is none. */
static json_t *item_of(struct arena *arena, json_t *list, const char *key, const char *name)
{
    for (size_t i = json_array_size(list); i-- > 0;) {
        json_t *item = json_array_get(list, i);

        if (text_equal(json_string_value(json_object_get(item, key)), name))
            return item;
    }

    json_t *item = json_make(arena, "{ss}", key, name);
    json_push(list, item);
    return item;
}

static enum status add_rows(struct entry entry, struct asset token, json_t *report, struct error *error)
{
    static const char *const groups[][2] = {{"routes", "route"}, {"protocols", "protocol"}, {"days", "day"}};
    struct arena *arena = entry.arena;
    struct db_rows rows;

    TRY(entry_query(entry,
                    SQL_PLAIN("SELECT calls, amount, route, protocol, day FROM earnings ORDER BY day, route, protocol"),
                    &rows, error));
    for (size_t i = 0; i < rows.count; i++) {
        const struct db_value *row = rows.at[i];
        enum protocol protocol;

        TRY(protocol_from_stored(row[3].integer, &protocol, error));
        TRY(add_to(arena, report, row, token, error));

        const char *names[] = {row[2].text, PROTOCOL_NAMES[protocol],
                               text_format(arena, "%.10s", time_format(row[4].integer * DAY_S).text)};
        for (size_t j = 0; j < COUNT_OF(groups); j++)
            TRY(add_to(arena, item_of(arena, json_object_get(report, groups[j][0]), groups[j][1], names[j]), row, token,
                       error));
    }
    return OK;
}

static enum status fill_report(struct entry entry, struct asset token, json_t *report, struct error *error)
{
    struct amount undecided = AMOUNT_ZERO;
    struct amount uncollected;
    struct db_rows rows;

    TRY(add_rows(entry, token, report, error));
    TRY(entry_query(entry, SQL("SELECT price FROM sales WHERE state = $1", db_integer(SALE_SETTLING)), &rows, error));
    for (size_t i = 0; i < rows.count; i++)
        TRY(db_add_amount(rows.at[i][0], &undecided, error));
    TRY(tabs_sum_uncollected(entry, &uncollected, error));
    put_amount(entry.arena, report, "undecided", undecided, token);
    put_amount(entry.arena, report, "uncollected", uncollected, token);
    return OK;
}

static enum status report(const struct store *store, struct arena *arena, struct asset token, json_t *out,
                          struct error *error)
{
    struct entry entry;

    TRY(store_begin(store, arena, DB_READ, &entry, error));
    return db_end(entry.transaction, fill_report(entry, token, out, error), error);
}

static json_t *empty_report(struct arena *arena, const char *payee, struct asset token)
{
    return json_make(arena, "{ss ss si ss s[] s[] s[]}", "payee", payee, "symbol", token.symbol, "calls", 0, "earned",
                     "0", "routes", "protocols", "days");
}

enum status earnings_measure(const struct store *store, struct asset token, struct buffer *text, struct error *error)
{
    static const struct {
        const char *key, *name, *type, *help;
    } amounts[] = {
        {"earned", "tallyrod_gate_earned_total", "counter", "What was charged, in token units."},
        {"undecided", "tallyrod_gate_undecided", "gauge", "What is waiting for a block."},
        {"uncollected", "tallyrod_gate_uncollected", "gauge", "What was earned in channels, and is still in them."},
    };
    json_t *totals = empty_report(text->arena, "", token);

    TRY(report(store, text->arena, token, totals, error));
    metrics_add(text, "tallyrod_gate_paid_calls_total", "counter", "Calls that were charged for.",
                json_integer_value(json_object_get(totals, "calls")));
    for (size_t i = 0; i < COUNT_OF(amounts); i++) {
        metrics_declare(text, amounts[i].name, amounts[i].type, amounts[i].help);
        buffer_format(text, "%s %s\n", amounts[i].name, json_string_value(json_object_get(totals, amounts[i].key)));
    }
    return OK;
}

enum status gate_report_earnings(struct arena *arena, struct db_home home, const struct network *network,
                                 struct address payee, json_t **out, struct error *error)
{
    const char *name = store_name(arena, network, payee);
    struct store store;

    if (home.url == NULL && !file_exists(path_folder(arena, path_join(arena, home.folder, name))))
        return FAIL_HINT(error, ERR_NOT_FOUND, "NO_GATE", "give the --state-dir and --pay-to that the gate has",
                         "no gate has sold for %s with its state in %s", address_format(payee).text, home.folder);
    *out = empty_report(arena, address_format(payee).text, network->token.asset);
    TRY(store_open(arena, home, name, &store, error));
    return report(&store, arena, network->token.asset, *out, error);
}
