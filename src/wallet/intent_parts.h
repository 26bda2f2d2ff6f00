/* What intent.c, intent_call.c and intent_typed.c share. */
#ifndef TALLYROD_WALLET_INTENT_PARTS_H
#define TALLYROD_WALLET_INTENT_PARTS_H

#include "wallet/intent.h"

#define FAIL_UNDECODABLE(error, ...)                                                                                   \
    FAIL_HINT((error), ERR_DENIED, "UNDECODABLE_REQUEST",                                                              \
              "the wallet signs only what it can read in full: see docs/wallet.md", __VA_ARGS__)

#define NATIVE_TRANSFER "send"
#define PLAIN_TEXT "personal_sign"

enum { FUNCTION_NAMES_MAX = 48 };

/* `is_plain` means that the payee gets the money with no call that would tell it what for. */
MUST_USE enum status intent_set_payment(const struct network *network, struct address payee, struct u256 value,
                                        bool is_plain, struct intent *out, struct error *error);
/* Sets the key, from the payment, its authority and the nonce. A time too far off to hold becomes the furthest that can
 * be. */
void intent_set_key(struct arena *arena, struct hash nonce, struct u256 valid_before, struct intent *out);

/* Each adds its names for a type of policy, and returns how many. */
size_t intent_list_calls(struct arena *arena, enum policy_type type, const char **out);
size_t intent_list_messages(enum policy_type type, const char **out);

#endif
