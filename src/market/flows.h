/* Where payers' money went, for totals and charts. The escrow's index and the vault's ledger each keep such a table.
 * Bonds are stakes and not spending, so they are left out. */
#ifndef TALLYROD_MARKET_FLOWS_H
#define TALLYROD_MARKET_FLOWS_H

#include "codec/amount.h"
#include "db/db.h"
#include "evm/address.h"

/* For a migration. No SQL integer holds an amount, so it is in 32-bit parts, the lowest first, which are summed apart.
 */
#define FLOW_TABLES                                                                                                    \
    "CREATE TABLE flows ("                                                                                             \
    "    kind BIGINT NOT NULL,"                                                                                        \
    "    time_s BIGINT NOT NULL,"                                                                                      \
    "    block BIGINT NOT NULL,"                                                                                       \
    "    payer BYTEA NOT NULL,"                                                                                        \
    "    payee BYTEA NOT NULL,"                                                                                        \
    "    part0 BIGINT NOT NULL, part1 BIGINT NOT NULL, part2 BIGINT NOT NULL, part3 BIGINT NOT NULL,"                  \
    "    PRIMARY KEY (kind, time_s, block, payer, payee)) WITHOUT ROWID;"

/* These numbers are stored. What was locked is later paid or refunded, and a payee can return what it was paid. */
enum flow_kind { FLOW_LOCKED, FLOW_PAID, FLOW_REFUNDED, FLOW_RETURNED };

struct flow {
    enum flow_kind kind;
    int64_t time_s;
    int64_t block;
    struct address payer;
    struct address payee; /* zero for a lock or a refund */
    struct amount amount;
};

MUST_USE enum status flows_add(struct db_transaction *transaction, struct flow flow, struct error *error);
MUST_USE enum status flows_roll_back(struct db_transaction *transaction, int64_t last_block, struct error *error);

/* For `$N IS NULL OR instr($N, column) > 0`: the addresses end to end, or NULL for none. It is a view. */
struct db_value flows_address_set(struct addresses addresses);

enum { FLOW_SOURCES_MAX = 2, FLOW_SERIES_MAX = 5, FLOW_PERIODS_MAX = 52 };

struct flow_query {
    struct db *sources[FLOW_SOURCES_MAX]; /* those that are NULL are passed over */
    struct addresses payers;              /* none for anyone */
    bool is_by_payee;
    int64_t now_s;
    int64_t period_s;
    size_t period_count;
};

struct flow_series {
    struct address party; /* zero for everyone else together */
    struct amount total;
    struct amount amounts[FLOW_PERIODS_MAX];
};

struct flow_report {
    struct amount held; /* these three are for all time */
    struct amount paid;
    struct amount refunded;
    int64_t from_s; /* when the first period starts. The last holds `now_s`, or the last payment if that is later. */
    struct flow_series series[FLOW_SERIES_MAX + 1]; /* the largest first, and then everyone else */
    size_t series_count;
};

MUST_USE enum status flows_report(struct arena *arena, const struct flow_query *query, struct flow_report *out,
                                  struct error *error);

#endif
