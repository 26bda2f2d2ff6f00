/* Jobs, and their listings. */
#include <inttypes.h>

#include "base/log.h"
#include "codec/json.h"
#include "crypto/keccak.h"
#include "market/appeal.h"
#include "market/index.h"
#include "market/job_json.h"
#include "market/mailbox.h"
#include "market/references.h"
#include "node/jobs.h"
#include "node/publisher.h"
#include "node/requests.h"

static json_t *with_spec(const struct node *node, struct arena *arena, const struct job *job)
{
    json_t *json = job_to_json(arena, node->network->token.asset, job);
    struct error unused;
    struct spec spec;
    bool has_spec = library_read_spec(&node->library, arena, job->terms.spec_hash, &spec, &unused) == OK;

    json_put(json, "spec", has_spec ? spec_to_json(arena, &spec) : json_null());
    return json;
}

enum status get_job(void *service, struct http_request *request, struct error *error)
{
    const struct node *node = service;
    struct job job;
    int64_t id;

    TRY(request_id(request, &id, error));
    TRY(node_load_job(node, request->arena, id, &job, error));

    json_t *json = with_spec(node, request->arena, &job);
    /* Agents poll this, and must be able to read a job while the node's chain is down. So only a job at UMA asks it. */
    if (network_is_uma(node->network, job.terms.arbiter) && node->is_following &&
        appeal_add_to_json(node->chain, request->arena, node->network, &job, json, error) != OK)
        log_failure(error, "cannot read the case of job %" PRId64, id);
    return http_reply_json(request, 200, json);
}

static enum status read_filter(const struct node *node, struct http_request *request, struct job_filter *out,
                               struct error *error)
{
    const char *status = "all";
    struct paging paging;
    struct field query;

    TRY(request_query(request,
                      KEYS("status", "client", "provider", "evaluator", "parties", "kind", "search", "reward_min",
                           "due_by", "before", "limit"),
                      &query, error));
    TRY(read_paging(query, &paging, error));
    *out = (struct job_filter){.before_id = paging.before, .limit = paging.limit};
    TRY(optional_text(field_get(query, "status"), &status, error));
    TRY_FIELD(job_status_parse(status, &out->status, error), field_get(query, "status"), error);
    TRY(optional_address(field_get(query, "client"), &out->client, error));
    TRY(optional_address(field_get(query, "provider"), &out->provider, error));
    TRY(optional_address(field_get(query, "evaluator"), &out->evaluator, error));
    TRY(optional_text(field_get(query, "kind"), &out->kind, error));
    TRY(optional_addresses(field_get(query, "parties"), &out->parties, error));
    TRY(optional_text(field_get(query, "search"), &out->search, error));
    TRY(optional_amount(field_get(query, "reward_min"), node->network->token.asset, &out->reward_min, error));
    return optional_integer(field_get(query, "due_by"), 1, INT64_MAX, &out->due_by_s, error);
}

static enum status load_whole(const struct page_source *source, struct arena *arena, int64_t id, json_t **out,
                              struct error *error)
{
    struct job job;

    TRY(index_load_job(source->transaction, arena, source->node->network->token.asset, id, &job, error));
    TRY(mailbox_read_declines(source->transaction, arena, &job, error));
    *out = with_spec(source->node, arena, &job);
    return OK;
}

/* Only what follows from the chain and the specification, so that every node gives the same. */
static enum status load_listing(const struct page_source *source, struct arena *arena, int64_t id, json_t **out,
                                struct error *error)
{
    struct job job;

    TRY(index_load_job(source->transaction, arena, source->node->network->token.asset, id, &job, error));
    job.history = NULL;
    *out = with_spec(source->node, arena, &job);
    if (json_is_null(json_object_get(*out, "spec")))
        *out = NULL;
    return OK;
}

static enum status reply_page(const struct node *node, struct http_request *request, bool is_board, struct error *error)
{
    struct page_source source = {.node = node, .load = is_board ? load_listing : load_whole};
    struct job_filter filter;
    json_t *page = NULL;
    struct db_rows ids;

    TRY(read_filter(node, request, &filter, error));
    int64_t limit = filter.limit++;
    filter.is_listed = is_board;

    TRY(db_begin(node->index, DB_READ, &source.transaction, error));
    enum status status = index_find_jobs(source.transaction, request->arena, filter, &ids, error);
    if (status == OK)
        status = fill_page(&source, request->arena, is_board ? "listings" : "jobs", ids, limit, &page, error);
    TRY(db_end(source.transaction, status, error));
    return http_reply_json(request, 200, page);
}

enum status get_jobs(void *service, struct http_request *request, struct error *error)
{
    return reply_page(service, request, false, error);
}

enum status get_board(void *service, struct http_request *request, struct error *error)
{
    return reply_page(service, request, true, error);
}

/* An object is written as Tallyrod writes it. Text is taken byte for byte, for one that was hashed another way. */
static enum status read_listing(struct field field, struct spec *out, struct bytes *out_bytes, struct error *error)
{
    TRY(field_expect(field, json_is_object(field.value) || json_is_string(field.value), "an object or text", error));
    if (json_is_object(field.value)) {
        TRY(spec_from_json(field, out, error));
        TRY_FIELD(spec_encode(field.arena, out, out_bytes, error), field, error);
        return OK;
    }
    *out_bytes = bytes_from_text(json_string_value(field.value));
    if (out_bytes->length > SPEC_BYTES_MAX)
        return FAIL_FIELD(field, error, "it is over the limit of %d bytes", SPEC_BYTES_MAX);
    TRY_FIELD(spec_decode(field.arena, *out_bytes, out, error), field, error);
    return OK;
}

/* It needs no signature, since only the one true listing has the hash. */
enum status post_listing(void *service, struct http_request *request, struct error *error)
{
    struct node *node = service;
    struct arena *arena = request->arena;
    struct unread_spec listed = {0};
    struct stored_blob stored;
    struct bytes bytes;
    struct field body;
    struct spec spec;
    struct job job;
    int fd;

    TRY(request_body(request, KEYS("job_id", "spec"), &body, error));
    TRY(field_integer(field_get(body, "job_id"), 1, INT64_MAX, &listed.job_id, error));
    TRY(read_listing(field_get(body, "spec"), &spec, &bytes, error));
    TRY_FIELD(node_load_live_job(node, arena, listed.job_id, &job, error), field_get(body, "job_id"), error);

    listed.hash = keccak256(bytes);
    listed.spec = &spec;
    if (!hash_equal(listed.hash, job.terms.spec_hash))
        return FAIL_HINT(error, ERR_INPUT, "SPEC_MISMATCH", "send the `spec` that /marketplace/post-calldata gave",
                         "spec: it hashes to %s, but job %" PRId64 " has %s on the chain",
                         hash_format(listed.hash).text, job.id, hash_format(job.terms.spec_hash).text);
    TRY(blob_spool_bytes(arena, bytes, &fd, error));
    TRY(publisher_add(&node->library, arena, fd, (struct blob){listed.hash, bytes.length}, true, &stored, error));
    TRY(references_save_specs(node->index, &listed, 1, error));
    return http_reply_json(request, 201, with_spec(node, arena, &job));
}
