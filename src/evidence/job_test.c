#include "evidence/job_test.h"

#include <inttypes.h>

#include "base/text.h"
#include "chain/typed.h"
#include "codec/json.h"
#include "crypto/checkpoint.h"
#include "evm/field.h"

enum { BIND_TIMEOUT_MS = 20000 };

json_t *job_test_to_json(struct arena *arena, const struct job_test *test)
{
    return json_make(arena, "{ss sO s{ss ss}}", "commitment", hash_format(test->commitment).text, "terms",
                     holdout_terms_to_json(arena, &test->terms), "kernel", "url", test->kernel_url, "key",
                     test->kernel_key);
}

enum status job_test_from_json(struct field root, struct job_test *out, struct error *error)
{
    struct field url = field_get(field_get(root, "kernel"), "url");
    struct field key = field_get(field_get(root, "kernel"), "key");

    TRY(field_hash(field_get(root, "commitment"), &out->commitment, error));
    TRY(holdout_terms_from_json(field_get(root, "terms"), &out->terms, error));
    if (!hash_equal(out->commitment, holdout_commitment(root.arena, &out->terms)))
        return FAIL_FIELD(root, error, "its terms are not those of its commitment");
    TRY(field_text(url, &out->kernel_url, error));
    TRY_FIELD(http_url_parse(root.arena, out->kernel_url, &out->kernel_url, error), url, error);
    TRY(field_text(key, &out->kernel_key, error));
    TRY_FIELD(checkpoint_check_key(root.arena, out->kernel_key, error), key, error);
    return OK;
}

enum status job_test_load(const struct market *market, struct arena *arena, const struct job *job, struct job_test *out,
                          struct error *error)
{
    struct spec spec;

    TRY(spec_download(market->node, arena, job->terms.spec_hash, &spec, error));
    if (spec.evidence == NULL)
        return FAIL(error, ERR_INPUT, "NO_HOLDOUT", "job %" PRId64 " is not judged on a holdout", job->id);
    return job_test_from_json(field_root(arena, spec.evidence, "evidence"), out, error);
}

static bool is_pledged_to(struct field view, struct address client)
{
    struct address pledged;
    struct error absent;

    return field_address(field_get(view, "client"), &pledged, &absent) == OK && address_equal(pledged, client);
}

static enum status check_unused(struct field view, struct error *error)
{
    const char *state;

    TRY(field_text(field_get(view, "state"), &state, error));
    if (!text_equal(state, "open"))
        return FAIL(error, ERR_CONFLICT, "HOLDOUT_CLOSED", "the holdout is %.16s", state);
    if (json_integer_value(field_get(field_get(view, "budget"), "spent").value) != 0)
        return FAIL(error, ERR_CONFLICT, "HOLDOUT_USED", "some of the holdout's budget has been spent already");
    return OK;
}

enum status job_test_pledge(struct kernel_client kernel, struct arena *arena, const char *holdout,
                            struct address client, struct job_test *out, struct error *error)
{
    const char *path;
    struct field view;

    TRY(kernel_path(arena, "holdouts", holdout, "", &path, error));
    TRY(kernel_request(kernel, arena, "GET", path, NULL, &view, error));
    if (!is_pledged_to(view, client))
        TRY(kernel_request(kernel, arena, "POST", text_format(arena, "%s/pledge", path),
                           json_make(arena, "{ss}", "client", address_format(client).text), &view, error));
    TRY(check_unused(view, error));
    TRY(kernel_request(kernel, arena, "POST", text_format(arena, "%s/bind", path), NULL, &view, error));
    return job_test_from_json(view, out, error);
}

struct kernel_client job_test_kernel(const struct job_test *test, struct http_client *http,
                                     const struct http_guard *guard)
{
    return (struct kernel_client){.http = http, .url = test->kernel_url, .key = test->kernel_key, .guard = guard};
}

enum status job_test_bind(const struct job_test *test, struct kernel_client kernel, struct arena *arena, int64_t job_id,
                          struct error *error)
{
    const char *path = text_format(arena, "/holdouts/%s/bind", holdout_id(arena, test->commitment));
    struct http_call call =
        kernel_call(kernel, arena, "POST", path, json_make(arena, "{sI}", "job", (json_int_t)job_id));
    json_t *view;

    call.timeout_ms = BIND_TIMEOUT_MS;
    TRY(http_fetch_json(kernel.http, arena, &call, &view, error));
    return check_unused(field_root(arena, view, "the kernel's reply"), error);
}

enum status job_test_check_bid(const struct market *market, const struct http_guard *guard, struct arena *arena,
                               const struct spec *spec, int64_t job_id, struct error *error)
{
    struct job_test test;

    if (spec->evidence == NULL)
        return OK;
    TRY(job_test_from_json(field_root(arena, spec->evidence, "evidence"), &test, error));
    TRY_IN(job_test_bind(&test, job_test_kernel(&test, market->node.http, guard), arena, job_id, error), error,
           "the job's test");
    return OK;
}

enum status job_test_submit(const struct job_test *test, struct kernel_client kernel, struct arena *arena,
                            struct claim claim, int artifact_fd, struct evidence_receipt *out, struct error *error)
{
    claim.topic = holdout_id(arena, test->commitment);
    TRY(kernel_submit(kernel, arena, &claim, &artifact_fd, out, error));
    if (!hash_equal(out->capsule.holdout, test->commitment))
        return FAIL(error, ERR_CONFLICT, "BAD_RECEIPT", "the kernel gave a receipt for another holdout");
    return OK;
}

json_t *job_test_attempt(struct arena *arena, const struct network *network, struct hash commitment,
                         const struct claim *claim)
{
    json_t *message =
        json_make(arena, "{sI ss ss ss}", "jobId", (json_int_t)claim->job_id, "holdout", hash_format(commitment).text,
                  "artifactHash", hash_format(claim->artifact).text, "intent", CLAIM_INTENT_NAMES[claim->intent]);

    return typed_for_escrow(arena, network, TYPED_ATTEMPT, message);
}
