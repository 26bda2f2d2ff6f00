/* The `tallyrod evidence` commands that trust no kernel: verify, audit, replay, admit and mark. */
#include <inttypes.h>
#include <stdio.h>

#include "base/file.h"
#include "base/text.h"
#include "blob/blob.h"
#include "cli/command.h"
#include "cli/evidence_view.h"
#include "cli/kernel_settings.h"
#include "codec/json.h"
#include "codec/table.h"
#include "crypto/keccak.h"
#include "evidence/guest.h"
#include "evidence/mark.h"
#include "evidence/opening.h"

static enum status read_receipt(const struct cli *cli, const char *key, struct evidence_receipt *out,
                                struct error *error)
{
    json_t *json;

    TRY(json_read_file(cli->arena, cli->arguments[0], &json, error));
    return receipt_verify(cli->arena, json, key, out, error);
}

static enum status read_whole(struct arena *arena, const char *path, struct bytes *out, struct error *error)
{
    int fd;

    TRY(blob_spool_file(arena, path, &fd, error));
    return file_map(arena, fd, path, out, error);
}

static void show_verified(struct field result)
{
    (void)printf("The receipt is genuine. It says: %s.\n", describe_entry(field_get(result, "entry")));
}

enum status run_evidence_verify(struct cli *cli, struct error *error)
{
    struct evidence_receipt receipt;
    struct bytes artifact;
    const char *text;

    TRY(cli_kernel_key(cli, &text, error));
    TRY(read_receipt(cli, text, &receipt, error));
    TRY(cli_optional_text(cli, OPTION_ARTIFACT, &text, error));
    if (text != NULL) {
        TRY(read_whole(cli->arena, text, &artifact, error));
        if (!receipt.is_of_capsule || !hash_equal(keccak256(artifact), receipt.capsule.claim.artifact))
            return FAIL(error, ERR_CONFLICT, "WRONG_ARTIFACT", "the receipt is genuine, but is not for %s", text);
    }
    cli_print(cli,
              json_make(cli->arena, "{sb sb sO}", "valid", true, "certified", receipt.is_certified, "entry",
                        receipt.entry.value),
              show_verified);
    return OK;
}

static void show_audit(struct field result)
{
    (void)printf("The log has %s entries, and the first %s are as they were.\n", shown(result, "size"),
                 shown(result, "receipt_size"));
}

enum status run_evidence_audit(struct cli *cli, struct error *error)
{
    struct evidence_receipt receipt;
    struct kernel_client kernel;
    struct merkle_head present;

    TRY(connect_kernel(cli, AS_KERNEL_AGENT, &kernel, error));
    TRY(read_receipt(cli, kernel.key, &receipt, error));
    TRY(kernel_audit(kernel, cli->arena, receipt.head, &present, error));
    cli_print(cli,
              json_make(cli->arena, "{sb sI sI}", "consistent", true, "receipt_size", (json_int_t)receipt.head.size,
                        "size", (json_int_t)present.size),
              show_audit);
    return OK;
}

static void show_replay(struct field result)
{
    if (field_present(field_get(result, "unfit")))
        (void)printf("The artifact cannot be scored: %s.\n", shown(result, "unfit"));
    else
        (void)printf("%s of %s rows are right, and the mark is %s: %s.\n", shown(result, "correct"),
                     shown(result, "rows"), shown(result, "min_pass"), shown(field_get(result, "reply"), "symbol"));
    if (json_is_true(field_get(result, "cut_short").value))
        (void)puts("The module did not finish within its limits here, so every row counts as wrong.");
    if (json_is_true(field_get(result, "agrees").value))
        (void)puts("That is what the receipt says.");
}

enum status run_evidence_replay(struct cli *cli, struct error *error)
{
    struct arena *arena = cli->arena;
    struct evidence_receipt receipt;
    struct opening opening;
    struct replay replay;
    struct bytes artifact;
    struct bytes file;
    const char *key;

    TRY(cli_kernel_key(cli, &key, error));
    TRY(read_receipt(cli, key, &receipt, error));
    TRY(read_whole(arena, cli->arguments[1], &artifact, error));
    TRY(read_whole(arena, cli->arguments[2], &file, error));
    TRY_IN(opening_read(arena, file, &opening, error), error, "%s", cli->arguments[2]);
    TRY(opening_replay(arena, &opening, &receipt, artifact, &replay, error));
    cli_print(cli,
              json_make(arena, "{sb sI sI sI sO? ss? sb}", "agrees", replay.agrees, "correct",
                        (json_int_t)replay.score.correct, "rows", (json_int_t)opening.terms.rows, "min_pass",
                        (json_int_t)opening.terms.min_pass, "reply", replay.reply, "unfit", replay.unfitness,
                        "cut_short", replay.is_cut_short),
              show_replay);
    if (!replay.agrees)
        return FAIL(error, ERR_CONFLICT, "VERDICT_DIFFERS", "the receipt says otherwise: %s",
                    describe_entry(receipt.entry));
    return OK;
}

static void show_admitted(struct field result)
{
    (void)printf("The module is admissible in the %s profile.\n", shown(result, "admissibility"));
}

enum status run_evidence_admit(struct cli *cli, struct error *error)
{
    struct gate_profile profile = {cli_has(cli, OPTION_STRICT), !cli_has(cli, OPTION_TOOL)};
    struct bytes module;

    TRY(read_whole(cli->arena, cli->arguments[0], &module, error));
    TRY(guest_admit(cli->arena, module, profile, error));
    cli_print(cli,
              json_make(cli->arena, "{sb ss ss}", "admissible", true, "admissibility",
                        ADMISSIBILITY_NAMES[profile.is_strict], "artifact", hash_format(keccak256(module)).text),
              show_admitted);
    return OK;
}

static void show_mark(struct field result)
{
    if (field_present(field_get(result, "min_pass")))
        (void)printf("A pass needs %s right answers.\n", shown(result, "min_pass"));
    else
        (void)puts("No score can pass.");
}

enum status run_evidence_mark(struct cli *cli, struct error *error)
{
    struct mark_rule rule = {.attempts = 1};
    struct field field;
    bool has_bits;

    TRY(cli_integer(cli, OPTION_ROWS, 1, HOLDOUT_ROWS_MAX, &rule.rows, error));
    TRY(cli_value(cli, OPTION_BASELINE, &field, error));
    TRY(field_baseline(field, &rule.baseline, error));
    TRY(cli_value(cli, OPTION_ALPHA, &field, error));
    TRY(field_alpha(field, &rule.alpha, error));
    TRY(cli_either(cli, OPTION_BITS, OPTION_ATTEMPTS, &has_bits, error));
    TRY(has_bits ? cli_integer(cli, OPTION_BITS, 0, BUDGET_BITS_MAX, &rule.bits, error)
                 : cli_integer(cli, OPTION_ATTEMPTS, 1, ATTEMPTS_MAX, &rule.attempts, error));

    int64_t mark = mark_find(rule);
    cli_print(cli,
              json_make(cli->arena, "{sO}", "min_pass",
                        mark > 0 ? json_make(cli->arena, "I", (json_int_t)mark) : json_null()),
              show_mark);
    return OK;
}
