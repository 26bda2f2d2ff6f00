#include "market/board.h"

#include <inttypes.h>

#include "base/text.h"
#include "codec/hex.h"
#include "codec/json.h"
#include "market/job_json.h"

enum { REPLY_BYTES_MAX = 16 << 20, RETRIES = 2 };

enum status board_request(struct blob_remote node, struct arena *arena, const char *path, const json_t *body,
                          struct field *out, struct error *error)
{
    struct http_call call = {.service = "the node",
                             .method = body != NULL ? "POST" : "GET",
                             .url = text_format(arena, "%s%s", node.node_url, path),
                             .bearer = node.token,
                             .json = body,
                             .reply_bytes_max = REPLY_BYTES_MAX,
                             .retries = RETRIES};
    json_t *reply;

    TRY(http_fetch_json(node.http, arena, &call, &reply, error));
    *out = field_root(arena, reply, "");
    return OK;
}

enum status board_read_cursor(struct blob_remote node, struct arena *arena, const struct network *network, int64_t *out,
                              struct error *error)
{
    struct field health;
    struct address escrow;
    int64_t chain_id;

    TRY(board_request(node, arena, "/health", NULL, &health, error));
    TRY(board_blame_node(field_address(field_get(health, "escrow"), &escrow, error), error));
    TRY(board_blame_node(field_quantity(field_get(health, "chain_id"), &chain_id, error), error));
    if (chain_id != network->chain_id || !address_equal(escrow, network->escrow))
        return FAIL_HINT(error, ERR_INPUT, "WRONG_NODE", "check node_url in the network file",
                         "the node serves another escrow, %s on chain %" PRId64, address_format(escrow).text, chain_id);
    return board_blame_node(field_integer(field_get(health, "indexed_block"), -1, INT64_MAX, out, error), error);
}

static const char *job_path(struct arena *arena, int64_t id, const char *rest)
{
    return text_format(arena, "/marketplace/jobs/%" PRId64 "%s", id, rest);
}

enum status board_get_job(struct blob_remote node, struct arena *arena, int64_t id, struct job *out,
                          struct error *error)
{
    struct field reply;

    TRY(board_request(node, arena, job_path(arena, id, ""), NULL, &reply, error));
    TRY(board_blame_node(job_from_json(reply, out, error), error));
    out->id = id;
    return OK;
}

static enum status read_page(struct field reply, int64_t before_id, struct job_page *out, struct error *error)
{
    struct field jobs = field_get(reply, "jobs");
    struct field next = field_get(reply, "next_before");

    *out = (struct job_page){.json = reply.value};
    TRY(field_array(jobs, PAGE_JOBS_MAX, &out->count, error));
    out->jobs = ARENA_NEW(reply.arena, struct job, out->count);
    for (size_t i = 0; i < out->count; i++)
        TRY(job_from_json(field_at(jobs, i), &out->jobs[i], error));
    /* It must fall, or a caller that follows the pages would never end. */
    if (field_present(next))
        TRY(field_integer(next, 1, before_id == 0 ? INT64_MAX : before_id - 1, &out->next_before_id, error));
    return OK;
}

static void add_address(struct buffer *path, const char *name, struct address address)
{
    if (!address_is_zero(address))
        buffer_format(path, "&%s=%s", name, address_format(address).text);
}

enum status board_list_jobs(struct blob_remote node, struct arena *arena, struct job_filter filter,
                            struct job_page *out, struct error *error)
{
    struct buffer path = {.arena = arena};
    struct field reply;

    buffer_format(&path, "/marketplace/jobs?status=%s",
                  filter.status == JOB_NONE ? "all" : JOB_STATUS_NAMES[filter.status]);
    if (filter.due_by_s != 0)
        buffer_format(&path, "&due_by=%" PRId64, filter.due_by_s);
    add_address(&path, "client", filter.client);
    add_address(&path, "provider", filter.provider);
    add_address(&path, "evaluator", filter.evaluator);
    if (filter.before_id != 0)
        buffer_format(&path, "&before=%" PRId64, filter.before_id);
    if (filter.limit != 0)
        buffer_format(&path, "&limit=%" PRId64, filter.limit);
    TRY(board_request(node, arena, buffer_text(&path), NULL, &reply, error));
    return board_blame_node(read_page(reply, filter.before_id, out, error), error);
}

enum status board_list_queued_runs(struct blob_remote node, struct arena *arena, int64_t *before_id, struct field *out,
                                   struct error *error)
{
    int64_t last_id = *before_id - 1;
    struct field reply;

    TRY(board_request(node, arena,
                      text_format(arena, "/runs?status=queued&limit=%d&before=%" PRId64, PAGE_JOBS_MAX, *before_id),
                      NULL, &reply, error));
    *out = field_get(reply, "runs");
    *before_id = 0;
    if (!field_present(field_get(reply, "next_before")))
        return OK;
    return board_blame_node(field_integer(field_get(reply, "next_before"), 1, last_id, before_id, error), error);
}

enum status board_claim_run(struct blob_remote node, struct arena *arena, int64_t id, struct hash claimant,
                            struct error *error)
{
    struct field unused;

    return board_request(node, arena, text_format(arena, "/runs/%" PRId64 "/claim", id),
                         json_make(arena, "{ss}", "claimant", hash_format(claimant).text), &unused, error);
}

enum status board_exchange_votes(struct blob_remote node, struct arena *arena, int64_t job_id,
                                 const struct signed_vote *vote, struct quorum *out, struct error *error)
{
    struct field reply;

    TRY(board_request(node, arena, job_path(arena, job_id, "/votes"), vote != NULL ? vote_to_json(arena, vote) : NULL,
                      &reply, error));
    return board_blame_node(quorum_from_json(reply, out, error), error);
}

enum status board_post_decline(struct blob_remote node, struct arena *arena, int64_t job_id, struct address provider,
                               const char *reason, struct bytes signature, struct error *error)
{
    json_t *body = json_make(arena, "{ss ss ss}", "provider", address_format(provider).text, "reason", reason,
                             "signature", hex_encode(arena, signature));
    struct field unused;

    return board_request(node, arena, job_path(arena, job_id, "/declines"), body, &unused, error);
}
