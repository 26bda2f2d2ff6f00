#include "evidence/client.h"

#include <string.h>

#include "base/text.h"
#include "codec/json.h"
#include "crypto/checkpoint.h"
#include "evidence/guest.h"
#include "http/url.h"

enum { READ_TIMEOUT_MS = 15000, RUN_TIMEOUT_MS = (2 * TIME_LIMIT_S_MAX + ADMISSION_S_MAX) * 1000, RETRIES = 3 };

/* Every route is safe to call again. */
struct http_call kernel_call(struct kernel_client kernel, struct arena *arena, const char *method, const char *path,
                             json_t *query)
{
    const char *url = text_format(arena, "%s%s", kernel.url, path);

    return (struct http_call){.service = "the evidence kernel",
                              .method = method,
                              .url = query != NULL ? http_url_with_query(arena, url, query) : url,
                              .bearer = kernel.token,
                              .reply_bytes_max = HTTP_REPLY_BYTES_MAX,
                              .timeout_ms = text_equal(method, "GET") ? READ_TIMEOUT_MS : RUN_TIMEOUT_MS,
                              .retries = RETRIES,
                              .guard = kernel.guard};
}

enum status kernel_request(struct kernel_client kernel, struct arena *arena, const char *method, const char *path,
                           json_t *query, struct field *out, struct error *error)
{
    struct http_call call = kernel_call(kernel, arena, method, path, query);
    json_t *json;

    TRY(http_fetch_json(kernel.http, arena, &call, &json, error));
    *out = field_root(arena, json, "the kernel's reply");
    return OK;
}

enum status kernel_fetch_receipt(struct kernel_client kernel, struct arena *arena, const char *method, const char *path,
                                 struct evidence_receipt *out, struct error *error)
{
    struct field reply;

    TRY(kernel_request(kernel, arena, method, path, NULL, &reply, error));
    return receipt_verify(arena, reply.value, kernel.key, out, error);
}

enum status kernel_learn_key(struct kernel_client *kernel, struct arena *arena, struct error *error)
{
    struct field health;

    if (kernel->key != NULL)
        return OK;
    TRY(kernel_request(*kernel, arena, "GET", "/health", NULL, &health, error));
    return field_text(field_get(health, "key"), &kernel->key, error);
}

enum status kernel_submit(struct kernel_client kernel, struct arena *arena, const struct claim *claim,
                          const int *artifact_fd, struct evidence_receipt *out, struct error *error)
{
    struct http_call call = kernel_call(kernel, arena, "POST", "/capsules", claim_to_query(arena, claim));
    const struct claim *settled = &out->capsule.claim;
    json_t *json;

    call.upload_fd = artifact_fd;
    call.reply_bytes_max = JSON_BYTES_MAX;
    TRY(http_fetch_json(kernel.http, arena, &call, &json, error));
    TRY(receipt_verify(arena, json, kernel.key, out, error));
    if (!out->is_of_capsule || !hash_equal(settled->artifact, claim->artifact) || settled->intent != claim->intent ||
        settled->job_id != claim->job_id ||
        !json_equal(names_to_json(arena, settled->interfaces), names_to_json(arena, claim->interfaces)))
        return FAIL(error, ERR_CONFLICT, "BAD_RECEIPT", "the kernel gave a receipt for another claim");
    return OK;
}

enum status kernel_audit(struct kernel_client kernel, struct arena *arena, struct merkle_head old,
                         struct merkle_head *out_present, struct error *error)
{
    struct merkle_proof proof = {0};
    const char *checkpoint;
    struct field reply;

    TRY(kernel_request(kernel, arena, "GET", "/log/checkpoint", NULL, &reply, error));
    TRY(field_text(field_get(reply, "checkpoint"), &checkpoint, error));
    TRY(checkpoint_verify(arena, kernel.key, checkpoint, out_present, error));
    if (out_present->size >= old.size) {
        json_t *sizes = json_make(arena, "{sI sI}", "from", (json_int_t)old.size, "to", (json_int_t)out_present->size);

        TRY(kernel_request(kernel, arena, "GET", "/log/consistency", sizes, &reply, error));
        TRY(field_proof(field_get(reply, "consistency"), &proof, error));
    }
    if (!merkle_extends(*out_present, old, &proof))
        return FAIL(error, ERR_CONFLICT, "LOG_REWRITTEN",
                    "the kernel's log no longer begins with the one in the receipt");
    return OK;
}

enum status kernel_path(struct arena *arena, const char *collection, const char *id, const char *action,
                        const char **out, struct error *error)
{
    const char *trimmed = text_trim(arena, id);

    if (*trimmed == '\0' || trimmed[strspn(trimmed, "0123456789abcdefABCDEFx")] != '\0')
        return FAIL(error, ERR_INPUT, "BAD_ID", "\"%.80s\" is not an id, which is in hexadecimal", trimmed);
    *out = text_format(arena, "/%s/%s%s", collection, trimmed, action);
    return OK;
}
