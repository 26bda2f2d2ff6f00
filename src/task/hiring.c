#include "task/hiring.h"

#include <stdlib.h>

#include "base/clock.h"
#include "base/text.h"
#include "codec/json.h"
#include "codec/times.h"

enum { BATCH_AGENTS = 32, SCANNED_AGENTS_MAX = 1024, BATCHES_MAX = 8, PROBE_MS = 3000 };

#define UNLIMITED ((struct amount){~AMOUNT_ZERO.units})

struct applicant {
    struct plan_line line;
    struct score score;
    size_t rank; /* as the registry gave it */
};

/* Those who could fill one line, the best first. */
struct pool {
    struct applicant *items;
    size_t count;
    const char *refusal; /* why the last that could not was turned down; or NULL */
};

/* A step's first line and its fallback. */
struct pools {
    struct pool of[2];
    size_t count;
};

struct probe {
    const char *origin;
    const char *failure; /* or NULL */
    struct probe *next;
};

struct search {
    const struct hiring *hiring;
    struct arena *arena;
    struct asset token;
    struct faults *faults;
    struct probe *probes;
    size_t dead_count;
};

/* Each takes the vault's money by the first route that it can. Returns why there is none, or NULL. */
static const char *choose_route(const struct network *network, const struct manifest *agent, bool is_relayed,
                                enum line_kind *out)
{
    bool is_stream = !text_equal(agent->unit, "request");
    bool takes_transfers = !is_stream && (agent->protocols & (PROTOCOLS_X402 | PROTOCOL_BIT(PROTOCOL_MPP_CHARGE))) != 0;

    *out = LINE_RELAY;
    if (is_relayed)
        return takes_transfers ? NULL : "takes no payment that can be relayed";
    if (takes_transfers && (agent->protocols & protocols_of_vault(network->family)) != 0)
        *out = LINE_X402;
    else if ((agent->protocols & PROTOCOL_BIT(PROTOCOL_MPP_SESSION)) != 0 && !network_lacks(network, "channel"))
        *out = LINE_SESSION;
    else if (!is_stream && (agent->protocols & DIRECT_BIT) != 0)
        *out = LINE_DIRECT;
    else
        return takes_transfers ? "cannot be paid by the vault, unless the step has \"relay\": true" : "cannot be paid";
    return NULL;
}

static const char *make_line(const struct search *search, const struct vacancy *vacancy, const struct manifest *agent,
                             struct plan_line *out)
{
    const struct market *market = search->hiring->market;

    *out = (struct plan_line){.agent = agent->address,
                              .name = agent->name,
                              .endpoint = agent->endpoint,
                              .method = agent->method,
                              .unit = agent->unit,
                              .unit_price = agent->unit_price,
                              .price = agent->price};
    if (address_equal(agent->address, market->account))
        return "is the orchestrator itself";
    if (network_strands_funds(market->network, agent->address))
        return "is a contract in which a payment would be lost";
    if (vacancy->units_max > 0 && !text_equal(agent->unit, "request") &&
        !amount_multiply(agent->unit_price, (uint64_t)vacancy->units_max, &out->price))
        return "costs more than any budget";
    if (!amount_is_zero(vacancy->price_max) && amount_compare(out->price, vacancy->price_max) > 0)
        return text_format(search->arena, "costs %s, over the step's price_max",
                           amount_describe(out->price, search->token).text);
    return choose_route(market->network, agent, vacancy->is_relayed, &out->kind);
}

/* NULL if its origin has not been asked. */
static const struct probe *find_probe(const struct search *search, const char *endpoint)
{
    const char *origin = http_url_origin(search->arena, endpoint);
    const struct probe *known = search->probes;

    while (known != NULL && !text_equal(known->origin, origin))
        known = known->next;
    return known;
}

/* Gives whether it joined the pool. */
static bool consider(const struct search *search, const struct vacancy *vacancy, const struct candidate *candidate,
                     struct pool *pool)
{
    struct applicant applicant = {.score = candidate->score, .rank = pool->count};
    const char *refusal = make_line(search, vacancy, &candidate->manifest, &applicant.line);
    const struct probe *known = find_probe(search, candidate->manifest.endpoint);

    if (refusal == NULL && known != NULL && known->failure != NULL)
        refusal = text_format(search->arena, "cannot be reached: %s", known->failure);
    if (refusal != NULL)
        pool->refusal = text_format(search->arena, "%s %s", address_format(applicant.line.agent).text, refusal);
    else
        pool->items[pool->count++] = applicant;
    return refusal == NULL;
}

static int by_score(const void *left, const void *right)
{
    const struct applicant *first = left;
    const struct applicant *second = right;

    if (first->score.total != second->score.total)
        return first->score.total > second->score.total ? -1 : 1;
    return first->rank < second->rank ? -1 : 1;
}

static struct need need_of(const struct search *search, const struct vacancy *vacancy)
{
    const struct task_order *order = search->hiring->order;

    return (struct need){.tags = vacancy->tags,
                         .price_max = UNLIMITED,
                         .ceiling = amount_is_zero(vacancy->price_max) ? order->budget : vacancy->price_max,
                         .agents = order->agents,
                         .raters = order->raters,
                         .now_s = clock_now_s()};
}

/* Adds up to a batch of the best that can be hired, and lowers the need's price to below all of theirs. It looks
 * further down the list if those that cannot be hired have filled the batch. */
static enum status gather_batch(const struct search *search, const struct vacancy *vacancy, struct need *need,
                                struct pool *out, bool *out_is_full, struct error *error)
{
    static const size_t depths[] = {BATCH_AGENTS, SCANNED_AGENTS_MAX};
    const struct need asked = *need;
    size_t first = out->count;
    bool has_more = true;

    *out_is_full = false;
    for (size_t i = 0; i < COUNT_OF(depths) && has_more && !*out_is_full; i++) {
        struct candidate *found;
        size_t count;

        TRY(registry_select(search->hiring->registry, search->arena, &asked, depths[i], &found, &count, error));
        has_more = count == depths[i];
        out->count = first;
        for (size_t j = 0; j < count && !*out_is_full; j++) {
            if (consider(search, vacancy, &found[j], out))
                need->price_max =
                    amount_smaller(need->price_max, amount_less(found[j].manifest.price, amount_from_units(1)));
            *out_is_full = out->count == first + BATCH_AGENTS;
        }
    }
    return OK;
}

/* The best, then the best of those that are cheaper than all of them, and so on. Any other that fitted would have a
 * worse score than one of these, and cost no less. */
static enum status gather_by_tags(const struct search *search, const struct vacancy *vacancy, struct pool *out,
                                  struct error *error)
{
    struct need need = need_of(search, vacancy);
    bool is_full = true;

    out->items = ARENA_NEW(search->arena, struct applicant, (size_t)BATCHES_MAX * BATCH_AGENTS);
    for (size_t batch = 0; batch < BATCHES_MAX && is_full; batch++)
        TRY(gather_batch(search, vacancy, &need, out, &is_full, error));
    qsort(out->items, out->count, sizeof *out->items, by_score);
    return OK;
}

static enum status gather_one(const struct search *search, const struct vacancy *vacancy, struct address agent,
                              struct pool *out, struct error *error)
{
    struct need need = need_of(search, vacancy);
    const char *refusal = "has none of the step's capabilities";
    struct candidate *found = NULL;
    struct manifest manifest;
    size_t count = 0;

    need.agents = (struct addresses){&agent, 1};
    out->items = ARENA_NEW(search->arena, struct applicant, 1);

    enum status status = registry_find(search->hiring->registry, search->arena, agent, &manifest, error);
    if (status == ERR_NOT_FOUND)
        refusal = "is not in the registry";
    else if (status != OK)
        return status;
    else if (manifest.live_until_s <= need.now_s)
        refusal = text_format(search->arena, "has not been live since %s", time_format(manifest.live_until_s).text);
    else if (!order_trusts(search->hiring->order, agent))
        refusal = "is not among the trusted agents";
    else
        TRY(registry_select(search->hiring->registry, search->arena, &need, 1, &found, &count, error));
    if (count == 1)
        consider(search, vacancy, found, out);
    else
        out->refusal = text_format(search->arena, "%s %s", address_format(agent).text, refusal);
    return OK;
}

static enum status gather(const struct search *search, const struct vacancy *vacancy, struct pools *out,
                          struct error *error)
{
    for (size_t i = 0; i < out->count; i++) {
        struct address named = i == 0 ? vacancy->agent : vacancy->fallback;

        out->of[i] = (struct pool){0};
        TRY(address_is_zero(named) ? gather_by_tags(search, vacancy, &out->of[i], error)
                                   : gather_one(search, vacancy, named, &out->of[i], error));
    }
    return OK;
}

static struct amount plus(struct amount left, struct amount right)
{
    return amount_add(left, right, &left) ? left : UNLIMITED;
}

struct pick {
    const struct applicant *of[2]; /* the first is NULL if nobody fits */
    struct amount cost;
};

/* The best first line within the allowance, with the best fallback that it leaves room for; or else the cheapest. */
static struct pick pick_from(const struct pools *pools, struct amount allowance, bool wants_cheapest)
{
    const struct pool *seconds = &pools->of[1];
    struct pick best = {.cost = AMOUNT_ZERO};

    for (size_t i = 0; i < pools->of[0].count; i++) {
        for (size_t j = 0; j < (pools->count > 1 ? seconds->count : 1); j++) {
            struct pick pick = {.of = {&pools->of[0].items[i], pools->count > 1 ? &seconds->items[j] : NULL}};

            pick.cost = plus(pick.of[0]->line.price, pick.of[1] != NULL ? pick.of[1]->line.price : AMOUNT_ZERO);
            if (amount_compare(pick.cost, allowance) > 0 ||
                (pick.of[1] != NULL && address_equal(pick.of[0]->line.agent, pick.of[1]->line.agent)))
                continue;
            if (!wants_cheapest)
                return pick;
            if (best.of[0] == NULL || amount_compare(pick.cost, best.cost) < 0)
                best = pick;
        }
    }
    return best;
}

static enum status fail_vacant(const struct search *search, const struct vacancy *vacancy, const struct pools *pools,
                               struct error *error)
{
    bool has_first = pools->of[0].count > 0;
    const char *refusal = pools->of[has_first ? 1 : 0].refusal;
    const char *role = has_first ? "fallback" : "agent";
    struct buffer tags = {.arena = search->arena};

    if (refusal != NULL)
        return FAIL(error, ERR_INPUT, "NO_AGENT", "%s: it has no %s, since %s", vacancy->field.path, role, refusal);
    for (const char *const *tag = vacancy->tags; *tag != NULL; tag++)
        buffer_format(&tags, "%s%s", tags.length > 0 ? " or " : "", *tag);
    return FAIL(error, ERR_INPUT, "NO_AGENT", "%s: it has no %s, since no %slive%s agent has the capability %s",
                vacancy->field.path, role, has_first ? "other " : "",
                search->hiring->order->agents.count > 0 ? ", trusted" : "", buffer_text(&tags));
}

/* Any answer is a sign of life, but for a proxy's word that there is nobody behind it. Nothing of the task is sent. */
static enum status probe(struct search *search, const char *endpoint, struct error *error)
{
    const char *origin = http_url_origin(search->arena, endpoint);
    struct probe *known = ARENA_NEW(search->arena, struct probe, 1);
    struct http_call call = {.service = "its endpoint",
                             .method = "HEAD",
                             .url = text_format(search->arena, "%s/health", origin),
                             .guard = search->hiring->guard,
                             .timeout_ms = PROBE_MS};
    struct http_result reply;
    enum status status = http_fetch(search->hiring->market->chain.http, search->arena, &call, &reply, error);

    if (status == ERR_STOPPED)
        return status;
    if (status == OK && reply.status_code >= 502 && reply.status_code <= 504)
        status = FAIL(error, ERR_UNREACHABLE, "UNREACHABLE", "its endpoint has the status %u", reply.status_code);
    *known =
        (struct probe){origin, status == OK ? NULL : text_format(search->arena, "%s", error->detail), search->probes};
    search->probes = known;
    search->dead_count += status != OK;
    return OK;
}

static enum status vet(struct search *search, struct pick pick, struct error *error)
{
    for (size_t i = 0; i < COUNT_OF(pick.of) && search->dead_count < DEAD_AGENTS_MAX; i++) {
        if (pick.of[i] != NULL && find_probe(search, pick.of[i]->line.endpoint) == NULL)
            TRY(probe(search, pick.of[i]->line.endpoint, error));
    }
    return OK;
}

/* One round, which is settled unless it finds an agent dead. A step that nobody can fill gets its fault, and is left
 * out of later rounds. */
static enum status choose(struct search *search, const struct draft *draft, struct pools *pools, struct pick *picks,
                          struct amount *out_least, bool *out_is_settled, struct error *error)
{
    struct amount budget = search->hiring->order->budget;
    struct amount least = AMOUNT_ZERO;
    size_t dead_before = search->dead_count;

    for (size_t i = 0; i < draft->step_count; i++) {
        TRY(gather(search, &draft->vacancies[i], &pools[i], error));
        picks[i] = pick_from(&pools[i], UNLIMITED, true);
        least = plus(least, picks[i].cost);
        if (picks[i].of[0] == NULL && pools[i].count > 0) {
            faults_note(search->faults, fail_vacant(search, &draft->vacancies[i], &pools[i], &search->faults->fault));
            pools[i] = (struct pools){.count = 0};
        }
    }
    *out_least = least;

    struct amount spare = amount_less(budget, least);
    for (size_t i = 0; i < draft->step_count; i++) {
        struct amount allowance = plus(picks[i].cost, spare);

        picks[i] = pick_from(&pools[i], allowance, false);
        spare = amount_less(allowance, picks[i].cost);
        TRY(vet(search, picks[i], error));
    }
    *out_is_settled = search->dead_count == dead_before;
    return OK;
}

enum status hiring_fill(const struct hiring *hiring, struct arena *arena, const struct draft *draft,
                        struct faults *faults, struct hires *out, struct error *error)
{
    struct search search = {
        .hiring = hiring, .arena = arena, .token = hiring->market->network->token.asset, .faults = faults};
    struct pools *pools = ARENA_NEW(arena, struct pools, draft->step_count);
    struct pick *picks = ARENA_NEW(arena, struct pick, draft->step_count);
    struct amount least = AMOUNT_ZERO;
    bool is_settled = false;

    for (size_t i = 0; i < draft->step_count; i++)
        pools[i].count = draft->vacancies[i].is_sound ? draft->steps[i].line_count : 0;
    while (!is_settled && search.dead_count < DEAD_AGENTS_MAX)
        TRY(choose(&search, draft, pools, picks, &least, &is_settled, error));
    if (!is_settled)
        faults_note(faults,
                    FAIL(&faults->fault, ERR_INPUT, "NO_AGENT",
                         "%d of the best agents cannot be reached, so name or trust some that can", DEAD_AGENTS_MAX));
    if (amount_compare(least, hiring->order->budget) > 0)
        faults_note(faults, FAIL(&faults->fault, ERR_INPUT, "OVER_BUDGET",
                                 "at the listed prices it costs at least %s, which is over the budget of %s",
                                 amount_describe(least, search.token).text,
                                 amount_describe(hiring->order->budget, search.token).text));

    *out = (struct hires){ARENA_NEW(arena, struct plan_line, draft->line_count), json_make(arena, "[]")};
    for (size_t i = 0; i < draft->step_count && json_array_size(faults->list) == 0; i++) {
        for (size_t j = 0; j < pools[i].count; j++) {
            INVARIANT(picks[i].of[j] != NULL);
            out->lines[draft->steps[i].first_line + j] = picks[i].of[j]->line;
            json_push(out->scores, score_to_json(arena, &picks[i].of[j]->score));
        }
    }
    return OK;
}
