/* Each transfer runs in a multi handle of its own, because curl_easy_perform cannot also wait for a stop signal. */
#include "http/transfer.h"

#include <errno.h>
#include <inttypes.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/file.h"
#include "base/stop.h"
#include "base/text.h"
#include "codec/json.h"
#include "http/outgoing.h"
#include "http/url.h"

enum { DEFAULT_TIMEOUT_MS = 10000, RECEIVED_HEADER_BYTES_MAX = 128 << 10 };

struct http_handle {
    CURL *easy;
    CURLM *multi;
    int stop_fd;
    bool is_late; /* as the thread that opened it is */
};

struct transfer {
    struct arena *arena;
    const struct http_call *call;
    struct http_handle *handle;
    int64_t timeout_ms;
    int64_t started_ms;
    int64_t timed_from_ms;
    uint64_t moved_bytes; /* in both directions, as of timed_from_ms */
    uint64_t received_bytes;
    size_t header_bytes;
    unsigned sendings;
    bool has_head;
    bool found_allowed_address;
    bool found_forbidden_address;
    struct buffer headers;
    struct buffer body;
    enum status status; /* of a callback, which can tell libcurl only that it failed */
    struct error *error;
};

struct http_handle *http_handle_open(void)
{
    struct http_handle *handle = malloc(sizeof *handle);

    INVARIANT(handle != NULL);
    *handle = (struct http_handle){
        .easy = curl_easy_init(), .multi = curl_multi_init(), .stop_fd = stop_open_watch(), .is_late = stop_is_late()};
    INVARIANT(handle->easy != NULL && handle->multi != NULL);
    return handle;
}

void http_handle_close(struct http_handle *handle)
{
    curl_easy_cleanup(handle->easy);
    curl_multi_cleanup(handle->multi);
    if (handle->stop_fd >= 0)
        close(handle->stop_fd);
    free(handle);
}

const char *http_call_describe(struct arena *arena, const struct http_call *call)
{
    return text_format(arena, "%s at %s", call->service != NULL ? call->service : "the server",
                       http_url_origin(arena, call->url));
}

bool http_is_success(unsigned status_code)
{
    return status_code >= 200 && status_code <= 299;
}

static const char *peer_of(const struct transfer *transfer)
{
    return http_call_describe(transfer->arena, transfer->call);
}

static enum status fail_unreachable(const struct transfer *transfer, const char *cause, struct error *error)
{
    return FAIL_HINT(error, ERR_UNREACHABLE, "UNREACHABLE", "check that it is running, and that its URL is right",
                     "cannot reach %s: %s", peer_of(transfer), cause);
}

static unsigned status_code_of(CURL *easy)
{
    long status_code = 0;

    (void)curl_easy_getinfo(easy, CURLINFO_RESPONSE_CODE, &status_code);
    return (unsigned)status_code;
}

static uint64_t reply_bytes_max(const struct http_call *call, unsigned status_code)
{
    uint64_t asked = call->reply_bytes_max != 0 ? call->reply_bytes_max : JSON_BYTES_MAX;

    /* A download's limit is for the file, and may be too small for the words of a refusal. */
    if (call->download_fd != NULL)
        return http_is_success(status_code) ? asked : JSON_BYTES_MAX;
    return asked < HTTP_REPLY_BYTES_MAX ? asked : HTTP_REPLY_BYTES_MAX;
}

static enum status keep_piece(struct transfer *transfer, struct bytes piece, struct error *error)
{
    unsigned status_code = status_code_of(transfer->handle->easy);
    uint64_t bytes_max = reply_bytes_max(transfer->call, status_code);
    curl_off_t declared_bytes = -1;

    transfer->received_bytes += piece.length;
    if (!transfer->has_head)
        return fail_unreachable(transfer, "its reply has no proper head", error);
    if (transfer->call->receiver != NULL)
        return sink_write(transfer->call->receiver->body, piece, error);
    (void)curl_easy_getinfo(transfer->handle->easy, CURLINFO_CONTENT_LENGTH_DOWNLOAD_T, &declared_bytes);
    if (transfer->received_bytes > bytes_max || (declared_bytes > 0 && (uint64_t)declared_bytes > bytes_max))
        return FAIL(error, ERR_TOO_LARGE, "REPLY_TOO_LARGE", "the reply of %s is over the limit of %s",
                    peer_of(transfer), text_size(bytes_max).text);
    if (transfer->call->download_fd != NULL && http_is_success(status_code))
        return file_write_fd(*transfer->call->download_fd, "the download", piece, error);
    buffer_append(&transfer->body, piece);
    return OK;
}

static size_t on_reply_piece(const char *data, size_t item_bytes, size_t count, void *context)
{
    struct transfer *transfer = context;
    struct bytes piece = {(const uint8_t *)data, item_bytes * count};

    transfer->status = keep_piece(transfer, piece, transfer->error);
    return transfer->status == OK ? piece.length : 0;
}

static struct http_result result_of(const struct transfer *transfer)
{
    curl_off_t retry_after_s = 0;

    (void)curl_easy_getinfo(transfer->handle->easy, CURLINFO_RETRY_AFTER, &retry_after_s);
    return (struct http_result){.status_code = status_code_of(transfer->handle->easy),
                                .body = buffer_bytes(&transfer->body),
                                .headers = text_from_bytes(transfer->arena, buffer_bytes(&transfer->headers)),
                                .retry_after_s = retry_after_s};
}

/* A reply can have other heads before its own, such as 100 Continue. */
static enum status end_head(struct transfer *transfer, struct error *error)
{
    const struct http_receiver *receiver = transfer->call->receiver;

    if (status_code_of(transfer->handle->easy) < 200) {
        transfer->headers = (struct buffer){.arena = transfer->arena};
        return OK;
    }
    transfer->has_head = true;
    if (receiver == NULL)
        return OK;

    struct http_result head = result_of(transfer);
    return receiver->begin(receiver->body.context, &head, error);
}

static enum status keep_header(struct transfer *transfer, struct bytes line, struct error *error)
{
    transfer->header_bytes += line.length;
    if (transfer->header_bytes > RECEIVED_HEADER_BYTES_MAX)
        return FAIL(error, ERR_TOO_LARGE, "REPLY_TOO_LARGE", "the headers from %s are over the limit of %s",
                    peer_of(transfer), text_size(RECEIVED_HEADER_BYTES_MAX).text);
    buffer_append(&transfer->headers, line);
    return !transfer->has_head && (line.data[0] == '\r' || line.data[0] == '\n') ? end_head(transfer, error) : OK;
}

static size_t on_reply_header(const char *data, size_t item_bytes, size_t count, void *context)
{
    struct transfer *transfer = context;
    struct bytes line = {(const uint8_t *)data, item_bytes * count};

    transfer->status = keep_header(transfer, line, transfer->error);
    return transfer->status == OK ? line.length : 0;
}

/* The guard sees the very address that is connected to, so a name cannot change its answer after being checked. */
static curl_socket_t open_socket(void *context, curlsocktype purpose, const struct curl_sockaddr *address)
{
    struct transfer *transfer = context;
    const struct http_guard *guard = transfer->call->guard;

    (void)purpose;
    if (guard != NULL && !http_guard_allows_socket(guard, &address->addr)) {
        transfer->found_forbidden_address = true;
        return CURL_SOCKET_BAD;
    }
    transfer->found_allowed_address = true;
    /* libcurl does not make its sockets close on exec. */
    return socket(address->family, address->socktype | SOCK_CLOEXEC, address->protocol);
}

/* libcurl comes here again if a connection that it kept closes with no answer. */
static int on_sending(void *context, const char *peer, const char *own, int peer_port, int own_port)
{
    struct transfer *transfer = context;

    (void)peer, (void)own, (void)peer_port, (void)own_port;
    if (transfer->sendings++ == 0)
        return CURL_PREREQFUNC_OK;
    transfer->status = fail_unreachable(transfer, "it hung up", transfer->error);
    return CURL_PREREQFUNC_ABORT;
}

static enum status prepare(struct transfer *transfer, struct error *error)
{
    const struct http_call *call = transfer->call;
    CURL *easy = transfer->handle->easy;
    struct http_url url;

    if (call->download_fd != NULL &&
        (ftruncate(*call->download_fd, 0) != 0 || lseek(*call->download_fd, 0, SEEK_SET) != 0))
        return FAIL_SYSTEM(error, "cannot empty the file for a download");
    TRY(http_url_split(transfer->arena, call->url, &url, error));
    TRY(http_set_request(easy, transfer->arena, call, error));
    SET(easy, CURLOPT_NOSIGNAL, 1L);
    SET(easy, CURLOPT_OPENSOCKETFUNCTION, open_socket);
    SET(easy, CURLOPT_OPENSOCKETDATA, transfer);
    SET(easy, CURLOPT_HEADERFUNCTION, on_reply_header);
    SET(easy, CURLOPT_HEADERDATA, transfer);
    SET(easy, CURLOPT_WRITEFUNCTION, on_reply_piece);
    SET(easy, CURLOPT_WRITEDATA, transfer);
    SET(easy, CURLOPT_SUPPRESS_CONNECT_HEADERS, 1L);
    if (call->is_sent_once) {
        SET(easy, CURLOPT_PREREQFUNCTION, on_sending);
        SET(easy, CURLOPT_PREREQDATA, transfer);
    }
    /* A proxy, or a connection kept from a call to one of our own services, would take a stranger past the guard. */
    if (call->guard != NULL || http_host_is_loopback(url.host))
        SET(easy, CURLOPT_PROXY, "");
    if (call->guard != NULL) {
        SET(easy, CURLOPT_FRESH_CONNECT, 1L);
        SET(easy, CURLOPT_FORBID_REUSE, 1L);
    }
    return OK;
}

static void note_progress(struct transfer *transfer, int64_t now_ms)
{
    const struct http_call *call = transfer->call;
    curl_off_t sent_bytes = 0;

    if (call->upload_fd == NULL && call->upload == NULL && call->download_fd == NULL &&
        (call->receiver == NULL || !call->receiver->times_stalls))
        return;
    (void)curl_easy_getinfo(transfer->handle->easy, CURLINFO_SIZE_UPLOAD_T, &sent_bytes);

    uint64_t moved_bytes = (uint64_t)sent_bytes + transfer->received_bytes;
    if (moved_bytes != transfer->moved_bytes)
        transfer->timed_from_ms = now_ms;
    transfer->moved_bytes = moved_bytes;
}

static enum status check_time(struct transfer *transfer, int64_t *out_left_ms, struct error *error)
{
    uint64_t rate = transfer->call->bytes_per_s_min;
    int64_t now_ms = clock_monotonic_ms();

    note_progress(transfer, now_ms);
    *out_left_ms = transfer->timeout_ms - (now_ms - transfer->timed_from_ms);
    if (*out_left_ms <= 0)
        return fail_unreachable(
            transfer, text_format(transfer->arena, "no answer within %" PRId64 " ms", transfer->timeout_ms), error);
    if (rate != 0 &&
        now_ms - transfer->started_ms - transfer->timeout_ms > (int64_t)(transfer->moved_bytes * 1000 / rate))
        return fail_unreachable(
            transfer, text_format(transfer->arena, "it is slower than %s a second", text_size(rate).text), error);
    return OK;
}

static int watch_for_stop(struct http_handle *handle)
{
    if (handle->is_late != stop_is_late()) {
        if (handle->stop_fd >= 0)
            close(handle->stop_fd);
        handle->stop_fd = stop_open_watch();
        handle->is_late = stop_is_late();
    }
    return handle->stop_fd;
}

static enum status drive(struct transfer *transfer, CURLcode *out, struct error *error)
{
    CURLM *multi = transfer->handle->multi;
    struct curl_waitfd stop = {.fd = watch_for_stop(transfer->handle), .events = CURL_WAIT_POLLIN};
    CURLMcode failure;
    int count = 0;

    transfer->started_ms = transfer->timed_from_ms = clock_monotonic_ms();
    while ((failure = curl_multi_perform(multi, &count)) == CURLM_OK && count > 0) {
        int64_t left_ms = 0;

        TRY(check_time(transfer, &left_ms, error));
        failure = curl_multi_poll(multi, &stop, 1, left_ms < INT_MAX ? (int)left_ms : INT_MAX, NULL);
        if (failure != CURLM_OK)
            break;
        TRY(stop_check(error));
    }
    if (failure != CURLM_OK)
        return fail_unreachable(transfer, curl_multi_strerror(failure), error);

    const CURLMsg *message = curl_multi_info_read(multi, &count);
    INVARIANT(message != NULL && message->msg == CURLMSG_DONE);
    *out = message->data.result;
    return transfer->status;
}

/* In general words: libcurl's own message for a transfer may quote the URL. */
static enum status explain(const struct transfer *transfer, CURLcode result, struct http_attempt *out,
                           struct error *error)
{
    char text[128];
    long cause = 0;

    if (result == CURLE_ABORTED_BY_CALLBACK)
        return FAIL(error, ERR_SYSTEM, "SYSTEM_ERROR", "cannot read the file to be uploaded to its end");
    if (transfer->found_forbidden_address && !transfer->found_allowed_address)
        return FAIL_HINT(error, ERR_INPUT, "ADDRESS_NOT_ALLOWED", "the owner can allow it with the setting allow_ips",
                         "%s has no public address", peer_of(transfer));
    if (result == CURLE_COULDNT_CONNECT)
        (void)curl_easy_getinfo(transfer->handle->easy, CURLINFO_OS_ERRNO, &cause);
    out->refused = cause == ECONNREFUSED;
    return fail_unreachable(transfer,
                            cause != 0 ? strerror_r((int)cause, text, sizeof text) : curl_easy_strerror(result), error);
}

static enum status perform(struct transfer *transfer, struct http_attempt *out, struct error *error)
{
    struct http_handle *handle = transfer->handle;
    CURLcode result = CURLE_OK;
    const char *redirect_url = NULL;

    TRY(prepare(transfer, error));
    TRY(stop_check(error));
    INVARIANT(curl_multi_add_handle(handle->multi, handle->easy) == CURLM_OK);
    enum status status = drive(transfer, &result, error);
    INVARIANT(curl_multi_remove_handle(handle->multi, handle->easy) == CURLM_OK);
    TRY(status);
    if (result != CURLE_OK)
        return explain(transfer, result, out, error);
    /* libcurl takes a connection that closes within the headers for a reply. */
    if (!transfer->has_head)
        return fail_unreachable(transfer, "its reply has no proper head", error);

    out->result = result_of(transfer);
    (void)curl_easy_getinfo(handle->easy, CURLINFO_REDIRECT_URL, &redirect_url);
    if (redirect_url != NULL)
        out->redirect_url = text_format(transfer->arena, "%s", redirect_url);
    return OK;
}

enum status http_transfer(struct http_handle *handle, struct arena *arena, const struct http_call *call,
                          struct http_attempt *out, struct error *error)
{
    struct transfer transfer = {
        .arena = arena,
        .call = call,
        .handle = handle,
        .timeout_ms = call->timeout_ms > 0 ? call->timeout_ms : DEFAULT_TIMEOUT_MS,
        .headers = {.arena = arena},
        .body = {.arena = arena},
        .error = error,
    };

    *out = (struct http_attempt){0};
    enum status status = perform(&transfer, out, error);
    curl_easy_reset(handle->easy);
    return status;
}
