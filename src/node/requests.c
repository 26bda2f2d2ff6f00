#include "node/requests.h"

#include <string.h>
#include <sys/stat.h>

#include "base/clock.h"
#include "base/text.h"
#include "blob/local.h"
#include "chain/typed.h"
#include "codec/json.h"
#include "codec/times.h"
#include "market/board.h"
#include "market/records.h"
#include "node/publisher.h"

enum status request_query(struct http_request *request, const char *const *keys, struct field *out, struct error *error)
{
    *out = field_root(request->arena, NULL, "");
    TRY(http_request_query_json(request, &out->value, error));
    return field_object(*out, keys, error);
}

enum status request_body(struct http_request *request, const char *const *keys, struct field *out, struct error *error)
{
    *out = field_root(request->arena, NULL, "");
    TRY(http_request_json(request, &out->value, error));
    TRY_IN(field_object(*out, NULL, error), error, "the request's body");
    return field_object(*out, keys, error);
}

enum status request_id(const struct http_request *request, int64_t *out, struct error *error)
{
    TRY_IN(text_to_integer(http_request_parameter(request, "id"), 1, INT64_MAX, out, error), error, "id");
    return OK;
}

enum status request_check_token(const struct http_request *request, const char *token, const char *setting,
                                struct error *error)
{
    if (http_request_has_token(request, token))
        return OK;
    return FAIL_HINT(error, ERR_UNAUTHORIZED, "BAD_TOKEN", "send it as `Authorization: Bearer TOKEN`",
                     "this needs the node's %s%s", setting, token == NULL ? ", and its operator has set none" : "");
}

enum status optional_text(struct field field, const char **out, struct error *error)
{
    return field_present(field) ? field_text(field, out, error) : OK;
}

enum status optional_integer(struct field field, int64_t minimum, int64_t maximum, int64_t *out, struct error *error)
{
    return field_present(field) ? field_integer(field, minimum, maximum, out, error) : OK;
}

struct field split_at_commas(struct field field)
{
    if (json_is_string(field.value)) {
        char *rest = text_format(field.arena, "%s", json_string_value(field.value));

        for (field.value = json_make(field.arena, "[]"); rest != NULL;)
            json_push(field.value, json_make(field.arena, "s", strsep(&rest, ",")));
    }
    return field;
}

enum status read_party(struct field field, struct address *out, struct error *error)
{
    TRY(field_address(field, out, error));
    return address_is_zero(*out) ? FAIL_FIELD(field, error, "the zero address is nobody's") : OK;
}

enum status optional_address(struct field field, struct address *out, struct error *error)
{
    return field_present(field) ? read_party(field, out, error) : OK;
}

enum status optional_addresses(struct field field, struct addresses *out, struct error *error)
{
    return field_present(field) ? field_addresses(split_at_commas(field), LISTED_ADDRESSES_MAX, out, error) : OK;
}

enum status optional_amount(struct field field, struct asset asset, struct amount *out, struct error *error)
{
    return field_present(field) ? field_amount(field, asset, out, error) : OK;
}

enum status read_paging(struct field query, struct paging *out, struct error *error)
{
    *out = (struct paging){.before = INT64_MAX, .limit = PAGE_DEFAULT};
    TRY(optional_integer(field_get(query, "before"), 1, INT64_MAX, &out->before, error));
    return optional_integer(field_get(query, "limit"), 1, PAGE_JOBS_MAX, &out->limit, error);
}

static enum status add_to_page(const struct page_source *source, int64_t id, json_t *items, size_t *page_bytes,
                               struct error *error)
{
    struct arena scratch = {0};
    json_t *item = NULL;
    enum status status = source->load(source, &scratch, id, &item, error);

    if (status == OK && item != NULL) {
        *page_bytes += strlen(json_compact(&scratch, item));
        json_push(items, item);
    }
    arena_reset(&scratch);
    return status;
}

enum status fill_page(const struct page_source *source, struct arena *arena, const char *key, struct db_rows ids,
                      int64_t limit, json_t **out, struct error *error)
{
    json_t *items = json_make(arena, "[]");
    size_t page_bytes = 0;
    size_t count = 0;

    for (; count < ids.count && count < (size_t)limit && page_bytes < PAGE_FULL_BYTES; count++)
        TRY(add_to_page(source, ids.at[count][0].integer, items, &page_bytes, error));
    *out = json_make(arena, "{sO sO}", key, items, "next_before",
                     count < ids.count ? json_make(arena, "I", (json_int_t)ids.at[count - 1][0].integer) : json_null());
    return OK;
}

static enum status read_input(const struct node *node, struct field fields, struct spec *out, struct error *error)
{
    struct field hash = field_get(fields, "input_hash");
    struct stat facts;
    int fd;

    if (!field_present(hash) && !field_present(field_get(fields, "input_name")) &&
        !field_present(field_get(fields, "input_uri")))
        return OK;
    TRY(field_hash(hash, &out->input.hash, error));
    if (library_find(&node->library, fields.arena, out->input.hash, &fd, error) != OK || fstat(fd, &facts) != 0)
        return FAIL_FIELD(hash, error, "the node has no such blob: upload it to /blobs first");
    out->input.size_bytes = (uint64_t)facts.st_size;
    out->input_name = "input";
    if (!field_present(field_get(fields, "input_uri"))) {
        TRY(publisher_locate(&node->library, fields.arena, out->input.hash, &out->input.uri, error));
        json_put(fields.value, "input_uri", json_make(fields.arena, "s", out->input.uri));
    }
    TRY(field_text(field_get(fields, "input_uri"), &out->input.uri, error));
    return optional_text(field_get(fields, "input_name"), &out->input_name, error);
}

enum status read_task(const struct node *node, struct field fields, struct spec *out, struct terms *out_terms,
                      struct error *error)
{
    struct asset asset = node->network->token.asset;
    struct field task = field_get(fields, "task");
    struct bytes unused;

    *out = (struct spec){.kind = DEFAULT_KIND, .criteria = ""};
    TRY(field_text(task, &out->task, error));
    if (text_trim(fields.arena, out->task)[0] == '\0')
        return FAIL_FIELD(task, error, "it is empty");
    TRY(optional_text(field_get(fields, "criteria"), &out->criteria, error));
    TRY(optional_text(field_get(fields, "kind"), &out->kind, error));
    TRY_FIELD(spec_check(out, error), field_get(fields, "kind"), error);
    TRY(read_input(node, fields, out, error));
    TRY_FIELD(spec_encode(fields.arena, out, &unused, error), task, error);

    *out_terms = (struct terms){0};
    TRY(field_amount(field_get(fields, "reward"), asset, &out_terms->reward, error));
    TRY(optional_amount(field_get(fields, "fee"), asset, &out_terms->fee, error));
    TRY(optional_amount(field_get(fields, "bond"), asset, &out_terms->bond, error));
    return terms_check_amounts(out_terms, asset, error);
}

enum status read_one_use(const struct node *node, struct field fields, const char *type, json_t *message,
                         struct address signer, struct one_use *out, struct error *error)
{
    struct field deadline = field_get(fields, "deadline");
    struct arena *arena = fields.arena;
    int64_t now_s = clock_now_s();
    struct bytes signature;
    struct eip712 hashed;
    struct hash nonce;

    TRY(field_hash(field_get(fields, "nonce"), &nonce, error));
    TRY(field_hex(field_get(fields, "signature"), &signature, error));
    TRY(field_integer(deadline, 0, INT64_MAX, &out->deadline_s, error));
    if (out->deadline_s < now_s || out->deadline_s > now_s + SIGNATURE_LIFE_S_MAX)
        return FAIL_FIELD(deadline, error, "expected seconds since 1970, within %s from now, which is %s",
                          duration_format(SIGNATURE_LIFE_S_MAX).text, time_format(now_s).text);
    INVARIANT(
        json_object_update(message, json_make(arena, "{ss ss sI}", "node", node->network->node_url, "nonce",
                                              hash_format(nonce).text, "deadline", (json_int_t)out->deadline_s)) == 0);

    json_t *typed = typed_for_escrow(arena, node->network, type, message);
    if (typed_check_signer(arena, typed, signature, signer, error) != OK) {
        error_set_hint(error, "the message should be %s", json_compact(arena, message));
        return ERR_INPUT;
    }
    TRY(eip712_hash(field_root(arena, typed, ""), &hashed, error));
    out->digest = hashed.digest;
    return records_check_signature(node->records, arena, out->digest, out->deadline_s, error);
}

enum status request_idempotency_key(struct http_request *request, const char **out, struct error *error)
{
    enum { REQUEST_ID_BYTES_MAX = 200 };
    const char *key = http_request_header(request, "Idempotency-Key");

    if (key != NULL && (key[0] == '\0' || strlen(key) > REQUEST_ID_BYTES_MAX))
        return FAIL(error, ERR_INPUT, "BAD_FIELD", "Idempotency-Key: expected 1 to %d bytes", REQUEST_ID_BYTES_MAX);
    *out =
        text_format(request->arena, "%s", hash_format(key != NULL ? sha256(bytes_from_text(key)) : hash_random()).text);
    return OK;
}
