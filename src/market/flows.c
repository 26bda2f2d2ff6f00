#include "market/flows.h"

#include "db/column.h"
#include <stdlib.h>

enum { PARTS = 4, PART_BITS = 32 };

#define SUMS "COALESCE(SUM(part0), 0), COALESCE(SUM(part1), 0), COALESCE(SUM(part2), 0), COALESCE(SUM(part3), 0)"
#define MATCHING " FROM flows WHERE kind = $1 AND ($2 IS NULL OR instr($2, payer) > 0) AND time_s >= $3"
#define PARTY "CASE WHEN $4 = 1 THEN payee ELSE payer END"

static struct db_value part_of(struct amount amount, unsigned part)
{
    return db_integer((uint32_t)(amount.units >> (PART_BITS * part)));
}

enum status flows_add(struct db_transaction *transaction, struct flow flow, struct error *error)
{
    if (amount_is_zero(flow.amount))
        return OK;
    return db_run(transaction,
                  SQL("INSERT INTO flows (kind, time_s, block, payer, payee, part0, part1, part2, part3)"
                      " VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9)"
                      " ON CONFLICT (kind, time_s, block, payer, payee) DO UPDATE SET part0 = flows.part0 + $6,"
                      " part1 = flows.part1 + $7, part2 = flows.part2 + $8, part3 = flows.part3 + $9",
                      db_integer(flow.kind), db_integer(flow.time_s), db_integer(flow.block), db_address(&flow.payer),
                      db_address(&flow.payee), part_of(flow.amount, 0), part_of(flow.amount, 1),
                      part_of(flow.amount, 2), part_of(flow.amount, 3)),
                  error);
}

enum status flows_roll_back(struct db_transaction *transaction, int64_t last_block, struct error *error)
{
    return db_run(transaction, SQL("DELETE FROM flows WHERE block > $1", db_integer(last_block)), error);
}

struct db_value flows_address_set(struct addresses addresses)
{
    if (addresses.count == 0)
        return db_null();
    return db_bytes((struct bytes){(const uint8_t *)addresses.items, addresses.count * sizeof *addresses.items});
}

static enum status add(struct amount *total, struct amount more, struct error *error)
{
    if (amount_add(*total, more, total))
        return OK;
    return FAIL(error, ERR_TOO_LARGE, "TOTAL_TOO_LARGE", "the total is over the limit of 2^128 base units");
}

/* Adds the columns of SUMS. */
static enum status add_sums(struct amount *total, const struct db_value *sums, struct error *error)
{
    for (unsigned part = 0; part < PARTS; part++) {
        struct amount amount = amount_from_units((uint64_t)sums[part].integer);

        for (unsigned i = 0; i < part; i++) {
            if (!amount_multiply(amount, UINT64_C(1) << PART_BITS, &amount))
                return FAIL(error, ERR_TOO_LARGE, "TOTAL_TOO_LARGE", "the total is over the limit of 2^128 base units");
        }
        TRY(add(total, amount, error));
    }
    return OK;
}

/* In one statement, so that all four sums are of the same moment. */
static enum status add_totals(struct db *db, struct arena *arena, const struct flow_query *query,
                              struct amount totals[FLOW_RETURNED + 1], int64_t *latest_s, struct error *error)
{
    struct db_rows rows;

    TRY(db_read(db, arena,
                SQL("SELECT kind, MAX(time_s), " SUMS
                    " FROM flows WHERE $1 IS NULL OR instr($1, payer) > 0 GROUP BY kind",
                    flows_address_set(query->payers)),
                &rows, error));
    for (size_t i = 0; i < rows.count; i++) {
        INVARIANT(rows.at[i][0].integer >= FLOW_LOCKED && rows.at[i][0].integer <= FLOW_RETURNED);
        TRY(add_sums(&totals[rows.at[i][0].integer], &rows.at[i][2], error));
        *latest_s = rows.at[i][1].integer > *latest_s ? rows.at[i][1].integer : *latest_s;
    }
    return OK;
}

struct leader {
    struct address party;
    struct amount paid;
};

struct leaders {
    struct leader at[FLOW_SOURCES_MAX * FLOW_SERIES_MAX];
    size_t count;
};

static enum status add_leaders(struct db *db, struct arena *arena, const struct flow_query *query, int64_t from_s,
                               struct leaders *leaders, struct error *error)
{
    struct db_rows rows;

    TRY(db_read(db, arena,
                SQL("SELECT " PARTY ", " SUMS MATCHING " GROUP BY 1 ORDER BY"
                    " ((SUM(part3) * 4294967296.0 + SUM(part2)) * 4294967296.0 + SUM(part1)) * 4294967296.0"
                    " + SUM(part0) DESC, 1 LIMIT $5",
                    db_integer(FLOW_PAID), flows_address_set(query->payers), db_integer(from_s),
                    db_integer(query->is_by_payee), db_integer(FLOW_SERIES_MAX)),
                &rows, error));
    for (size_t i = 0; i < rows.count; i++) {
        struct address party;
        size_t place = 0;

        TRY(db_read_address(rows.at[i][0], &party, error));
        while (place < leaders->count && !address_equal(leaders->at[place].party, party))
            place++;
        if (place == leaders->count)
            leaders->at[leaders->count++].party = party;
        TRY(add_sums(&leaders->at[place].paid, &rows.at[i][1], error));
    }
    return OK;
}

static int compare_leaders(const void *left, const void *right)
{
    return amount_compare(((const struct leader *)right)->paid, ((const struct leader *)left)->paid);
}

/* `named` are the parties of the first series, and the series after those is everyone else's. */
static enum status add_periods(struct db *db, struct arena *arena, const struct flow_query *query, enum flow_kind kind,
                               struct addresses named, struct flow_report *report, struct error *error)
{
    struct db_rows rows;

    TRY(db_read(db, arena,
                SQL("SELECT (time_s - $3) / $5, COALESCE(instr($6, " PARTY "), 0), " SUMS MATCHING
                    " AND time_s < $3 + $5 * $7 GROUP BY 1, 2",
                    db_integer(kind), flows_address_set(query->payers), db_integer(report->from_s),
                    db_integer(query->is_by_payee), db_integer(query->period_s), flows_address_set(named),
                    db_integer((int64_t)query->period_count)),
                &rows, error));
    for (size_t i = 0; i < rows.count; i++) {
        size_t offset = (size_t)rows.at[i][1].integer;
        struct flow_series *series = &report->series[offset > 0 ? (offset - 1) / sizeof *named.items : named.count];
        struct amount *period = &series->amounts[rows.at[i][0].integer];
        struct amount returned = AMOUNT_ZERO;

        TRY(add_sums(kind == FLOW_PAID ? period : &returned, &rows.at[i][2], error));
        *period = amount_less(*period, returned);
    }
    return OK;
}

static enum status find_series(struct arena *arena, const struct flow_query *query, struct flow_report *report,
                               struct error *error)
{
    struct address parties[FLOW_SERIES_MAX] = {0};
    struct addresses named = {parties, 0};
    struct leaders leaders = {0};

    for (size_t i = 0; i < FLOW_SOURCES_MAX; i++) {
        if (query->sources[i] != NULL)
            TRY(add_leaders(query->sources[i], arena, query, report->from_s, &leaders, error));
    }
    qsort(leaders.at, leaders.count, sizeof *leaders.at, compare_leaders);
    for (; named.count < leaders.count && named.count < FLOW_SERIES_MAX; named.count++)
        report->series[named.count].party = parties[named.count] = leaders.at[named.count].party;
    for (size_t i = 0; i < FLOW_SOURCES_MAX; i++) {
        if (query->sources[i] == NULL)
            continue;
        TRY(add_periods(query->sources[i], arena, query, FLOW_PAID, named, report, error));
        TRY(add_periods(query->sources[i], arena, query, FLOW_RETURNED, named, report, error));
    }
    for (size_t i = 0; i <= named.count; i++) {
        for (size_t period = 0; period < query->period_count; period++)
            TRY(add(&report->series[i].total, report->series[i].amounts[period], error));
    }
    report->series_count = named.count + !amount_is_zero(report->series[named.count].total);
    return OK;
}

enum status flows_report(struct arena *arena, const struct flow_query *query, struct flow_report *out,
                         struct error *error)
{
    struct amount totals[FLOW_RETURNED + 1] = {0};
    int64_t latest_s = query->now_s;

    INVARIANT(query->period_count <= FLOW_PERIODS_MAX);
    for (size_t i = 0; i < FLOW_SOURCES_MAX; i++) {
        if (query->sources[i] != NULL)
            TRY(add_totals(query->sources[i], arena, query, totals, &latest_s, error));
    }
    *out = (struct flow_report){
        .held = amount_less(amount_less(totals[FLOW_LOCKED], totals[FLOW_PAID]), totals[FLOW_REFUNDED]),
        .paid = amount_less(totals[FLOW_PAID], totals[FLOW_RETURNED]),
        .refunded = totals[FLOW_REFUNDED],
        .from_s = (latest_s / query->period_s + 1 - (int64_t)query->period_count) * query->period_s};
    TRY(add(&out->refunded, totals[FLOW_RETURNED], error));
    return find_series(arena, query, out, error);
}
