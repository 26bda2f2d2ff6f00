#include "dev/demo.h"

#include <inttypes.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/embedded.h"
#include "base/file.h"
#include "base/stop.h"
#include "base/text.h"
#include "chain/token.h"
#include "codec/json.h"
#include "dev/players.h"
#include "dev/timeline.h"
#include "market/bid.h"
#include "market/post.h"
#include "market/steps.h"

enum { WINDOW_S = 300, DISPUTE_WINDOW_S = 3, WAIT_MS = 600000, POLL_MS = 100, PROVIDER_COUNT = 2 };

struct demo {
    struct arena *arena;
    const struct world *world;
    struct children *children;
    struct demo_input input;
    struct market reader;
    FILE *output;
    json_t *jobs;
};

enum status demo_read_input(struct arena *arena, const char *path, struct demo_input *out, struct error *error)
{
    if (path == NULL) {
        out->name = "Escrow.abi";
        return blob_spool_bytes(arena, embedded_file("contracts/Escrow.abi"), &out->fd, error);
    }
    out->name = text_from_bytes(arena, bytes_from_text(path_name(path)));
    return blob_spool_file(arena, path, &out->fd, error);
}

static enum status play(const struct demo *demo, const char *name, struct market *out, struct error *error)
{
    *out = demo->reader;
    return market_join(out, demo->arena, demo->world->wallet_url, world_find_player(demo->world, name)->pact_token,
                       error);
}

static enum status went_wrong(const struct demo *demo, const struct job *job, struct error *error)
{
    error_set(error, ERR_CONFLICT, "DEMO_FAILED", "the demo's job %" PRId64 " did not go as planned, and is %s",
              job->id, JOB_STATUS_NAMES[job->state.status]);
    error_set_hint(error, "the agents' logs are in %s/logs", demo->world->folder);
    return ERR_CONFLICT;
}

static enum status post(const struct demo *demo, int64_t delivery_window_s, const char *title, struct timeline *out,
                        struct error *error)
{
    struct asset asset = demo->world->network.token.asset;
    struct posting posting = {.spec = {.kind = "compress",
                                       .task = "Compress the input with gzip.",
                                       .criteria = "The deliverable expands to exactly the input.",
                                       .input_name = demo->input.name},
                              .input_fd = demo->input.fd,
                              .terms = {.arbiter = demo->world->network.arbiter,
                                        .delivery_window_s = delivery_window_s,
                                        .voting_window_s = WINDOW_S,
                                        .dispute_window_s = DISPUTE_WINDOW_S,
                                        .quorum = 2},
                              .bidding_s = WINDOW_S};
    struct terms *terms = &posting.terms;
    struct market client;
    struct job job;

    for (size_t i = 0; i < PLAYER_COUNT; i++) {
        if (demo->world->players[i].role == ROLE_EVALUATOR)
            terms->committee.members[terms->committee.size++] = demo->world->players[i].address;
    }
    TRY(amount_parse("5", asset, &terms->reward, error));
    TRY(amount_parse("0.30", asset, &terms->fee, error));
    TRY(amount_parse("1", asset, &terms->bond, error));
    TRY(play(demo, "client", &client, error));
    TRY(market_post(&client, demo->arena, &posting, &job, error));
    (void)fprintf(demo->output, "\nJob %" PRId64 ": %s\nReward %s, committee's fee %s, provider's bond %s.\n\n", job.id,
                  text_printable(demo->arena, title), amount_describe(terms->reward, asset).text,
                  amount_describe(terms->fee, asset).text, amount_describe(terms->bond, asset).text);
    *out = timeline_start(demo->arena, demo->world, &demo->reader, demo->output, &job);
    return OK;
}

/* Until the job is over, or is still open and every provider has declined it. */
static enum status follow(const struct demo *demo, struct timeline *timeline, enum job_status expected, struct job *out,
                          struct error *error)
{
    int64_t deadline_ms = clock_monotonic_ms() + WAIT_MS;

    for (;;) {
        TRY(children_check(demo->children, error));
        TRY(timeline_advance(timeline, out, error));
        if (job_due(out).action == ACTION_NONE || clock_monotonic_ms() > deadline_ms ||
            (out->state.status == JOB_FUNDED && json_object_size(timeline->decliners) >= PROVIDER_COUNT))
            return out->state.status == expected ? OK : went_wrong(demo, out, error);
        TRY(stop_or_sleep(POLL_MS, error));
    }
}

static void note_job(const struct demo *demo, const struct timeline *timeline, const struct job *job)
{
    json_push(demo->jobs, json_make(demo->arena, "{sI ss ss sO}", "job_id", (json_int_t)job->id, "status",
                                    JOB_STATUS_NAMES[job->state.status], "provider",
                                    address_format(job->state.provider).text, "transactions", timeline->steps));
}

static enum status paid_job(const struct demo *demo, int *out_archive_fd, struct error *error)
{
    struct arena *arena = demo->arena;
    struct timeline timeline;
    struct job job;

    TRY(post(demo, WINDOW_S, text_format(arena, "compress %s.", demo->input.name), &timeline, error));
    TRY(follow(demo, &timeline, JOB_COMPLETED, &job, error));
    note_job(demo, &timeline, &job);
    TRY(file_create_nameless(arena, path_temporary_folder(), out_archive_fd, error));
    TRY(blob_download(demo->reader.node, arena, job.state.deliverable_hash, *out_archive_fd, error));
    timeline_remark(demo->output, "client",
                    text_format(arena, "fetches the work, whose hash matches: %jd bytes became %jd",
                                (intmax_t)lseek(demo->input.fd, 0, SEEK_END),
                                (intmax_t)lseek(*out_archive_fd, 0, SEEK_END)));
    return OK;
}

static enum status rejected_job(const struct demo *demo, int archive_fd, struct error *error)
{
    struct arena *arena = demo->arena;
    struct timeline timeline;
    struct journal journal;
    struct market provider;
    struct job job;

    TRY(post(demo, EXAMPLE_DELIVERY_WINDOW_S_MIN - 1, "the same, in more of a hurry than the providers will accept.",
             &timeline, error));
    TRY(follow(demo, &timeline, JOB_FUNDED, &job, error));
    timeline_remark(demo->output, "provider-b", "takes it anyway, by hand, and will deliver half an archive");
    if (ftruncate(archive_fd, lseek(archive_fd, 0, SEEK_END) / 2) != 0)
        return FAIL_SYSTEM(error, "cannot cut the archive");
    TRY(play(demo, "provider-b", &provider, error));
    TRY(journal_open(arena, world_path(arena, demo->world, "state"), provider.network, provider.account, &journal,
                     error));
    TRY(market_accept(&provider, journal, arena, &job, (struct bid_manner){.by_hand = true}, error));
    TRY(market_deliver(&provider, arena, &job, archive_fd, error));
    TRY(follow(demo, &timeline, JOB_REJECTED, &job, error));
    note_job(demo, &timeline, &job);
    timeline_remark(demo->output, "", "the committee's fee came out of the bond");
    return OK;
}

static enum status denied_transfer(const struct demo *demo, json_t **out, struct error *error)
{
    struct arena *arena = demo->arena;
    const struct token *token = &demo->world->network.token;
    struct market provider;
    struct amount amount;
    struct hash unused;

    TRY(play(demo, "provider-a", &provider, error));
    TRY(amount_parse("50", token->asset, &amount, error));
    (void)fprintf(demo->output, "\nA provider's Pact lets the token leave only as a bond.\n\n");
    timeline_remark(
        demo->output, "provider-a",
        text_format(arena, "asks the wallet to send %s to a stranger", amount_describe(amount, token->asset).text));

    struct abi_value arguments =
        ABI_TUPLE(arena, abi_address((struct address){.key = {0xba, 0xd0}}), abi_amount(amount));
    enum status status = wallet_client_send(provider.wallet, arena, provider.account,
                                            eth_function(arena, token->address, "transfer(address,uint256)", arguments),
                                            AMOUNT_ZERO, &unused, error);
    if (status == OK)
        return FAIL(error, ERR_CONFLICT, "DEMO_FAILED", "the wallet allowed a transfer that it should have denied");
    if (status != ERR_DENIED)
        return status;
    timeline_remark(demo->output, "wallet", text_format(arena, "denies it: %s (%s)", error->detail, error->code));
    *out = json_make(arena, "{ss ss}", "code", error->code, "detail", error->detail);
    return OK;
}

struct holding {
    struct address address;
    struct amount before;
    struct amount after;
};

static size_t list_holders(const struct world *world, struct holding *out)
{
    size_t count = 0;

    for (size_t i = 0; i < PLAYER_COUNT; i++) {
        enum role role = world->players[i].role;

        if (role == ROLE_CLIENT || role == ROLE_PROVIDER || role == ROLE_EVALUATOR)
            out[count++].address = world->players[i].address;
    }
    out[count++].address = world->network.escrow;
    return count;
}

static json_t *tell_balances(const struct demo *demo, const struct holding *holdings, size_t count)
{
    struct asset asset = demo->world->network.token.asset;
    json_t *json = json_make(demo->arena, "{}");

    (void)fprintf(demo->output, "\nBalances\n\n  %-12s %-42s %14s %14s %14s\n", "who", "address", "before", "after",
                  "change");
    for (size_t i = 0; i < count; i++) {
        const struct holding *holding = &holdings[i];
        struct address_text name = world_name(demo->world, holding->address);
        struct amount change;
        bool gained = amount_subtract(holding->after, holding->before, &change);

        INVARIANT(gained || amount_subtract(holding->before, holding->after, &change));
        (void)fprintf(demo->output, "  %-12s %s %14s %14s %14s\n", name.text, address_format(holding->address).text,
                      amount_describe(holding->before, asset).text, amount_describe(holding->after, asset).text,
                      amount_is_zero(change)
                          ? "none"
                          : text_format(demo->arena, "%c%s", gained ? '+' : '-', amount_describe(change, asset).text));
        json_put(json, name.text,
                 json_make(demo->arena, "{ss ss ss}", "address", address_format(holding->address).text, "before",
                           amount_format(holding->before, asset).text, "after",
                           amount_format(holding->after, asset).text));
    }
    (void)fprintf(demo->output,
                  "\nWhile the chain runs, anyone can check:\n  cast call %s 'balanceOf(address)(uint256)' ADDRESS "
                  "--rpc-url %s\n\n",
                  address_format(demo->world->network.token.address).text, demo->world->network.rpc_url);
    return json;
}

enum status demo_run(struct arena *arena, struct http_client *http, const struct world *world,
                     struct children *children, struct demo_input input, FILE *story, json_t **out_summary,
                     struct error *error)
{
    struct demo demo = {.arena = arena,
                        .world = world,
                        .children = children,
                        .input = input,
                        .output = story,
                        .jobs = json_make(arena, "[]")};
    const struct token *token = &world->network.token;
    struct holding holdings[PLAYER_COUNT + 1];
    size_t count = list_holders(world, holdings);
    json_t *denial;
    int archive_fd;

    TRY(market_open(arena, &world->network, http, &demo.reader, error));
    for (size_t i = 0; i < count; i++)
        TRY(token_read_balance(demo.reader.chain, arena, token, holdings[i].address, &holdings[i].before, error));
    TRY(paid_job(&demo, &archive_fd, error));
    TRY(rejected_job(&demo, archive_fd, error));
    TRY(denied_transfer(&demo, &denial, error));
    for (size_t i = 0; i < count; i++)
        TRY(token_read_balance(demo.reader.chain, arena, token, holdings[i].address, &holdings[i].after, error));

    json_t *balances = tell_balances(&demo, holdings, count);
    *out_summary = json_make(arena, "{sO sO sO}", "jobs", demo.jobs, "denial", denial, "balances", balances);
    return OK;
}
