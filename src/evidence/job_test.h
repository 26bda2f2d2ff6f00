/* The test that a job is paid on: the `evidence` of its specification. */
#ifndef TALLYROD_EVIDENCE_JOB_TEST_H
#define TALLYROD_EVIDENCE_JOB_TEST_H

#include "evidence/client.h"
#include "market/market.h"
#include "market/spec.h"

struct job_test {
    struct hash commitment;
    struct holdout_terms terms;
    const char *kernel_url;
    const char *kernel_key;
};

json_t *job_test_to_json(struct arena *arena, const struct job_test *test);
/* It checks the terms against the commitment, and the pass mark against the terms. A fault is ERR_INPUT. */
MUST_USE enum status job_test_from_json(struct field root, struct job_test *out, struct error *error);
/* From the job's specification. A job that has none is ERR_INPUT. */
MUST_USE enum status job_test_load(const struct market *market, struct arena *arena, const struct job *job,
                                   struct job_test *out, struct error *error);

/* Reserves a holdout for one job of this client's, unless it is reserved so already. */
MUST_USE enum status job_test_pledge(struct kernel_client kernel, struct arena *arena, const char *holdout,
                                     struct address client, struct job_test *out, struct error *error);

struct kernel_client job_test_kernel(const struct job_test *test, struct http_client *http,
                                     const struct http_guard *guard);
/* Has the kernel keep the holdout for this job. ERR_CONFLICT if it cannot, or not with all its attempts. */
MUST_USE enum status job_test_bind(const struct job_test *test, struct kernel_client kernel, struct arena *arena,
                                   int64_t job_id, struct error *error);
/* The same before a bid, if the specification has a test. */
MUST_USE enum status job_test_check_bid(const struct market *market, const struct http_guard *guard,
                                        struct arena *arena, const struct spec *spec, int64_t job_id,
                                        struct error *error);
/* kernel_submit, with the receipt also checked to be of this test. */
MUST_USE enum status job_test_submit(const struct job_test *test, struct kernel_client kernel, struct arena *arena,
                                     struct claim claim, int artifact_fd, struct evidence_receipt *out,
                                     struct error *error);

/* What a provider signs to spend an attempt before it delivers. */
json_t *job_test_attempt(struct arena *arena, const struct network *network, struct hash commitment,
                         const struct claim *claim);

#endif
