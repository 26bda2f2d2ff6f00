/* The kernel over HTTP. A file travels as the body, and what goes with it as the query. */
#include "base/file.h"
#include "base/text.h"
#include "codec/json.h"
#include "codec/table.h"
#include "evidence/guest.h"
#include "evm/field.h"
#include "kernel/kernel_parts.h"
#include "kernel/log.h"

enum { PAGE_ITEMS_MAX = 100 };

static enum status require_owner(const struct kernel *kernel, const struct http_request *request, struct error *error)
{
    if (http_request_has_token(request, kernel->owner_token))
        return OK;
    return FAIL_HINT(error, ERR_UNAUTHORIZED, "BAD_TOKEN",
                     "give the kernel's folder as --evidence-dir, or its " KERNEL_OWNER_TOKEN_FILE " as evidence_token",
                     "this needs the token of the kernel's owner");
}

static enum status require_agent(const struct kernel *kernel, const struct http_request *request, struct error *error)
{
    if (http_request_has_token(request, kernel->agent_token) || http_request_has_token(request, kernel->owner_token))
        return OK;
    return FAIL_HINT(error, ERR_UNAUTHORIZED, "BAD_TOKEN",
                     "give the kernel's " KERNEL_AGENT_TOKEN_FILE " as evidence_token",
                     "the request's token is missing or wrong");
}

static enum status read_query(const struct http_request *request, const char *const *keys, struct field *out,
                              struct error *error)
{
    json_t *json;

    TRY(http_request_query_json(request, &json, error));
    *out = field_root(request->arena, json, "");
    return field_object(*out, keys, error);
}

static enum status read_capsule_id(const struct http_request *request, struct hash *out, struct error *error)
{
    TRY_IN(hash_parse(http_request_parameter(request, "id"), out, error), error, "the capsule's id");
    return OK;
}

/* A reply that is read from the tables. */
struct view {
    const struct kernel *kernel;
    struct field query;
    struct hash capsule;
    int64_t entry;
    json_t *json;
};

static enum status reply_view(struct http_request *request, enum status (*read)(struct book, void *, struct error *),
                              struct view view, struct error *error)
{
    TRY(kernel_transact(view.kernel, request->arena, DB_READ, read, &view, error));
    return http_reply_json_text(request, 200, json_canonical(request->arena, view.json));
}

/* It is proved against the log as it was just then, so that it is the same bytes whenever it is asked for. */
static enum status view_receipt(struct book book, void *context, struct error *error)
{
    struct view *view = context;

    return log_receipt(book, view->kernel->signer, view->entry, view->entry + 1, &view->json, error);
}

static enum status reply_receipt(const struct kernel *kernel, struct http_request *request, int64_t entry,
                                 struct error *error)
{
    return reply_view(request, view_receipt, (struct view){.kernel = kernel, .entry = entry}, error);
}

static enum status get_health(void *service, struct http_request *request, struct error *error)
{
    const struct kernel *kernel = service;

    (void)error;
    return http_reply_json(request, 200,
                           json_make(request->arena, "{ss ss sb sb}", "status", "ok", "key",
                                     log_signer_key(kernel->signer), "wasm", guest_has_sandbox(request->arena), "jobs",
                                     kernel->settings->market != NULL));
}

static enum status post_holdout(void *service, struct http_request *request, struct error *error)
{
    struct arena bench = {0};
    struct holdout holdout;
    struct bytes file;
    struct field wish;

    TRY(require_owner(service, request, error));
    TRY(read_query(request,
                   KEYS("objective", "baseline", "alpha", "bits", "attempts", "buckets", "canary_rows", "admissibility",
                        "fuel", "time_limit_s"),
                   &wish, error));
    TRY(file_map(request->arena, request->upload_fd, "the holdout", &file, error));
    TRY(kernel_take_bench(service, &bench, error));

    enum status status = holdouts_add(service, request->arena, wish, file, &holdout, error);
    arena_reset(&bench);
    TRY(status);
    return http_reply_json(request, 200, holdouts_view(service, request->arena, &holdout));
}

/* A page of what is numbered: up to `limit` of those under `before`, the newest first. */
static enum status read_page(struct field query, int64_t *out_before, int64_t *out_limit, struct error *error)
{
    *out_before = INT64_MAX;
    *out_limit = PAGE_ITEMS_MAX;
    if (field_present(field_get(query, "before")))
        TRY(field_integer(field_get(query, "before"), 0, INT64_MAX, out_before, error));
    if (field_present(field_get(query, "limit")))
        TRY(field_integer(field_get(query, "limit"), 1, PAGE_ITEMS_MAX, out_limit, error));
    return OK;
}

static enum status view_holdouts(struct book book, void *context, struct error *error)
{
    struct view *view = context;
    json_t *list = json_make(book.arena, "[]");
    struct db_rows rows;
    int64_t before;
    int64_t limit;

    TRY(read_page(view->query, &before, &limit, error));
    TRY(book_query(book,
                   SQL("SELECT id, number FROM holdouts WHERE number < $1 ORDER BY number DESC LIMIT $2",
                       db_integer(before), db_integer(limit)),
                   &rows, error));
    for (size_t i = 0; i < rows.count; i++) {
        struct holdout holdout;

        TRY(holdout_load(book, rows.at[i][0].text, &holdout, error));
        json_push(list, holdouts_view(view->kernel, book.arena, &holdout));
        json_put(json_array_get(list, i), "number", json_make(book.arena, "I", (json_int_t)rows.at[i][1].integer));
    }
    view->json = json_make(book.arena, "{sO}", "holdouts", list);
    return OK;
}

static enum status reply_page(const struct kernel *kernel, struct http_request *request,
                              enum status (*read)(struct book, void *, struct error *), struct error *error)
{
    struct view view = {.kernel = kernel};

    TRY(require_agent(kernel, request, error));
    TRY(read_query(request, KEYS("before", "limit"), &view.query, error));
    return reply_view(request, read, view, error);
}

static enum status get_holdouts(void *service, struct http_request *request, struct error *error)
{
    return reply_page(service, request, view_holdouts, error);
}

static enum status get_holdout(void *service, struct http_request *request, struct error *error)
{
    struct holdout holdout;

    TRY(holdouts_find(service, request->arena, http_request_parameter(request, "id"), &holdout, error));
    return http_reply_json(request, 200, holdouts_view(service, request->arena, &holdout));
}

static enum status post_pledge(void *service, struct http_request *request, struct error *error)
{
    struct holdout holdout;
    struct address client;
    struct field query;

    TRY(require_owner(service, request, error));
    TRY(read_query(request, KEYS("client"), &query, error));
    TRY(field_address(field_get(query, "client"), &client, error));
    TRY(holdouts_pledge(service, request->arena, http_request_parameter(request, "id"), client, &holdout, error));
    return http_reply_json(request, 200, holdouts_view(service, request->arena, &holdout));
}

/* With no job, it only says whether one could be bound. */
static enum status post_bind(void *service, struct http_request *request, struct error *error)
{
    struct holdout holdout;
    struct field query;
    int64_t job_id;

    TRY(read_query(request, KEYS("job"), &query, error));
    TRY(holdouts_find(service, request->arena, http_request_parameter(request, "id"), &holdout, error));
    if (field_present(field_get(query, "job"))) {
        TRY(field_integer(field_get(query, "job"), 1, INT64_MAX, &job_id, error));
        TRY(jobs_bind(service, request->arena, &holdout, job_id, error));
    } else {
        TRY(jobs_check_free(service, request->arena, &holdout, error));
    }
    return http_reply_json(request, 200, holdouts_view(service, request->arena, &holdout));
}

static enum status post_unfreeze(void *service, struct http_request *request, struct error *error)
{
    struct holdout holdout;

    TRY(require_owner(service, request, error));
    TRY(holdouts_unfreeze(service, request->arena, http_request_parameter(request, "id"), &holdout, error));
    return http_reply_json(request, 200, holdouts_view(service, request->arena, &holdout));
}

static enum status post_reveal(void *service, struct http_request *request, struct error *error)
{
    const struct kernel *kernel = service;
    int fd;

    TRY(require_owner(kernel, request, error));
    TRY(file_create_nameless(request->arena, kernel->settings->folder, &fd, error));
    TRY(holdouts_reveal(kernel, request->arena, http_request_parameter(request, "id"), fd, error));
    return http_reply_file(request, fd, error);
}

static enum status post_capsule(void *service, struct http_request *request, struct error *error)
{
    struct bytes artifact;
    struct field query;
    struct claim claim;
    int64_t entry;

    TRY(read_query(request, NULL, &query, error));
    TRY(claim_from_query(query, &claim, error));
    /* For a job, the chain says who may. */
    if (claim.job_id == 0)
        TRY(require_agent(service, request, error));
    TRY(file_map(request->arena, request->upload_fd, "the artifact", &artifact, error));
    http_request_linger(request, true);

    enum status status = capsules_submit(service, request->arena, &claim, artifact, &entry, error);
    http_request_linger(request, false);
    TRY(status);
    return reply_receipt(service, request, entry, error);
}

static enum status view_capsule(struct book book, void *context, struct error *error)
{
    struct view *view = context;
    struct docket docket;

    TRY(docket_require(book, view->capsule, &docket, error));
    view->entry = docket.entry;
    return view_receipt(book, view, error);
}

static enum status get_capsule(void *service, struct http_request *request, struct error *error)
{
    struct view view = {.kernel = service};

    TRY(read_capsule_id(request, &view.capsule, error));
    return reply_view(request, view_capsule, view, error);
}

static enum status reply_ruling(struct kernel *kernel, struct http_request *request, bool approves, struct error *error)
{
    struct hash id;
    int64_t entry;

    TRY(require_owner(kernel, request, error));
    TRY(read_capsule_id(request, &id, error));
    TRY(capsules_rule(kernel, request->arena, id, approves, &entry, error));
    return reply_receipt(kernel, request, entry, error);
}

static enum status post_approve(void *service, struct http_request *request, struct error *error)
{
    return reply_ruling(service, request, true, error);
}

static enum status post_reject(void *service, struct http_request *request, struct error *error)
{
    return reply_ruling(service, request, false, error);
}

static enum status post_revoke(void *service, struct http_request *request, struct error *error)
{
    struct hash id;
    int64_t entry;

    TRY(require_owner(service, request, error));
    TRY(read_capsule_id(request, &id, error));
    TRY(capsules_revoke(service, request->arena, id, &entry, error));
    return reply_receipt(service, request, entry, error);
}

/* `rows` has their positions. */
static enum status list_entries(struct book book, struct db_rows rows, struct view *view, struct error *error)
{
    json_t *list = json_make(book.arena, "[]");

    for (size_t i = 0; i < rows.count; i++) {
        json_t *entry;

        TRY(log_read(book, rows.at[i][0].integer, &entry, error));
        json_push(list, json_make(book.arena, "{sI sO}", "index", (json_int_t)rows.at[i][0].integer, "entry", entry));
    }
    view->json = json_make(book.arena, "{sO}", "entries", list);
    return OK;
}

static enum status view_pending(struct book book, void *view, struct error *error)
{
    struct db_rows rows;
    int64_t before;
    int64_t limit;

    TRY(read_page(((struct view *)view)->query, &before, &limit, error));
    TRY(book_query(book,
                   SQL("SELECT entry FROM capsules WHERE state = $3 AND entry < $1 ORDER BY entry DESC LIMIT $2",
                       db_integer(before), db_integer(limit), db_integer(CAPSULE_HELD)),
                   &rows, error));
    return list_entries(book, rows, view, error);
}

static enum status get_pending(void *service, struct http_request *request, struct error *error)
{
    return reply_page(service, request, view_pending, error);
}

/* What only a holdout's own entries contain, since a quote within any text is escaped; or NULL with no holdout named.
 */
static enum status read_holdout_mark(struct book book, struct field field, const char **out, struct error *error)
{
    struct holdout holdout;
    const char *name;

    *out = NULL;
    if (!field_present(field))
        return OK;
    TRY(field_text(field, &name, error));
    TRY(holdout_load(book, name, &holdout, error));
    *out = text_format(book.arena, "\"holdout\":\"%s\"", hash_format(holdout.commitment).text);
    return OK;
}

static enum status view_entries(struct book book, void *context, struct error *error)
{
    struct view *view = context;
    struct db_rows rows;
    const char *mark;
    int64_t before;
    int64_t limit;

    TRY(read_page(view->query, &before, &limit, error));
    TRY(read_holdout_mark(book, field_get(view->query, "holdout"), &mark, error));
    TRY(book_query(book,
                   SQL("SELECT position FROM log_entries WHERE position < $1 AND ($3 IS NULL OR instr(entry, $3) > 0)"
                       " ORDER BY position DESC LIMIT $2",
                       db_integer(before), db_integer(limit), db_text(mark)),
                   &rows, error));
    return list_entries(book, rows, view, error);
}

static enum status get_entries(void *service, struct http_request *request, struct error *error)
{
    struct view view = {.kernel = service};

    TRY(require_agent(service, request, error));
    TRY(read_query(request, KEYS("holdout", "before", "limit"), &view.query, error));
    return reply_view(request, view_entries, view, error);
}

/* A size that the log has had: its present one, unless the query names another. */
static enum status read_size(struct book book, struct field field, int64_t *out, struct error *error)
{
    TRY(log_size(book, out, error));
    return field_present(field) ? field_integer(field, 0, *out, out, error) : OK;
}

static enum status view_entry(struct book book, void *context, struct error *error)
{
    struct view *view = context;
    int64_t size;

    TRY(read_size(book, field_get(view->query, "size"), &size, error));
    if (view->entry >= size)
        return FAIL(error, ERR_NOT_FOUND, "NO_ENTRY", "the log has no such entry");
    return log_receipt(book, view->kernel->signer, view->entry, size, &view->json, error);
}

static enum status get_entry(void *service, struct http_request *request, struct error *error)
{
    struct view view = {.kernel = service};

    TRY(require_agent(service, request, error));
    TRY(read_query(request, KEYS("size"), &view.query, error));
    TRY(text_to_integer(http_request_parameter(request, "index"), 0, INT64_MAX, &view.entry, error));
    return reply_view(request, view_entry, view, error);
}

static enum status view_checkpoint(struct book book, void *context, struct error *error)
{
    struct view *view = context;
    const char *checkpoint;
    int64_t size;

    TRY(log_size(book, &size, error));
    TRY(log_checkpoint(book, view->kernel->signer, size, &checkpoint, error));
    view->json = json_make(book.arena, "{ss}", "checkpoint", checkpoint);
    return OK;
}

static enum status get_checkpoint(void *service, struct http_request *request, struct error *error)
{
    return reply_view(request, view_checkpoint, (struct view){.kernel = service}, error);
}

static enum status view_consistency(struct book book, void *context, struct error *error)
{
    struct view *view = context;
    struct merkle_proof proof;
    int64_t old_size;
    int64_t size;

    TRY(read_size(book, field_get(view->query, "to"), &size, error));
    TRY(field_integer(field_get(view->query, "from"), 1, size, &old_size, error));
    TRY(log_consistency(book, old_size, size, &proof, error));
    view->json = json_make(book.arena, "{sI sI sO}", "from", (json_int_t)old_size, "to", (json_int_t)size,
                           "consistency", proof_to_json(book.arena, &proof));
    return OK;
}

static enum status get_consistency(void *service, struct http_request *request, struct error *error)
{
    struct view view = {.kernel = service};

    TRY(read_query(request, KEYS("from", "to"), &view.query, error));
    return reply_view(request, view_consistency, view, error);
}

const struct http_route KERNEL_ROUTES[] = {
    {"GET", "/health", get_health, 0},
    {"POST", "/holdouts", post_holdout, TABLE_BYTES_MAX},
    {"GET", "/holdouts", get_holdouts, 0},
    {"GET", "/holdouts/{id}", get_holdout, 0},
    {"POST", "/holdouts/{id}/pledge", post_pledge, 0},
    {"POST", "/holdouts/{id}/bind", post_bind, 0},
    {"POST", "/holdouts/{id}/unfreeze", post_unfreeze, 0},
    {"POST", "/holdouts/{id}/reveal", post_reveal, 0},
    {"POST", "/capsules", post_capsule, TABLE_BYTES_MAX},
    {"GET", "/capsules/{id}", get_capsule, 0},
    {"POST", "/capsules/{id}/approve", post_approve, 0},
    {"POST", "/capsules/{id}/reject", post_reject, 0},
    {"POST", "/capsules/{id}/revoke", post_revoke, 0},
    {"GET", "/pending", get_pending, 0},
    {"GET", "/log/entries", get_entries, 0},
    {"GET", "/log/entries/{index}", get_entry, 0},
    {"GET", "/log/checkpoint", get_checkpoint, 0},
    {"GET", "/log/consistency", get_consistency, 0},
};
const size_t KERNEL_ROUTE_COUNT = COUNT_OF(KERNEL_ROUTES);
