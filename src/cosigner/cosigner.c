#include "cosigner/cosigner.h"

#include "base/clock.h"
#include "base/log.h"
#include "base/stop.h"
#include "codec/json.h"
#include "cosigner/calls.h"
#include "cosigner/consent.h"
#include "threshold/cosigning.h"
#include "threshold/engine.h"

enum { REDIAL_MS = 500 };

struct cosigner {
    struct wallet *wallet;
    struct link_terms terms;
    int64_t timeout_ms;
};

static enum status find_account(const struct wallet *wallet, struct field request, struct hash asker,
                                struct account **out, struct error *error)
{
    struct address address;

    TRY(field_address(field_get(request, "account"), &address, error));
    for (size_t i = 0; i < wallet->account_count; i++) {
        const struct share *share = wallet->accounts[i].share;

        *out = &wallet->accounts[i];
        if (share != NULL && address_equal(share->address, address) &&
            parties_find(&share->parties, asker) < share->parties.count)
            return OK;
    }
    return FAIL(error, ERR_CONFLICT, "KEY_MISSING", "it has no share of %s", address_format(address).text);
}

static enum status consider(struct wallet *wallet, struct arena *arena, struct bytes text, struct cosigning *out,
                            struct error *error)
{
    struct account *account = NULL;
    json_t *json;

    TRY(json_parse(arena, text, &json, error));

    struct field request = field_root(arena, json, "");
    TRY(field_hash(field_get(request, "draw"), &out->draws[0], error));
    TRY(find_account(wallet, request, duct_peer(out->link), &account, error));
    out->share = account->share;
    return consent_give(wallet, account, request, &out->preimage, error);
}

/* A refusal is no failure of the link. */
static enum status answer(const struct cosigner *cosigner, struct arena *arena, struct duct *link, struct frame request,
                          struct error *error)
{
    struct cosigning cosigning = {.link = link, .draws[1] = hash_random()};
    struct error refusal;

    if (request.kind != COSIGNING_REQUEST)
        return FAIL(error, ERR_REMOTE, "PROTOCOL_BROKEN", "the wallet spoke out of turn");
    if (consider(cosigner->wallet, arena, request.payload, &cosigning, &refusal) != OK) {
        if (refusal.status != ERR_DENIED && refusal.status != ERR_PENDING)
            log_failure(&refusal, "cannot judge a request");
        duct_send(link, (struct frame){COSIGNING_REFUSAL, 0,
                                       bytes_from_text(json_compact(arena, rpc_error_to_json(arena, &refusal)))});
        return OK;
    }
    duct_send(link, (struct frame){COSIGNING_AGREEMENT, 0, BYTES_OF(cosigning.draws[1].bytes)});
    cosigning.deadline_ms = clock_monotonic_ms() + cosigner->timeout_ms;
    return cosigning_run(&cosigning, NULL, error);
}

static enum status attend(const struct cosigner *cosigner, struct duct *link, struct error *error)
{
    for (;;) {
        struct arena scratch = {0};
        struct frame request;
        size_t index;

        TRY(ducts_await(&link, 1, INT64_MAX, &index, &request, error));

        enum status status = answer(cosigner, &scratch, link, request, error);
        arena_reset(&scratch);
        TRY(status);
        TRY(stop_check(error));
    }
}

static void *stay_linked(void *object)
{
    const struct cosigner *cosigner = object;
    struct log_repeats dialling = {0};
    struct error error;

    do {
        struct duct *link = NULL;
        enum status status = link_dial(cosigner->terms, &link, &error);

        log_round(&dialling, status, &error, "calling the wallet");
        if (status != OK)
            continue;
        log_info("linked to the wallet %s", hash_format(duct_peer(link)).text);
        cosigner->wallet->is_linked = true;
        (void)attend(cosigner, link, &error);
        cosigner->wallet->is_linked = false;
        log_failure(&error, "lost the wallet");
        duct_close(link);
    } while (stop_or_sleep(REDIAL_MS, &error) == OK);
    return NULL;
}

enum status cosigner_serve(struct arena *arena, const struct network *network, struct http_client *http,
                           const struct wallet_settings *settings, struct secret *passphrase, struct error *error)
{
    struct cosigner cosigner = {.terms = {settings->link_address, LINK_FOR_SIGNING, NULL},
                                .timeout_ms = settings->rules.signer_timeout_ms};
    const char *engine;
    pthread_t thread;

    TRY(wallet_start(arena, network, http, settings, passphrase, &cosigner.wallet, error));
    if (cosigner.wallet->identity.seed == NULL)
        return FAIL_HINT(error, ERR_INPUT, "NO_SHARES", "make some with `tallyrod threshold keygen`",
                         "%s has no threshold account", settings->folder);
    TRY(engine_find(arena, &engine, error));
    cosigner.wallet->cosigned_tend = calls_tend;
    TRY(hub_circle(cosigner.wallet->hub, cosigner.wallet->identity, settings->link_peer, &cosigner.terms.circle,
                   error));
    if (pthread_create(&thread, NULL, stay_linked, &cosigner) != 0)
        return FAIL(error, ERR_SYSTEM, "SYSTEM_ERROR", "cannot start a thread");

    enum status status = wallet_run(cosigner.wallet, settings, error);
    stop_thread(thread);
    INVARIANT(pthread_join(thread, NULL) == 0);
    return status;
}
