/* Calling a line's agent, and paying it by the line's route. */
#include "task/run.h"

#include "base/clock.h"
#include "base/file.h"
#include "base/stop.h"
#include "base/text.h"
#include "codec/json.h"
#include "crypto/hmac.h"
#include "http/url.h"

enum { CONTENT_TYPE_BYTES_MAX = 128 };

static const unsigned PROTOCOLS_OF_KIND[] = {
    [LINE_DIRECT] = 0,

    [LINE_SESSION] = PROTOCOL_BIT(PROTOCOL_MPP_SESSION),
    [LINE_RELAY] = PROTOCOLS_X402 | PROTOCOL_BIT(PROTOCOL_MPP_CHARGE),
};

/* JSON is passed on as JSON, other text as a text, and anything else as {"base64"}. */
static enum status read_result(const struct run *run, size_t line, json_t **out, struct error *error)
{
    const char *type = run->task.attempts[line].content_type;
    struct arena *arena = run->arena;
    struct error unused;
    struct bytes output;

    TRY(attempts_read_output(run->orchestrator->db, arena, run->task.number, line, &output, error));
    if (!text_is_valid(output))
        *out = json_make(arena, "{ss}", "base64", base64_encode(arena, output));
    else if (type == NULL || !text_starts_with(type, "application/json") ||
             json_parse(arena, output, out, &unused) != OK)
        *out = json_make(arena, "s", text_from_bytes(arena, output));
    return OK;
}

static enum status write_body(const struct errand *errand, struct spool *out, struct error *error)
{
    const struct task *task = &errand->run->task;
    const struct plan_step *step = &task->plan.steps[errand->step];
    struct arena *arena = errand->run->arena;
    json_t *results = json_make(arena, "{}");
    json_t *body = json_make(arena, "{ss sO}", "action", step->action, "results", results);

    INVARIANT(json_object_update(body, step->input) == 0);
    for (size_t i = 0; i < task->plan.step_count; i++) {
        json_t *result;

        if ((step->needs & STEP_BIT(i)) == 0)
            continue;
        TRY(read_result(errand->run, progress_line(&task->plan.steps[i], task->attempts), &result, error));
        json_put(results, task->plan.steps[i].id, result);
    }
    return spool_write(out, bytes_from_text(json_compact(arena, body)), error);
}

enum status errand_release(const struct errand *errand, struct error *error)
{
    const struct run *run = errand->run;
    struct market market = run->orchestrator->market;
    const struct plan *plan = &run->task.plan;
    struct vault_task chain;
    struct receipt receipt;

    TRY(vault_read_task(market.chain, run->arena, market.network, plan->task_id, BLOCK_LATEST, &chain, error));
    if (errand->line < chain.line_count && chain.lines[errand->line].status == LINE_USED)
        return OK;
    market.wallet.request_id = text_format(run->arena, "%s:release", run_request_id(run->arena, plan, errand->line));
    return market_transact(&market, run->arena,
                           vault_payment_call(run->arena, market.network, VAULT_RELEASE_PAYMENT, plan->task_id,
                                              errand->line, plan->lines[errand->line].price),
                           &receipt, error);
}

static enum status provide_for_relay(void *errand, struct error *error)
{
    return errand_release(errand, error);
}

static enum status make_wish(struct errand *errand, struct wish *out, struct error *error)
{
    const struct plan *plan = &errand->run->task.plan;
    const struct plan_step *step = &plan->steps[errand->step];
    const struct plan_line *line = &plan->lines[errand->line];
    struct arena *arena = errand->run->arena;
    struct bargain *bargain = ARENA_NEW(arena, struct bargain, 1);
    const char *request_id = run_request_id(arena, plan, errand->line);
    json_t *headers = json_make(arena, "[]");
    const char *url = line->endpoint;
    struct spool *body = NULL;

    if (text_equal(line->method, "GET")) {
        url = http_url_with_query(arena, url, step->input);
    } else {
        body = spool_make(arena, errand->run->orchestrator->buyer.folder);
        TRY(write_body(errand, body, error));
        json_push(headers, json_make(arena, "s", "Content-Type: application/json"));
    }
    *bargain = (struct bargain){.payee = line->agent, .price = line->unit_price};
    if (line->kind == LINE_DIRECT) {
        json_push(headers, json_make(arena, "s", text_format(arena, "Idempotency-Key: %s", request_id)));
    } else if (line->kind == LINE_RELAY) {
        bargain->provide = provide_for_relay;
        bargain->context = errand;
    } else {
        bargain->task_id = plan->task_id;
        bargain->line = errand->line;
    }
    TRY(wish_read(arena, line->method, url, field_root(arena, headers, ""), body, out, error));
    out->max = line->price;
    out->protocols = line->kind == LINE_X402 ? protocols_of_vault(errand->run->orchestrator->network->family)
                                             : PROTOCOLS_OF_KIND[line->kind];
    out->request_id = request_id;
    out->timeout_s = out->patience_s = step->timeout_s;
    out->bargain = bargain;
    out->reply_bytes_max = OUTPUT_BYTES_MAX;
    return OK;
}

static enum status read_output(struct errand *errand, const struct goods *goods, struct error *error)
{
    struct arena *arena = errand->run->arena;

    if (goods->content_type != NULL)
        errand->attempt.content_type = text_from_bytes(
            arena, bytes_from_text(text_format(arena, "%.*s", CONTENT_TYPE_BYTES_MAX, goods->content_type)));
    return file_read_fd(arena, goods->fd, "the agent's output", OUTPUT_BYTES_MAX, &errand->output, error);
}

/* A refusal of the request itself would come again. So would a stream that was cut, and to buy it anew would be to pay
 * twice. What came of it is kept, since it was paid for. */
static enum status take_goods(struct errand *errand, const struct wish *wish, const struct goods *goods,
                              struct error *error)
{
    const struct error *trouble = &goods->trouble;
    unsigned code = goods->status_code;

    if (code / 100 == 2)
        TRY(read_output(errand, goods, error));
    if (trouble->status == OK && code / 100 == 2)
        return buyer_finish(&errand->run->orchestrator->buyer, errand->run->arena, wish, goods, error);
    errand->is_hopeless = code < 500 && code != 402 && code != 408 && code != 409 && code != 429;
    if (trouble->status == OK)
        return FAIL(error, ERR_REMOTE, "BAD_REPLY", "the agent answered with HTTP status %u", code);
    errand->attempt.is_blamed = !error_is(trouble, "LIMIT_REACHED") && !goods->was_abandoned;
    return (*error = *trouble).status;
}

static enum status fetch(void *context, struct error *error)
{
    struct errand *errand = context;
    struct arena *arena = errand->run->arena;
    int64_t started_ms = clock_monotonic_ms();
    struct goods goods;
    struct wish wish;

    TRY(make_wish(errand, &wish, error));

    enum status status = buyer_fetch(&errand->run->orchestrator->buyer, arena, &wish, &goods, error);
    errand->attempt.is_blamed = status != ERR_DENIED && status != ERR_REVERTED;
    errand->is_hopeless = status != OK && (is_lasting(error) || error_is(error, "PAID_BUT_REFUSED") ||
                                           error_is(error, "REPLY_TOO_LARGE"));
    TRY(status);
    /* A reply that was on disk from before a restart took no time that can be known. */
    errand->attempt.latency_ms = goods.is_repeat ? 0 : clock_monotonic_ms() - started_ms + 1;
    return take_goods(errand, &wish, &goods, error);
}

/* The purchase is held until its arena is reset, so each try has its own, and what is kept is copied out. */
enum status errand_run(struct errand *errand, struct error *error)
{
    const struct run *run = errand->run;
    struct arena scratch = {0};
    struct run own = *run;

    own.arena = &scratch;
    errand->run = &own;

    enum status status =
        stop_after(run->task.plan.steps[errand->step].timeout_s, (struct timed_work){fetch, errand}, error);
    errand->run = run;
    errand->output = bytes_copy(run->arena, errand->output);
    if (errand->attempt.content_type != NULL)
        errand->attempt.content_type = text_format(run->arena, "%s", errand->attempt.content_type);
    arena_reset(&scratch);
    return status;
}
