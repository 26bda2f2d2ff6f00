/* A reverse proxy that takes payment by x402 and MPP. docs/gate.md is the manual. */
#ifndef TALLYROD_GATE_GATE_H
#define TALLYROD_GATE_GATE_H

#include "blob/remote.h"
#include "db/db.h"
#include "gate/routes.h"
#include "http/server.h"
#include "wallet/client.h"

enum { UPSTREAM_TIMEOUT_S_MAX = 300 }; /* so that a call ends well within a channel's grace period */

struct upstream {
    const char *url;                     /* or NULL, for a command */
    const char *command;                 /* for the shell */
    const char *const *passed_variables; /* to the command; NULL-terminated */
    const char *content_type;            /* of the command's output */
    int64_t timeout_s;
    uint64_t body_bytes_max;
    uint64_t reply_bytes_max; /* of one that is paid for */
};

/* What the manifest says. */
struct listing {
    const char *name;
    const char *description;
    const char *const *capabilities; /* NULL-terminated; with any, it is published to the node's registry */
    int64_t units_max;               /* of a stream */
    bool is_on_chain;
};

struct gate_settings {
    const struct network *network;
    struct rpc chain;
    struct blob_remote node;
    struct wallet_client wallet; /* with no URL, if a facilitator settles and the payee is given */
    struct address account;
    struct address payee;
    const char *facilitator_url; /* or NULL */
    const char *facilitator_token;

    struct http_front front;
    struct db_home home;
    struct upstream upstream;
    struct routes routes;
    struct listing listing;

    unsigned protocols; /* 0 for all that can be offered */
    bool requires_identifier;
    bool trusts_contract_signers; /* of vouchers, though a contract can take a signature back */
    int64_t settle_wait_s;
    int64_t keep_replies_s;
    int64_t collect_every_s;
    int64_t close_idle_s;
};

/* Until the process is asked to stop. */
MUST_USE enum status gate_serve(const struct gate_settings *settings, struct arena *arena, struct error *error);

/* What the gates that keep their state there have earned for the payee. They need not be running. */
MUST_USE enum status gate_report_earnings(struct arena *arena, struct db_home home, const struct network *network,
                                          struct address payee, json_t **out, struct error *error);

#endif
