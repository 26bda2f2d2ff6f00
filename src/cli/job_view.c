#include "cli/job_view.h"

#include <stdio.h>

#include "base/log.h"
#include "base/text.h"
#include "cli/connect.h"
#include "codec/json.h"
#include "market/appeal.h"
#include "market/job_json.h"
#include "market/job_record.h"
#include "market/spec.h"

enum status job_open(const struct cli *cli, bool acting, struct market *out_market, struct job *out,
                     struct error *error)
{
    const char *text = cli->arguments[0];
    int64_t id;

    TRY_IN(text_to_integer(text + (text[0] == '#'), 1, INT64_MAX, &id, error), error, "the job's id");
    TRY(acting ? connect_agent(cli, out_market, error) : connect_reader(cli, out_market, error));
    return acting ? market_find_job(out_market, cli->arena, id, out, error)
                  : market_load_job(out_market, cli->arena, id, out, error);
}

static void show_line(const char *label, const char *text)
{
    if (!text_equal(text, "-") && text[0] != '\0')
        (void)printf("  %-12s %s\n", label, text);
}

static void show_list(struct field job, const char *key, const char *(*describe)(struct field item))
{
    struct field list = field_get(job, key);

    for (size_t i = 0; i < json_array_size(list.value); i++)
        show_line(i == 0 ? key : "", describe(field_at(list, i)));
}

static const char *describe_member(struct field member)
{
    return shown(member, NULL);
}

static const char *describe_vote(struct field vote)
{
    bool has_reasons = field_present(field_get(vote, "reasons"));

    return text_format(vote.arena, "%s %s%s%s", shown(vote, "member"),
                       json_is_true(field_get(vote, "approve").value) ? "approves" : "rejects", has_reasons ? ": " : "",
                       has_reasons ? shown(vote, "reasons") : "");
}

static const char *describe_decline(struct field decline)
{
    return text_format(decline.arena, "%s: %s", shown(decline, "provider"), shown(decline, "reason"));
}

static const char *describe_payout(struct field payout)
{
    return text_format(payout.arena, "%s %s (%s)", shown(payout, "to"), shown(payout, "amount"),
                       shown(payout, "reason"));
}

static const char *describe_appeal(struct field appeal)
{
    return text_format(appeal.arena, "%s staked %s with the arbiter, which goes to the side that wins",
                       shown(appeal, "appellant"), shown(appeal, "bond"));
}

static const char *describe_step(struct field step)
{
    return text_format(step.arena, "%s %s", shown(step, "hash"), shown(step, "step"));
}

static void show_job(struct field job)
{
    struct field spec = field_get(job, "spec");
    struct field input = field_get(spec, "input");
    struct field test = field_get(spec, "evidence");

    (void)printf("Job %s is %s.\n", shown(job, "job_id"), shown(job, "status"));
    show_line("kind", shown(spec, "kind"));
    show_line("task", shown(spec, "task"));
    show_line("criteria", shown(spec, "criteria"));
    if (field_present(input))
        show_line("input", text_format(job.arena, "%s, %s bytes", shown(input, "name"), shown(input, "size_bytes")));
    if (field_present(test))
        show_line("test",
                  text_format(job.arena, "%s of %s rows of the holdout %s", shown(field_get(test, "terms"), "min_pass"),
                              shown(field_get(test, "terms"), "rows"), shown(test, "commitment")));
    show_line("kernel", shown(field_get(test, "kernel"), "key"));
    show_line("reward", text_format(job.arena, "%s %s, with a fee of %s and a bond of %s", shown(job, "reward"),
                                    shown(job, "symbol"), shown(job, "fee"), shown(job, "bond")));
    show_line("client", shown(job, "client"));
    show_line("provider", shown(job, "provider"));
    show_list(field_get(job, "terms"), "committee", describe_member);
    show_line("quorum", shown(field_get(job, "terms"), "quorum"));
    show_list(job, "declines", describe_decline);
    show_line("deliverable", shown(job, "deliverable_hash"));
    show_list(job, "votes", describe_vote);
    show_line("outcome", shown(job, "outcome"));
    show_line("appeal bond", shown(job, "appeal_bond"));
    show_list(job, "appeals", describe_appeal);
    show_line("at UMA", shown(field_get(job, "uma_case"), "stage"));
    show_line("assertion", shown(field_get(job, "uma_case"), "assertion_id"));
    show_line("ruling", shown(job, "ruling"));
    show_line(json_is_true(field_get(job, "fee_held").value) ? "fee held to" : "window ends",
              shown(job, "window_ends_at"));
    show_list(job, "payouts", describe_payout);
    show_list(job, "credits", describe_payout);
    show_list(job, "transactions", describe_step);
}

static void add_reasons(const struct market *market, struct field vote)
{
    const char *reasons = market_read_reasons(market, vote);

    (void)json_object_del(vote.value, "reasons");
    if (reasons != NULL)
        json_put(vote.value, "reasons", json_make(vote.arena, "s", reasons));
}

void job_print(struct cli *cli, const struct market *market, const struct job *job)
{
    struct arena *arena = cli->arena;
    json_t *json = job_to_json(arena, market->network->token.asset, job);
    struct field votes = field_get(field_root(arena, json, ""), "votes");
    struct error error;
    struct spec spec;

    if (spec_download(market->node, arena, job->terms.spec_hash, &spec, &error) == OK) {
        json_put(json, "spec", spec_to_json(arena, &spec));
    } else {
        log_progress("warning: %s (%s)", error.detail, error.code);
        json_put(json, "spec", json_null());
    }
    if (appeal_add_to_json(market->chain, arena, market->network, job, json, &error) != OK)
        log_progress("warning: %s (%s)", error.detail, error.code);
    for (size_t i = 0; i < json_array_size(votes.value) && i < COMMITTEE_MAX; i++)
        add_reasons(market, field_at(votes, i));
    cli_print(cli, json, show_job);
}

void job_print_after(struct cli *cli, const struct market *market, const struct job *job)
{
    struct job later = *job;

    market_update_history(market, cli->arena, &later);
    job_print(cli, market, &later);
}
