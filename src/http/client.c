/* The pool of handles, when to try again, and what an answer means. transfer.c makes each try. */
#include "http/client.h"

#include <curl/curl.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/random.h>

#include "base/stop.h"
#include "base/text.h"
#include "codec/json.h"
#include "http/problem.h"
#include "http/transfer.h"

enum {
    IDLE_HANDLES_MAX = 32,
    FIRST_PAUSE_MS = 100,
    PAUSE_MS_MAX = 10000,
    /* In all, for a port where nothing listens: enough for a restart, and little for a person who forgot to start. */
    REFUSED_PAUSES_MS_MAX = 1600,
};

struct http_client {
    pthread_mutex_t lock;
    struct http_handle *idle[IDLE_HANDLES_MAX];
    size_t idle_count;
};

struct http_client *http_client_open(void)
{
    struct http_client *client = calloc(1, sizeof *client);

    INVARIANT(client != NULL && pthread_mutex_init(&client->lock, NULL) == 0);
    INVARIANT(curl_global_init(CURL_GLOBAL_DEFAULT) == CURLE_OK);
    return client;
}

void http_client_close(struct http_client *client)
{
    if (client == NULL)
        return;
    for (size_t i = 0; i < client->idle_count; i++)
        http_handle_close(client->idle[i]);
    curl_global_cleanup();
    pthread_mutex_destroy(&client->lock);
    free(client);
}

static struct http_handle *take_handle(struct http_client *client)
{
    pthread_mutex_lock(&client->lock);
    struct http_handle *handle = client->idle_count > 0 ? client->idle[--client->idle_count] : NULL;
    pthread_mutex_unlock(&client->lock);
    return handle != NULL ? handle : http_handle_open();
}

static void give_back_handle(struct http_client *client, struct http_handle *handle)
{
    pthread_mutex_lock(&client->lock);
    bool kept = client->idle_count < IDLE_HANDLES_MAX;
    if (kept)
        client->idle[client->idle_count++] = handle;
    pthread_mutex_unlock(&client->lock);
    if (!kept)
        http_handle_close(handle);
}

static bool is_passing_failure(unsigned status_code)
{
    return status_code == 408 || status_code == 429 || status_code == 502 || status_code == 503 || status_code == 504;
}

/* From half of the backoff to all of it, so that clients which failed together do not come back together. */
static int64_t choose_pause_ms(int64_t backoff_ms, int64_t retry_after_s)
{
    uint16_t jitter = 0;

    if (retry_after_s > 0)
        return retry_after_s < PAUSE_MS_MAX / 1000 ? retry_after_s * 1000 : PAUSE_MS_MAX;
    if (getrandom(&jitter, sizeof jitter, GRND_NONBLOCK) != sizeof jitter)
        return backoff_ms;
    return backoff_ms - jitter % (backoff_ms / 2);
}

/* `scratch` holds the last try alone, so that answers which were thrown away do not pile up. */
static enum status try_until_answered(struct http_handle *handle, struct arena *scratch, const struct http_call *call,
                                      struct http_attempt *out, struct error *error)
{
    int64_t backoff_ms = FIRST_PAUSE_MS;
    int64_t refused_pauses_ms = 0;

    for (unsigned retries_left = call->retries;; retries_left--) {
        enum status status = http_transfer(handle, scratch, call, out, error);
        bool may_pass = status == ERR_UNREACHABLE || (status == OK && is_passing_failure(out->result.status_code));

        if (!may_pass || retries_left == 0)
            return status;

        int64_t pause_ms = choose_pause_ms(backoff_ms, out->result.retry_after_s);
        refused_pauses_ms += out->refused ? pause_ms : 0;
        if (refused_pauses_ms > REFUSED_PAUSES_MS_MAX)
            return status;
        arena_reset(scratch);
        TRY(stop_or_sleep(pause_ms, error));
        backoff_ms = 2 * backoff_ms < PAUSE_MS_MAX ? 2 * backoff_ms : PAUSE_MS_MAX;
    }
}

/* Not left to libcurl, which would let a redirect use any connection that it has kept. */
static enum status follow_redirects(struct http_handle *handle, struct arena *arena, struct arena *scratch,
                                    const struct http_call *call, struct http_attempt *out, struct error *error)
{
    struct http_call next = {
        .service = "the server that a redirect named",
        .download_fd = call->download_fd,
        .reply_bytes_max = call->reply_bytes_max,
        .timeout_ms = call->timeout_ms,
        .retries = call->retries,
        .bytes_per_s_min = call->bytes_per_s_min,
        .guard = call->redirect_guard,
    };

    for (int count = 0; out->redirect_url != NULL; count++) {
        if (count == HTTP_REDIRECTS_MAX)
            return FAIL(error, ERR_REMOTE, "TOO_MANY_REDIRECTS", "%s led to more than %d redirects",
                        http_call_describe(arena, call), HTTP_REDIRECTS_MAX);
        next.url = text_format(arena, "%s", out->redirect_url);
        arena_reset(scratch);
        TRY(try_until_answered(handle, scratch, &next, out, error));
    }
    return OK;
}

enum status http_fetch(struct http_client *client, struct arena *arena, const struct http_call *call,
                       struct http_result *out, struct error *error)
{
    struct arena scratch = {0};
    struct http_attempt last;
    struct http_handle *handle = take_handle(client);
    enum status status = try_until_answered(handle, &scratch, call, &last, error);

    if (status == OK && call->redirect_guard != NULL)
        status = follow_redirects(handle, arena, &scratch, call, &last, error);
    give_back_handle(client, handle);
    if (status == OK) {
        *out = last.result;
        out->body = bytes_copy(arena, last.result.body);
        out->headers = text_format(arena, "%s", last.result.headers);
    }
    arena_reset(&scratch);
    return status;
}

/* The body is not quoted, since a server's error page often repeats the URL. */
static enum status explain_refusal(struct arena *arena, const struct http_call *call, struct http_result result,
                                   struct error *error)
{
    if (http_problem_read(arena, result.status_code, result.body, error))
        return error->status;
    if (is_passing_failure(result.status_code))
        return FAIL_HINT(error, ERR_UNREACHABLE, "UNREACHABLE", "try again later",
                         "%s is not available: it answered with HTTP status %u", http_call_describe(arena, call),
                         result.status_code);
    return FAIL_HINT(error, ERR_REMOTE, "BAD_REPLY", "check that its URL is right", "%s answered with HTTP status %u",
                     http_call_describe(arena, call), result.status_code);
}

enum status http_fetch_json(struct http_client *client, struct arena *arena, const struct http_call *call, json_t **out,
                            struct error *error)
{
    struct http_result result;

    TRY(http_fetch(client, arena, call, &result, error));
    return http_read_json(arena, call, result, out, error);
}

enum status http_read_json(struct arena *arena, const struct http_call *call, struct http_result result, json_t **out,
                           struct error *error)
{
    if (!http_is_success(result.status_code))
        return explain_refusal(arena, call, result, error);
    if (result.body.length == 0)
        *out = json_null();
    else if (json_parse(arena, result.body, out, error) != OK)
        return FAIL_HINT(error, ERR_REMOTE, "BAD_REPLY", "check that its URL is right",
                         "%s did not answer with JSON: %s", http_call_describe(arena, call), error->detail);
    return OK;
}
