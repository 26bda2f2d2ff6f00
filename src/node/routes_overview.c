/* The escrow and the vault together: their totals, what was paid when, and what happened last. */
#include "base/clock.h"
#include "codec/json.h"
#include "codec/times.h"
#include "market/feed.h"
#include "market/flows.h"
#include "node/requests.h"
#include "task/vault_ledger.h"

enum { ACTIVITY_MAX = 100 };
enum { MINUTE_S = 60, HOUR_S = 60 * MINUTE_S, DAY_S = 24 * HOUR_S };

static const char *const RANGE_NAMES[] = {"24h", "1h", "7d", "30d", "1y", NULL};
static const struct {
    int period_s;
    size_t period_count;
} RANGES[] = {{HOUR_S, 24}, {2 * MINUTE_S, 30}, {6 * HOUR_S, 28}, {DAY_S, 30}, {7 * DAY_S, 52}};

static enum status optional_choice(struct field field, const char *const *names, size_t *out, struct error *error)
{
    *out = 0;
    return field_present(field) ? field_choice(field, names, out, error) : OK;
}

static json_t *series_to_json(struct arena *arena, struct asset token, const struct flow_series *series, size_t count)
{
    struct address_text party = address_format(series->party);
    json_t *amounts = json_make(arena, "[]");

    for (size_t i = 0; i < count; i++)
        json_push(amounts, json_make(arena, "s", amount_format(series->amounts[i], token).text));
    return json_make(arena, "{ss? ss sO}", "address", address_is_zero(series->party) ? NULL : party.text, "total",
                     amount_format(series->total, token).text, "amounts", amounts);
}

enum status get_overview(void *service, struct http_request *request, struct error *error)
{
    const struct node *node = service;
    struct asset token = node->network->token.asset;
    struct arena *arena = request->arena;
    struct flow_query wanted = {.sources = {node->index, node->ledger.db}, .now_s = clock_now_s()};
    struct flow_report report;
    struct field query;
    size_t range;
    size_t party;

    TRY(request_query(request, KEYS("payers", "range", "by"), &query, error));
    TRY(optional_addresses(field_get(query, "payers"), &wanted.payers, error));
    TRY(optional_choice(field_get(query, "range"), RANGE_NAMES, &range, error));
    TRY(optional_choice(field_get(query, "by"), KEYS("payer", "payee"), &party, error));
    wanted.is_by_payee = party == 1;
    wanted.period_s = RANGES[range].period_s;
    wanted.period_count = RANGES[range].period_count;
    TRY(flows_report(arena, &wanted, &report, error));

    json_t *spending = json_make(arena, "[]");
    for (size_t i = 0; i < report.series_count; i++)
        json_push(spending, series_to_json(arena, token, &report.series[i], wanted.period_count));
    return http_reply_json(
        request, 200,
        json_make(arena, "{ss ss ss ss ss sI sO}", "in_escrow", amount_format(report.held, token).text, "paid",
                  amount_format(report.paid, token).text, "refunded", amount_format(report.refunded, token).text,
                  "symbol", token.symbol, "from", time_format(report.from_s).text, "period_s",
                  (json_int_t)wanted.period_s, "spending", spending));
}

static json_int_t block_of(const json_t *list, size_t index)
{
    return index < json_array_size(list) ? json_integer_value(json_object_get(json_array_get(list, index), "block"))
                                         : -1;
}

enum status get_activity(void *service, struct http_request *request, struct error *error)
{
    const struct node *node = service;
    struct asset token = node->network->token.asset;
    struct arena *arena = request->arena;
    struct feed_filter filter = {.limit = PAGE_DEFAULT};
    json_t *of_jobs = json_make(arena, "[]");
    json_t *of_vault = json_make(arena, "[]");
    json_t *merged = json_make(arena, "[]");
    struct field query;

    TRY(request_query(request, KEYS("payers", "job_id", "limit"), &query, error));
    TRY(optional_addresses(field_get(query, "payers"), &filter.clients, error));
    TRY(optional_integer(field_get(query, "job_id"), 1, INT64_MAX, &filter.job_id, error));
    TRY(optional_integer(field_get(query, "limit"), 1, ACTIVITY_MAX, &filter.limit, error));
    TRY(feed_read_recent(node->index, arena, token, filter, of_jobs, error));
    if (node->ledger.db != NULL && filter.job_id == 0)
        TRY(vault_ledger_read_recent(node->ledger.db, arena, token, filter.clients, filter.limit, of_vault, error));

    size_t count = json_array_size(of_jobs) + json_array_size(of_vault);
    for (size_t job = 0, entry = 0; job + entry < count && job + entry < (size_t)filter.limit;)
        json_push(merged, block_of(of_jobs, job) >= block_of(of_vault, entry) ? json_array_get(of_jobs, job++)
                                                                              : json_array_get(of_vault, entry++));
    return http_reply_json(request, 200, json_make(arena, "{sO ss}", "activity", merged, "symbol", token.symbol));
}
