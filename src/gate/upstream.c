#include "gate/upstream.h"

#include <string.h>
#include <strings.h>

#include "base/clock.h"
#include "base/log.h"
#include "base/process.h"
#include "base/text.h"
#include "pay/mpp.h"
#include "pay/x402.h"

enum { OWN_HEADERS_MAX = 8 };

/* Some servers read _ as -, so a caller could otherwise pass Tallyrod_Payer off as ours. */
static bool starts_with_name(const char *name, const char *start)
{
    for (; *start != '\0'; name++, start++) {
        if (strncasecmp(name, start, 1) != 0 && !(*name == '_' && *start == '-'))
            return false;
    }
    return true;
}

static bool is_among(const char *name, const char *const *names)
{
    for (; *names != NULL; names++) {
        if (starts_with_name(name, *names) && strlen(name) == strlen(*names))
            return true;
    }
    return false;
}

bool upstream_header_is_ours(const char *name)
{
    return starts_with_name(name, "Tallyrod-") ||
           is_among(name, KEYS("Connection", "Keep-Alive", "Proxy-Connection", "Proxy-Authorization", "TE", "Trailer",
                               "Transfer-Encoding", "Upgrade", "Content-Length", X402_OFFER, X402_PAYMENT, X402_RECEIPT,
                               X402_V1_PAYMENT, X402_V1_RECEIPT, MPP_RECEIPT, MPP_UNITS_MAX));
}

/* The second list would let a request be priced as one method or path, and served as another. */
static bool is_withheld(const struct visit *visit, const struct http_pair *header)
{
    return upstream_header_is_ours(header->name) ||
           is_among(header->name,
                    KEYS("Host", "Expect", "Forwarded", "X-Forwarded-For", "X-Forwarded-Host", "X-Forwarded-Proto")) ||
           is_among(header->name, KEYS("X-HTTP-Method-Override", "X-HTTP-Method", "X-Method-Override", "X-Original-URL",
                                       "X-Rewrite-URL")) ||
           (is_among(header->name, KEYS("Authorization")) && mpp_credential_text(header->value) != NULL) ||
           (is_among(header->name, KEYS("Accept-Encoding")) && visit->route->unit != UNIT_REQUEST);
}

/* What the upstream is told of a sale. Each is NULL on a free route. */
struct facts {
    const char *payer;
    const char *price;
    const char *protocol;
    const char *id;
};

static struct facts facts_of(const struct visit *visit, const struct sale *sale)
{
    struct arena *arena = visit->arena;

    if (sale == NULL)
        return (struct facts){0};
    return (struct facts){text_format(arena, "%s", address_format(sale->payment.payer).text),
                          text_format(arena, "%s", amount_format(sale->price, visit->gate->network->token.asset).text),
                          PROTOCOL_NAMES[sale->protocol], text_format(arena, "%s", hash_format(sale->key).text)};
}

static void add_own_headers(const struct visit *visit, struct facts facts, const char **next)
{
    const char *earlier = http_request_header(visit->request, "X-Forwarded-For");
    const char *origin = visit_origin(visit);
    const char *host = strstr(origin, "://") + strlen("://");
    struct arena *arena = visit->arena;

    *next++ = text_format(arena, "X-Forwarded-For: %s%s%s", earlier != NULL ? earlier : "", earlier != NULL ? ", " : "",
                          visit->request->caller);
    *next++ = text_format(arena, "X-Forwarded-Host: %.*s", (int)strcspn(host, "/"), host);
    *next++ = text_format(arena, "X-Forwarded-Proto: %.*s", (int)strcspn(origin, ":"), origin);
    if (facts.payer == NULL)
        return;
    *next++ = text_format(arena, "Tallyrod-Payer: %s", facts.payer);
    *next++ = text_format(arena, "Tallyrod-Price: %s", facts.price);
    *next++ = text_format(arena, "Tallyrod-Protocol: %s", facts.protocol);
    *next = text_format(arena, "Tallyrod-Payment-Id: %s", facts.id);
}

/* The request's list runs backwards, so ours is filled from its end. */
static const char *const *headers_for(const struct visit *visit, struct facts facts)
{
    size_t count = 0;

    for (const struct http_pair *header = http_request_headers(visit->request); header != NULL; header = header->next)
        count++;

    const char **first = ARENA_NEW(visit->arena, const char *, count + OWN_HEADERS_MAX) + count;
    add_own_headers(visit, facts, first);
    for (const struct http_pair *header = http_request_headers(visit->request); header != NULL; header = header->next) {
        if (!is_withheld(visit, header))
            *--first = http_header_line(visit->arena, header->name, header->value);
    }
    return first;
}

static enum status call_service(struct visit *visit, struct facts facts, struct http_receiver *receiver,
                                struct error *error)
{
    const struct upstream *upstream = &visit->gate->settings->upstream;
    const char *method = visit->request->method;
    struct http_call call = {.service = "the upstream",
                             .method = method,
                             .url = text_format(visit->arena, "%s%s", upstream->url, visit->request->target),
                             .headers = headers_for(visit, facts),
                             .body = visit->request->spool,
                             .receiver = receiver,
                             .timeout_ms = upstream->timeout_s * 1000,
                             .is_relayed = true,
                             .is_sent_once = !text_equal(method, "GET") && !text_equal(method, "HEAD")};
    struct http_result unused;

    return http_fetch(visit->gate->chain.http, visit->arena, &call, &unused, error);
}

/* A program's reply begins with its first output, so that one which fails at once still gets a status that says so. */
struct output {
    struct http_receiver *receiver;
    struct http_result head;
    bool has_begun;
};

static enum status pass_output(void *context, struct bytes piece, struct error *error)
{
    struct output *output = context;

    if (!output->has_begun)
        TRY(output->receiver->begin(output->receiver->body.context, &output->head, error));
    output->has_begun = true;
    return piece.length > 0 ? sink_write(output->receiver->body, piece, error) : OK;
}

static enum status run_program(struct visit *visit, struct facts facts, struct http_receiver *receiver,
                               struct error *error)
{
    const struct gate_settings *settings = visit->gate->settings;
    const struct upstream *upstream = &settings->upstream;
    const char *query = strchr(visit->request->target, '?');
    const char *const arguments[] = {"/bin/sh", "-c", upstream->command, NULL};
    /* clang-format off */
    const char *const variables[] = {
        "REQUEST_METHOD", visit->request->method,
        "REQUEST_PATH", visit->path,
        "QUERY_STRING", query != NULL ? query + 1 : "",
        "CONTENT_TYPE", http_request_header(visit->request, "Content-Type"),
        "PAYMENT_PAYER", facts.payer,
        "PAYMENT_PRICE", facts.price,
        "PAYMENT_PROTOCOL", facts.protocol,
        "PAYMENT_ID", facts.id,
        NULL,
    };
    /* clang-format on */
    struct process_command command = {.arguments = arguments,
                                      .environment = process_environment(visit->arena, upstream->passed_variables,
                                                                         settings->wallet.token, variables)};
    struct process_limits limits = {upstream->timeout_s * 1000, UINT64_MAX, receiver->times_stalls};
    struct output output = {
        .receiver = receiver,
        .head = {.status_code = 200,
                 .headers = text_format(visit->arena, "\nContent-Type: %s\n", upstream->content_type)}};
    int input_fd;

    TRY(spool_as_file(visit->request->spool, &input_fd, error));
    TRY(process_stream(&command, input_fd, (struct sink){pass_output, &output}, limits, error));
    return pass_output(&output, (struct bytes){0}, error);
}

static enum status explain(const struct visit *visit, int64_t started_ms, struct error *error)
{
    const struct upstream *upstream = &visit->gate->settings->upstream;
    const char *hint = "try again with the same payment, if there was one";

    if (error->status == ERR_CONFLICT || error->status == ERR_SYSTEM || error->status == ERR_STOPPED ||
        error_is(error, "BAD_HEADER"))
        return error->status;
    if (error_is(error, "BAD_URL"))
        return FAIL(error, ERR_INPUT, "BAD_PATH", "the URL has a character that must be escaped");
    log_failure(error, "the upstream failed on %s", visit->route->name);
    if (error->status == ERR_TOO_LARGE)
        return FAIL_HINT(error, ERR_REMOTE, "UPSTREAM_FAILED", "ask for less", "%s", error->detail);
    if (clock_monotonic_ms() - started_ms >= upstream->timeout_s * 1000)
        return FAIL_HINT(error, ERR_UNREACHABLE, "UPSTREAM_TIMED_OUT", hint,
                         "the service behind the gate took too long");
    return FAIL_HINT(error, ERR_REMOTE, "UPSTREAM_FAILED", hint, "the service behind the gate failed");
}

enum status upstream_call(struct visit *visit, const struct sale *sale, struct http_receiver *receiver,
                          struct error *error)
{
    struct gate *gate = visit->gate;
    int64_t started_ms = clock_monotonic_ms();
    enum status status;

    if (gate->upstream_calls++ >= UPSTREAM_CALLS_MAX) {
        gate->upstream_calls--;
        return FAIL_HINT(error, ERR_UNREACHABLE, "SERVER_BUSY", "send the same request again in a moment",
                         "the gate is at its limit of %d calls at once", UPSTREAM_CALLS_MAX);
    }
    http_request_linger(visit->request, true);
    if (gate->settings->upstream.url != NULL)
        status = call_service(visit, facts_of(visit, sale), receiver, error);
    else
        status = run_program(visit, facts_of(visit, sale), receiver, error);
    http_request_linger(visit->request, false);
    gate->upstream_calls--;
    return status == OK ? OK : explain(visit, started_ms, error);
}
