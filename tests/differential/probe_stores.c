/* The public blob stores, set up as a node sets them up: from `flags` and the environment. */
#include "probe.h"

#include "base/file.h"
#include "base/text.h"
#include "blob/ans104.h"
#include "cli/settings.h"
#include "cli/stores.h"
#include "codec/json.h"
#include "codec/radix.h"

enum { FLAGS_MAX = 32, TAGS_MAX = 128 };

static void close_client(void *client)
{
    http_client_close(client);
}

static enum status open_stores(struct field request, const struct blob_stores **out, struct error *error)
{
    struct cli cli = {.arena = request.arena, .http = http_client_open()};
    struct field flags = field_get(request, "flags");
    const char *words[FLAGS_MAX];
    size_t count = 0;

    arena_defer(cli.arena, close_client, cli.http);
    TRY(field_array(flags, FLAGS_MAX, &count, error));
    for (size_t i = 0; i < count; i++)
        TRY(field_text(field_at(flags, i), &words[i], error));
    TRY(settings_read_flags(&cli, (int)count, (char *const *)words, error));
    TRY(settings_complete(&cli, NULL, error));
    return cli_open_stores(&cli, out, error);
}

static enum status publish(struct field request, json_t *reply, struct error *error)
{
    const struct blob_stores *stores = NULL;
    const char *path = NULL;
    const char *uri = NULL;
    struct blob blob;
    int fd = -1;

    TRY(open_stores(request, &stores, error));
    TRY(field_text(field_get(request, "file"), &path, error));
    TRY(file_open(request.arena, path, &fd, error));
    TRY(blob_measure(fd, &blob, error));
    TRY(blob_stores_publish(stores, request.arena, fd, blob, &uri, error));
    reply_text(reply, "hash", hash_format(blob.hash).text);
    json_put(reply, "uri", json_make(request.arena, "s?", uri));
    return OK;
}

static enum status fetch(struct field request, json_t *reply, struct error *error)
{
    const struct blob_stores *stores = NULL;
    const char *uri = json_string_value(field_get(request, "uri").value);
    const char *path = NULL;
    int64_t bytes_max = 0;
    struct hash hash;
    int fd = -1;

    (void)reply;
    TRY(open_stores(request, &stores, error));
    TRY(field_hash(field_get(request, "hash"), &hash, error));
    TRY(field_integer(field_get(request, "bytes_max"), 0, BLOB_BYTES_MAX, &bytes_max, error));
    TRY(field_text(field_get(request, "file"), &path, error));
    TRY(file_create(request.arena, path, &fd, error));
    return blob_stores_fetch(stores, request.arena, hash, uri, (uint64_t)bytes_max, fd, error);
}

static enum status encode(struct field request, json_t *reply, struct error *error)
{
    struct bytes data;

    TRY(field_hex(field_get(request, "data"), &data, error));
    reply_text(reply, "base32", base32_encode(request.arena, data));
    reply_text(reply, "base58", base58_encode(request.arena, data));
    return OK;
}

static enum status read_tags(struct field list, struct ans104_content *out, struct error *error)
{
    TRY(field_array(list, TAGS_MAX, &out->tag_count, error));

    struct ans104_tag *tags = ARENA_NEW(list.arena, struct ans104_tag, out->tag_count);
    for (size_t i = 0; i < out->tag_count; i++) {
        TRY(field_text(field_get(field_at(list, i), "name"), &tags[i].name, error));
        TRY(field_text(field_get(field_at(list, i), "value"), &tags[i].value, error));
    }
    out->tags = tags;
    return OK;
}

static enum status sign_item(struct field request, json_t *reply, struct error *error)
{
    struct ans104_content content;
    struct ans104_item item;
    struct bytes scalar;
    struct bytes data;
    struct key *key = NULL;

    TRY(field_hex(field_get(request, "key"), &scalar, error));
    TRY(key_open(scalar, &key, error));
    key_close_with(request.arena, key);
    TRY(read_tags(field_get(request, "tags"), &content, error));
    TRY(field_hex(field_get(request, "data"), &data, error));
    TRY(blob_spool_bytes(request.arena, data, &content.fd, error));
    TRY(ans104_sign(request.arena, key, content, &item, error));
    reply_hex(reply, "header", item.header);
    reply_text(reply, "id", item.id);
    return OK;
}

/* getrusage would count the memory of the test, which this process was forked from. */
static enum status memory_status(struct field request, json_t *reply, struct error *error)
{
    struct bytes status;

    TRY(file_read(request.arena, "/proc/self/status", JSON_BYTES_MAX, &status, error));
    reply_text(reply, "text", text_from_bytes(request.arena, status));
    return OK;
}

const struct operation store_operations[] = {
    {"radix", encode}, {"ans104", sign_item}, {"publish", publish}, {"fetch", fetch}, {"memory_status", memory_status},
    {NULL, NULL},
};
