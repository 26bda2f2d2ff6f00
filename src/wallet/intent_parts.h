/* What intent.c and the files that read each form of request share. */
#ifndef TALLYROD_WALLET_INTENT_PARTS_H
#define TALLYROD_WALLET_INTENT_PARTS_H

#include "wallet/intent.h"

#define FAIL_UNDECODABLE(error, ...)                                                                                   \
    FAIL_HINT((error), ERR_DENIED, "UNDECODABLE_REQUEST",                                                              \
              "the wallet signs only what it can read in full: see docs/wallet.md", __VA_ARGS__)

#define NATIVE_TRANSFER "send"
#define RELAYED_TRANSFER "transferWithAuthorization"
#define PLAIN_TEXT "personal_sign"

enum { FUNCTION_NAMES_MAX = 64 };

/* ERR_DENIED if a plain transfer to the payee could never be taken out. */
MUST_USE enum status intent_check_reachable(const struct network *network, struct address payee, struct error *error);
/* `is_plain` means that the payee gets the money with no call that would tell it what for. */
MUST_USE enum status intent_set_payment(const struct network *network, struct address payee, struct u256 value,
                                        bool is_plain, struct intent *out, struct error *error);
/* Makes a payment that has been set an allowance at the token. */
void intent_grant_allowance(const struct network *network, struct intent *out);
/* Sets the key, from the payment, its authority and the nonce. */
void intent_set_key(struct arena *arena, struct hash nonce, struct u256 valid_before, struct intent *out);

/* A time too far off to hold becomes the furthest that can be. */
int64_t intent_time(struct u256 time_s);
/* Sets `valid_before_s` from a signature's last good second. */
MUST_USE enum status intent_read_deadline(struct field deadline, struct intent *out, struct error *error);
/* For a message that has been hashed as a Plan, so that each member fits its type. */
MUST_USE enum status intent_read_plan(const struct network *network, struct field message, struct intent *out,
                                      struct error *error);

MUST_USE enum status intent_set_plan(struct arena *arena, const struct network *network, const struct vault_plan *plan,
                                     struct intent *out, struct error *error);
/* That a tree has just what is known under its root. */
MUST_USE enum status intent_check_tree(struct arena *arena, const struct network *network,
                                       const struct call_tree *given, const struct call_tree *known,
                                       struct error *error);

/* Each adds its names for a type of policy, and returns how many. */
size_t intent_list_calls(struct arena *arena, enum policy_type type, const char **out);
size_t intent_list_messages(enum policy_type type, const char **out);

#endif
