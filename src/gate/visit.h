/* A running gate, and one request to it. For this folder alone. */
#ifndef TALLYROD_GATE_VISIT_H
#define TALLYROD_GATE_VISIT_H

#include <semaphore.h>

#include "gate/gate.h"
#include "gate/sales.h"
#include "http/server.h"

/* Any thread may use it. */
struct gate {
    const struct gate_settings *settings;
    const struct network *network;
    struct rpc chain;
    struct store store;
    unsigned protocols;                /* those that it offers */
    const struct route_offers *offers; /* for each route */
    bool takes_transfers;
    bool tends_channels; /* even if it offers no sessions, since some may be open */

    struct chain_clock clock;
    _Atomic int64_t head_block; /* this and the next three are as the watch last saw them */
    _Atomic int64_t confirmed_block;
    _Atomic int64_t chain_ahead_s; /* of this machine's clock, or 0 */
    _Atomic int64_t watched_ms;

    struct wallet_leave may_relay;
    struct wallet_leave may_close;
    sem_t senders; /* the wallet sends one transaction at a time, so more would only take up its workers */
    _Atomic int upstream_calls;
};

struct visit {
    struct gate *gate;
    struct http_request *request;
    struct arena *arena;
    const char *path;          /* as it was sent */
    const struct route *route; /* NULL if none fits */
    int64_t deadline_ms;       /* for waiting on other requests */
    bool has_replied;          /* with a stream, so that no failure can be answered */

    /* For a refusal. */
    bool is_session;
    json_t *challenge; /* a session's, if it is our own */
    json_t *facts;     /* more members for its problem document, or NULL */
};

bool gate_offers(const struct gate *gate, enum protocol protocol);
/* The later of this machine's time and the chain's, so that an offer is good by both. */
int64_t gate_now_s(const struct gate *gate);
/* Whether the route's price can be paid in that way. */
bool gate_sells(const struct gate *gate, const struct route *route, enum protocol protocol);

/* Scheme, host and port, as its caller knows them. */
const char *visit_origin(const struct visit *visit);
MUST_USE enum status visit_hash_request(const struct visit *visit, struct hash *out, struct error *error);
/* Runs `attempt` until it gives something other than SALE_BUSY, or the visit's deadline has passed. */
MUST_USE enum status visit_persist(struct visit *visit, enum status (*attempt)(struct visit *, void *, struct error *),
                                   void *context, struct error *error);

/* The Keccak-256 of a purpose, a hash and a text. */
struct hash hash_for(const char *purpose, struct hash subject, const char *text);

#endif
