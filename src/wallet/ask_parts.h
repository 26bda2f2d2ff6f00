/* What ask.c and ask_stellar.c share. */
#ifndef TALLYROD_WALLET_ASK_PARTS_H
#define TALLYROD_WALLET_ASK_PARTS_H

#include "wallet/ask.h"

/* That the field names the Pact's account. */
MUST_USE enum status ask_check_account(const struct grant *grant, struct field field, struct error *error);

MUST_USE enum status ask_read_envelope(const struct network *network, const struct grant *grant,
                                       struct field parameters, struct ask *out, struct error *error);
MUST_USE enum status ask_read_trust(const struct network *network, const struct grant *grant, struct field parameters,
                                    struct ask *out, struct error *error);
MUST_USE enum status ask_read_entry(const struct network *network, const struct grant *grant, struct field parameters,
                                    struct ask *out, struct error *error);
MUST_USE enum status ask_read_message(const struct network *network, const struct grant *grant, struct field parameters,
                                      struct ask *out, struct error *error);

#endif
