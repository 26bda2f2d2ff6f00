/* Any JSON is refused or read as a kernel's policy, an adapter's rules, a claim, a job's test and a receipt. */
#include "adapter/rules.h"
#include "codec/json.h"
#include "crypto/checkpoint.h"
#include "evidence/job_test.h"
#include "kernel/policy.h"

static void read_all(struct field root)
{
    const char *key = log_signer_key(log_signer_make(root.arena, "log-", (struct hash){{0}}));
    struct evidence_receipt receipt;
    struct kernel_policy policy;
    struct adapter_rules rules;
    struct job_test test;
    struct claim claim;
    struct error error;

    if (kernel_policy_read(root, &policy, &error) == OK)
        INVARIANT(policy.profile_count > 0);
    if (adapter_rules_read(root, &rules, &error) == OK)
        INVARIANT(adapter_rules_find(&rules, "files__write") <= rules.rules + rules.rule_count);
    if (claim_from_query(root, &claim, &error) == OK)
        INVARIANT(claim_from_query(field_root(root.arena, claim_to_query(root.arena, &claim), ""), &claim, &error) ==
                  OK);
    if (job_test_from_json(root, &test, &error) == OK)
        INVARIANT(test.terms.min_pass <= test.terms.rows);
    /* Nothing has been signed with that key. */
    INVARIANT(receipt_verify(root.arena, root.value, key, &receipt, &error) != OK);
}

int LLVMFuzzerTestOneInput(const uint8_t *input, size_t length)
{
    struct arena arena = {0};
    struct error error;
    json_t *json;

    if (json_parse(&arena, (struct bytes){input, length}, &json, &error) == OK)
        read_all(field_root(&arena, json, ""));
    arena_reset(&arena);
    return 0;
}
