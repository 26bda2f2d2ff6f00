/* The gate's account of one payment channel, and its rules. No I/O: the time is an argument. */
#ifndef TALLYROD_GATE_TAB_H
#define TALLYROD_GATE_TAB_H

#include "chain/channel.h"

/* A channel is served only if it was read from the chain this lately. */
enum { TAB_CHECK_S = 60 };

/* The numbers are stored. From TAB_CLOSING on, it never goes back. */
enum tab_state {
    TAB_NONE,
    TAB_OPEN,
    TAB_LEAVING, /* the payer has asked the contract to close it */
    TAB_CLOSING, /* we will close it, once the requests that are running have been charged */
    TAB_SEALED,  /* its last voucher is chosen */
    TAB_CLOSED,
};

struct tab {
    struct hash channel;
    struct address payer;
    struct address signer;
    enum tab_state state;
    struct amount deposit;
    struct amount spent;     /* on what has been served */
    struct amount published; /* the highest voucher that anyone could have read from the chain */
    struct amount settled;
    struct voucher highest;
    struct voucher claim; /* the least that covers what was spent, so that a failed call is not paid for */
    struct voucher next;  /* the least above that, which may be the claim once more is spent */
    bool is_revocable;    /* its signer is a contract, which could take a signature back */
    int64_t checked_s;
    int64_t used_s;
    int64_t collected_s;
};

struct tab_habits {
    int64_t collect_every_s;
    int64_t close_idle_s;
};

/* Brings it up to date with the chain, or starts it. Only money that is `confirmed` counts. */
void tab_follow(struct tab *tab, const struct channel_state *latest, const struct channel_state *confirmed,
                int64_t now_s);
/* For a voucher whose signature is good, and which is within the deposit. */
void tab_accept(struct tab *tab, struct voucher voucher);
/* What its vouchers can still pay for, with that much reserved. */
struct amount tab_balance(const struct tab *tab, struct amount reserved);
/* The least voucher that would pay that price. */
struct amount tab_required(const struct tab *tab, struct amount reserved, struct amount price);
/* Whether anyone could have copied a voucher of that size from the chain. */
bool tab_has_published(const struct tab *tab, struct amount total);
/* The balance must cover it. `voucher` came with the request. */
void tab_charge(struct tab *tab, struct amount cost, struct voucher voucher, int64_t now_s);

enum tab_errand { TAB_WAIT, TAB_COLLECT, TAB_CLOSE };

enum tab_errand tab_next_errand(const struct tab *tab, struct tab_habits habits, int64_t now_s);
int64_t tab_due_s(const struct tab *tab, struct tab_habits habits);

#endif
