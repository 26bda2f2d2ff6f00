/* Blobs, and a provider's signed delivery of one. */
#include "base/clock.h"
#include "chain/typed.h"
#include "codec/json.h"
#include "market/records.h"
#include "node/calldata.h"
#include "node/jobs.h"
#include "node/publisher.h"
#include "node/requests.h"

static json_t *stored_to_json(struct arena *arena, const struct stored_blob *stored)
{
    return json_make(arena, "{ss sI ss}", "hash", hash_format(stored->hash).text, "size_bytes",
                     (json_int_t)stored->size_bytes, "uri", stored->uri);
}

enum status post_blob(void *service, struct http_request *request, struct error *error)
{
    struct node *node = service;
    bool is_hosted = http_request_has_token(request, node->settings->limits.exempt_token);
    struct stored_blob stored;
    struct blob blob;

    TRY(blob_measure(request->upload_fd, &blob, error));
    TRY(publisher_add(&node->library, request->arena, request->upload_fd, blob, is_hosted, &stored, error));
    return http_reply_json(request, 201, stored_to_json(request->arena, &stored));
}

enum status get_blob(void *service, struct http_request *request, struct error *error)
{
    struct node *node = service;
    bool is_hosted = http_request_has_token(request, node->settings->limits.exempt_token);
    struct hash hash;
    int fd;

    TRY_IN(hash_parse(http_request_parameter(request, "hash"), &hash, error), error, "hash");
    TRY(library_get(&node->library, request->arena, hash, BLOB_BYTES_MAX, is_hosted ? NULL : request->caller, &fd,
                    error));
    return http_reply_file(request, fd, error);
}

static enum status check_delivery(const struct node *node, struct http_request *request, const struct job *job,
                                  struct blob blob, struct one_use *out, struct error *error)
{
    json_t *message = json_make(request->arena, "{sI ss}", "jobId", (json_int_t)job->id, "deliverableHash",
                                hash_format(blob.hash).text);
    struct field query;

    TRY(request_query(request, KEYS(ONE_USE_KEYS), &query, error));
    TRY(calldata_check_delivery(node, request->arena, job, error));
    return read_one_use(node, query, TYPED_DELIVERY, message, job->state.provider, out, error);
}

/* A bond is at stake, so strangers who have filled the library cannot keep a job's first deliveries out. The signature
 * is used up last, so that after a failure the same request can be sent again. */
enum status post_delivery(void *service, struct http_request *request, struct error *error)
{
    struct node *node = service;
    struct arena *arena = request->arena;
    struct db_transaction *transaction;
    struct stored_blob stored;
    struct one_use signature;
    struct blob blob;
    struct job job;
    bool is_owed;
    int64_t id;

    TRY(request_id(request, &id, error));
    TRY(node_load_live_job(node, arena, id, &job, error));
    TRY(blob_measure(request->upload_fd, &blob, error));
    TRY(check_delivery(node, request, &job, blob, &signature, error));
    TRY(records_note_delivery(node->records, arena, id, job.state.provider, blob.hash, &is_owed, error));
    TRY(publisher_add(&node->library, arena, request->upload_fd, blob, is_owed, &stored, error));
    TRY(db_begin(node->records, DB_WRITE, &transaction, error));
    TRY(db_end(transaction,
               records_use_signature(transaction, signature.digest, signature.deadline_s, clock_now_s(), error),
               error));

    struct recipe recipe = recipe_start(node, arena);
    calldata_add_delivery(&recipe, &job, stored.hash, stored.uri);
    json_put(recipe.reply, "deliverable", stored_to_json(arena, &stored));
    return http_reply_json(request, 201, recipe.reply);
}
