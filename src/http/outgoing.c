#include "http/outgoing.h"

#include <string.h>
#include <strings.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/text.h"
#include "codec/json.h"

enum {
    UNASKED_UPLOAD_BYTES_MAX = 1 << 20, /* for more, it is worth a round trip to hear a refusal first */
    FIXED_HEADER_BYTES_MAX = 256,       /* all but the URL and the values that the caller gives */
};

struct request {
    CURL *easy;
    struct arena *arena;
    struct curl_slist *headers;
    struct http_upload upload;
    uint64_t sent_bytes;
};

static void free_headers(void *request)
{
    curl_slist_free_all(((struct request *)request)->headers);
}

static void add_header(struct request *request, const char *line)
{
    request->headers = curl_slist_append(request->headers, line);
    INVARIANT(request->headers != NULL);
}

/* A line break in the value would start a header of its own. */
static enum status add_given_header(struct request *request, const char *start, const char *value, const char *what,
                                    struct error *error)
{
    if (value == NULL)
        return OK;
    for (const char *character = value; *character != '\0'; character++) {
        if (((unsigned char)*character < ' ' && *character != '\t') || *character == 0x7f)
            return FAIL(error, ERR_INPUT, "BAD_HEADER", "the %s holds a line break or a control character", what);
    }
    add_header(request, text_format(request->arena, "%s%s", start, value));
    return OK;
}

static enum status add_headers(struct request *request, const struct http_call *call, struct error *error)
{
    size_t size_bytes = FIXED_HEADER_BYTES_MAX + strlen(call->url);
    bool has_agent = false;

    TRY(add_given_header(request, "Authorization: Bearer ", call->bearer, "token", error));
    TRY(add_given_header(request, "Authorization: ", call->authorization, "authorization", error));
    TRY(add_given_header(request, "Idempotency-Key: ", call->idempotency_key, "request id", error));
    for (const char *const *line = call->headers; line != NULL && *line != NULL; line++) {
        TRY(add_given_header(request, "", *line, "header", error));
        has_agent |= strncasecmp(*line, "User-Agent:", strlen("User-Agent:")) == 0;
    }
    if (call->is_relayed) {
        add_header(request, "Accept:");
        return OK;
    }
    for (const struct curl_slist *header = request->headers; header != NULL; header = header->next)
        size_bytes += strlen(header->data);
    if (size_bytes >= HTTP_SENT_HEADER_BYTES_MAX)
        return FAIL(error, ERR_TOO_LARGE, "HEADERS_TOO_LARGE", "the headers for %s would be over the limit of %s",
                    http_call_describe(request->arena, call), text_size(HTTP_SENT_HEADER_BYTES_MAX).text);
    if (!has_agent)
        add_header(request, "User-Agent: tallyrod/" TALLYROD_VERSION);
    return OK;
}

static size_t smaller(size_t room_bytes, uint64_t left_bytes)
{
    return left_bytes < room_bytes ? (size_t)left_bytes : room_bytes;
}

static size_t copy_from(struct bytes bytes, uint64_t offset, char *room, size_t room_bytes)
{
    size_t length = smaller(room_bytes, bytes.length - offset);

    if (length > 0)
        memcpy(room, bytes.data + offset, length);
    return length;
}

static size_t read_upload(const struct http_upload *upload, uint64_t offset, char *room, size_t room_bytes)
{
    if (offset < upload->before.length)
        return copy_from(upload->before, offset, room, room_bytes);
    offset -= upload->before.length;
    if (offset >= upload->size_bytes)
        return copy_from(upload->after, offset - upload->size_bytes, room, room_bytes);

    ssize_t length =
        pread(upload->fd, room, smaller(room_bytes, upload->size_bytes - offset), (off_t)(upload->offset + offset));
    return length > 0 ? (size_t)length : CURL_READFUNC_ABORT;
}

static size_t on_upload_room(char *room, size_t item_bytes, size_t count, void *context)
{
    struct request *request = context;
    size_t length = read_upload(&request->upload, request->sent_bytes, room, item_bytes * count);

    request->sent_bytes += length;
    return length;
}

/* libcurl starts again when a connection that it kept turns out to be dead. */
static int on_upload_seek(void *context, curl_off_t offset, int origin)
{
    struct request *request = context;

    if (origin != SEEK_SET)
        return CURL_SEEKFUNC_CANTSEEK;
    request->sent_bytes = (uint64_t)offset;
    return CURL_SEEKFUNC_OK;
}

static void set_upload(struct request *request, struct http_upload upload)
{
    uint64_t size_bytes = upload.before.length + upload.size_bytes + upload.after.length;

    request->upload = upload;
    add_header(request, size_bytes > UNASKED_UPLOAD_BYTES_MAX ? "Expect: 100-continue" : "Expect:");
    SET(request->easy, CURLOPT_UPLOAD, 1L);
    SET(request->easy, CURLOPT_INFILESIZE_LARGE, (curl_off_t)size_bytes);
    SET(request->easy, CURLOPT_READFUNCTION, on_upload_room);
    SET(request->easy, CURLOPT_READDATA, request);
    SET(request->easy, CURLOPT_SEEKFUNCTION, on_upload_seek);
    SET(request->easy, CURLOPT_SEEKDATA, request);
}

static void set_typed_upload(struct request *request, struct http_upload upload)
{
    const char *type = upload.content_type != NULL ? upload.content_type : "application/octet-stream";

    add_header(request, text_format(request->arena, "Content-Type: %s", type));
    set_upload(request, upload);
}

static void set_spooled_body(struct request *request, const struct spool *body)
{
    if (body->fd >= 0)
        set_upload(request, (struct http_upload){.fd = body->fd, .size_bytes = body->size_bytes});
    else
        set_upload(request, (struct http_upload){.before = buffer_bytes(&body->held)});
}

static enum status set_body(struct request *request, const struct http_call *call, struct error *error)
{
    bool has_body = call->json != NULL || call->upload_fd != NULL || call->upload != NULL;
    const char *method = call->method != NULL ? call->method : has_body ? "POST" : "GET";
    struct stat facts;

    SET(request->easy, CURLOPT_CUSTOMREQUEST, method);
    if (text_equal(method, "HEAD")) {
        SET(request->easy, CURLOPT_NOBODY, 1L);
    } else if (call->body != NULL && call->body->size_bytes > 0) {
        set_spooled_body(request, call->body);
    } else if (call->upload != NULL) {
        set_typed_upload(request, *call->upload);
    } else if (call->upload_fd != NULL) {
        if (fstat(*call->upload_fd, &facts) != 0)
            return FAIL_SYSTEM(error, "cannot read the file to be uploaded");
        set_typed_upload(request, (struct http_upload){.fd = *call->upload_fd, .size_bytes = (uint64_t)facts.st_size});
    } else {
        /* A header with no value is one that libcurl must not add. */
        add_header(request, has_body ? "Content-Type: application/json" : "Content-Type:");
        add_header(request, "Expect:");
        if (has_body || !text_equal(method, "GET"))
            SET(request->easy, CURLOPT_POSTFIELDS, has_body ? json_compact(request->arena, call->json) : "");
    }
    return OK;
}

enum status http_set_request(CURL *easy, struct arena *arena, const struct http_call *call, struct error *error)
{
    struct request *request = ARENA_NEW(arena, struct request, 1);

    *request = (struct request){.easy = easy, .arena = arena};
    arena_defer(arena, free_headers, request);
    TRY(add_headers(request, call, error));
    TRY(set_body(request, call, error));
    SET(easy, CURLOPT_HTTPHEADER, request->headers);
    SET(easy, CURLOPT_URL, call->url);
    SET(easy, CURLOPT_PATH_AS_IS, (long)call->is_relayed);
    return OK;
}
