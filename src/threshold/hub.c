#include "threshold/hub.h"

#include <pthread.h>
#include <stdatomic.h>
#include <string.h>

#include "base/clock.h"
#include "base/log.h"
#include "base/stop.h"
#include "base/text.h"
#include "chain/rpc.h"
#include "codec/hex.h"
#include "codec/json.h"
#include "threshold/cosigning.h"
#include "threshold/engine.h"

/* A co-signer that has just lost its link is back within the first of these. */
enum { ABSENCE_MS = 3000, WAKE_MS = 200 };

struct peer {
    struct hash id;
    struct peer *next;
    struct duct *link;    /* or NULL. Whoever has set `is_busy` uses it, without the lock */
    struct duct *arrival; /* a newer link, which waits for that */
    bool is_busy;
};

struct hub {
    struct arena *arena;
    int64_t timeout_ms;
    struct peer *peers;
    struct lobby *lobby;
    pthread_t keeper;
    atomic_bool is_over;

    pthread_mutex_t lock; /* guards the peers' members, but for the first two */
    pthread_cond_t changed;
};

struct holder {
    struct hub *hub;
    const struct share *share;
};

static struct peer *find_peer(const struct hub *hub, struct hash id)
{
    struct peer *peer = hub->peers;

    while (peer != NULL && !hash_equal(peer->id, id))
        peer = peer->next;
    return peer;
}

static void drop_link(struct peer *peer, const struct error *cause)
{
    log_failure(cause, "lost the co-signer %s", hash_format(peer->id).text);
    duct_close(peer->link);
    peer->link = NULL;
}

static void tend(struct peer *peer)
{
    struct frame frame = {0};
    struct error error;

    if (peer->arrival != NULL) {
        duct_close(peer->link);
        peer->link = peer->arrival;
        peer->arrival = NULL;
        log_info("the co-signer %s has linked", hash_format(peer->id).text);
    }
    if (peer->link == NULL)
        return;
    if (duct_step(peer->link, &frame, &error) != OK) {
        drop_link(peer, &error);
    } else if (frame.kind != 0) {
        error_set(&error, ERR_REMOTE, "PROTOCOL_BROKEN", "it spoke out of turn");
        drop_link(peer, &error);
    }
}

static void *keep(void *object)
{
    struct hub *hub = object;

    while (!hub->is_over) {
        struct duct *link = lobby_admit(hub->lobby);

        pthread_mutex_lock(&hub->lock);
        if (link != NULL) {
            struct peer *peer = find_peer(hub, duct_peer(link));

            INVARIANT(peer != NULL);
            duct_close(peer->arrival);
            peer->arrival = link;
        }
        for (struct peer *peer = hub->peers; peer != NULL; peer = peer->next) {
            if (!peer->is_busy)
                tend(peer);
        }
        pthread_cond_broadcast(&hub->changed);
        pthread_mutex_unlock(&hub->lock);
    }
    return NULL;
}

/* NULL if none is free. */
static struct peer *take_free(const struct holder *holder, bool *out_is_any_linked)
{
    const struct parties *parties = &holder->share->parties;

    *out_is_any_linked = false;
    for (size_t i = 0; i < parties->count; i++) {
        struct peer *peer = find_peer(holder->hub, parties->ids[i]);

        if (!peer->is_busy)
            tend(peer);
        *out_is_any_linked |= peer->link != NULL;
        if (peer->link != NULL && !peer->is_busy) {
            peer->is_busy = true;
            return peer;
        }
    }
    return NULL;
}

static enum status await_peer(const struct holder *holder, int64_t deadline_ms, struct peer **out, struct error *error)
{
    for (int64_t linked_ms = clock_monotonic_ms();;) {
        int64_t now_ms = clock_monotonic_ms();
        struct timespec wake = {(now_ms + WAKE_MS) / 1000, (now_ms + WAKE_MS) % 1000 * 1000000};
        bool is_any_linked;

        *out = take_free(holder, &is_any_linked);
        if (*out != NULL)
            return OK;
        if (is_any_linked)
            linked_ms = now_ms;
        if (!is_any_linked && (now_ms - linked_ms >= ABSENCE_MS || now_ms >= deadline_ms))
            return FAIL_HINT(error, ERR_UNREACHABLE, "SIGNER_UNREACHABLE",
                             "nothing was charged; see that `tallyrod cosigner` runs, and can reach this wallet",
                             "no co-signer of %s is linked", address_format(holder->share->address).text);
        if (now_ms >= deadline_ms)
            return FAIL_HINT(error, ERR_UNREACHABLE, "SIGNER_BUSY", "nothing was charged; try again",
                             "the co-signer has been busy with other requests for too long");
        TRY(stop_check(error));
        (void)pthread_cond_clockwait(&holder->hub->changed, &holder->hub->lock, CLOCK_MONOTONIC, &wake);
    }
}

static json_t *request_of(struct arena *arena, struct address account, const struct signing *signing, struct hash draw)
{
    struct address_text from = address_format(account);
    const char *method = "personal_sign";
    json_t *parameters;

    if (signing->transaction != NULL) {
        method = "eth_signTransaction";
        parameters = json_make(arena, "[O]", signing_transaction_to_json(arena, account, signing->transaction));
    } else if (signing->typed_data != NULL) {
        method = "eth_signTypedData_v4";
        parameters = json_make(arena, "[sO]", from.text, signing->typed_data);
    } else {
        parameters = json_make(arena, "[ss]", hex_encode(arena, signing->text), from.text);
    }
    return json_make(arena, "{ss ss ss sO}", "draw", hash_format(draw).text, "account", from.text, "method", method,
                     "params", parameters);
}

/* A denial keeps its code, since it is a Pact's like any other. The id of a held request means nothing here. */
static void read_refusal(struct arena *arena, struct bytes payload, struct error *error)
{
    struct field unused;
    json_t *refusal;

    if (json_parse(arena, payload, &refusal, error) != OK || !json_is_object(refusal))
        refusal = json_make(arena, "{}");

    enum status status = rpc_read_reply((struct rpc){.service = "it"}, arena, "the request",
                                        json_make(arena, "{sO}", "error", refusal), &unused, error);
    error->subject[0] = '\0';
    error_add_context(error, "at the co-signer");
    if (status == ERR_DENIED || status == ERR_PENDING) {
        if (error->hint[0] != '\0')
            error_set_hint(error, "on the co-signer's host: %s", text_format(arena, "%s", error->hint));
        return;
    }
    error->status = status == ERR_UNREACHABLE || status == ERR_SYSTEM ? ERR_UNREACHABLE : ERR_REMOTE;
    text_copy(error->code, sizeof error->code, "SIGNER_REFUSED");
}

static enum status negotiate(struct cosigning *cosigning, struct arena *arena, const struct signing *signing,
                             struct signature *out, bool *out_is_refused, struct error *error)
{
    json_t *request = request_of(arena, cosigning->share->address, signing, cosigning->draws[0]);
    struct frame frame;
    size_t index;

    duct_send(cosigning->link, (struct frame){COSIGNING_REQUEST, 0, bytes_from_text(json_compact(arena, request))});
    TRY(ducts_await(&cosigning->link, 1, cosigning->deadline_ms, &index, &frame, error));
    *out_is_refused = frame.kind == COSIGNING_REFUSAL;
    if (*out_is_refused) {
        read_refusal(arena, frame.payload, error);
        return error->status;
    }
    if (frame.kind != COSIGNING_AGREEMENT || frame.payload.length != sizeof cosigning->draws[1])
        return FAIL(error, ERR_REMOTE, "PROTOCOL_BROKEN", "it neither agreed nor refused");
    memcpy(&cosigning->draws[1], frame.payload.data, frame.payload.length);
    return cosigning_run(cosigning, out, error);
}

static enum status explain(const struct hub *hub, struct error *error)
{
    if (error->status == ERR_REMOTE)
        return FAIL_MISBEHAVED(error, "the co-signer broke the protocol: %s", error->detail);
    if (error_is(error, "TIMED_OUT"))
        return FAIL_HINT(error, ERR_UNREACHABLE, "SIGNER_UNREACHABLE",
                         "nothing was charged; try again, or raise signer_timeout",
                         "the co-signer did not finish within %d s", (int)(hub->timeout_ms / 1000));
    if (error->status == ERR_UNREACHABLE)
        return FAIL_HINT(error, ERR_UNREACHABLE, "SIGNER_UNREACHABLE", "nothing was charged; try again",
                         "lost the co-signer: %s", error->detail);
    return error->status;
}

static enum status sign(void *self, struct arena *arena, const struct signing *signing, struct signature *out,
                        struct error *error)
{
    const struct holder *holder = self;
    struct hub *hub = holder->hub;
    bool is_refused = false;
    struct peer *peer = NULL;

    pthread_mutex_lock(&hub->lock);
    enum status status = await_peer(holder, clock_monotonic_ms() + hub->timeout_ms, &peer, error);
    pthread_mutex_unlock(&hub->lock);
    TRY(status);

    struct cosigning cosigning = {.link = peer->link,
                                  .share = holder->share,
                                  .preimage = signing->preimage,
                                  .draws = {hash_random()},
                                  .deadline_ms = clock_monotonic_ms() + hub->timeout_ms};
    status = negotiate(&cosigning, arena, signing, out, &is_refused, error);
    pthread_mutex_lock(&hub->lock);
    if (status != OK && !is_refused)
        drop_link(peer, error);
    peer->is_busy = false;
    pthread_cond_broadcast(&hub->changed);
    pthread_mutex_unlock(&hub->lock);
    return status == OK || is_refused ? status : explain(hub, error);
}

static void close_hub(void *object)
{
    struct hub *hub = object;

    pthread_cond_destroy(&hub->changed);
    pthread_mutex_destroy(&hub->lock);
}

struct hub *hub_make(struct arena *arena, int64_t timeout_ms)
{
    struct hub *hub = ARENA_NEW(arena, struct hub, 1);

    hub->arena = arena;
    hub->timeout_ms = timeout_ms;
    INVARIANT(pthread_mutex_init(&hub->lock, NULL) == 0 && pthread_cond_init(&hub->changed, NULL) == 0);
    arena_defer(arena, close_hub, hub);
    return hub;
}

struct signer hub_signer(struct hub *hub, const struct share *share)
{
    struct holder *holder = ARENA_NEW(hub->arena, struct holder, 1);

    *holder = (struct holder){hub, share};
    for (size_t i = 0; i < share->parties.count; i++) {
        if (find_peer(hub, share->parties.ids[i]) != NULL)
            continue;

        struct peer *peer = ARENA_NEW(hub->arena, struct peer, 1);
        *peer = (struct peer){.id = share->parties.ids[i], .next = hub->peers};
        hub->peers = peer;
    }
    return (struct signer){.kind = "threshold", .address = share->address, .sign = sign, .self = holder};
}

enum status hub_circle(struct hub *hub, struct identity own, const struct hash *only, struct tls_circle **out,
                       struct error *error)
{
    struct buffer others = {.arena = hub->arena};

    for (const struct peer *peer = hub->peers; peer != NULL; peer = peer->next) {
        if (!hash_equal(peer->id, own.id) && (only == NULL || hash_equal(peer->id, *only)))
            buffer_append(&others, BYTES_OF(peer->id.bytes));
    }
    if (only != NULL && others.length == 0)
        return FAIL_HINT(error, ERR_INPUT, "BAD_USAGE", "run `tallyrod threshold id` on the other machine",
                         "link_peer: %s is none of the other parties to the keys here", hash_format(*only).text);
    *out = tls_circle_make(hub->arena, own, (const struct hash *)others.data, others.length / sizeof(struct hash));
    return OK;
}

static void dismiss_keeper(void *object)
{
    struct hub *hub = object;

    hub->is_over = true;
    INVARIANT(pthread_join(hub->keeper, NULL) == 0);
    for (struct peer *peer = hub->peers; peer != NULL; peer = peer->next) {
        duct_close(peer->link);
        duct_close(peer->arrival);
    }
}

enum status hub_listen(struct hub *hub, struct tls_circle *circle, const char *address, struct error *error)
{
    const char *engine;

    TRY(engine_find(hub->arena, &engine, error));
    TRY(lobby_open(hub->arena, (struct link_terms){address, LINK_FOR_SIGNING, circle}, &hub->lobby, error));
    if (pthread_create(&hub->keeper, NULL, keep, hub) != 0)
        return FAIL(error, ERR_SYSTEM, "SYSTEM_ERROR", "cannot start a thread");
    arena_defer(hub->arena, dismiss_keeper, hub);
    return OK;
}

int64_t hub_count_links(struct hub *hub)
{
    int64_t count = 0;

    pthread_mutex_lock(&hub->lock);
    for (const struct peer *peer = hub->peers; peer != NULL; peer = peer->next)
        count += peer->link != NULL;
    pthread_mutex_unlock(&hub->lock);
    return count;
}
