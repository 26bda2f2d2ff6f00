/* What the payment protocols share: their names, and the base64 JSON in which they fill headers. No I/O. */
#ifndef TALLYROD_PAY_PROTOCOL_H
#define TALLYROD_PAY_PROTOCOL_H

#include "codec/field.h"
#include "evm/address.h"

/* In the order in which a buyer prefers them. The numbers are stored. */
enum protocol { PROTOCOL_X402, PROTOCOL_MPP_CHARGE, PROTOCOL_X402_V1, PROTOCOL_MPP_SESSION };
enum { PROTOCOL_COUNT = PROTOCOL_MPP_SESSION + 1 };

#define PROTOCOL_BIT(protocol) (1U << (unsigned)(protocol))
#define PROTOCOLS_X402 (PROTOCOL_BIT(PROTOCOL_X402) | PROTOCOL_BIT(PROTOCOL_X402_V1))
#define PROTOCOLS_ALL (PROTOCOL_BIT(PROTOCOL_COUNT) - 1)

extern const char *const PROTOCOL_NAMES[]; /* NULL-terminated */

/* Those by which the vault can pay an x402 line. On an EVM chain an MPP charge wants a nonce that it cannot give. */
unsigned protocols_of_vault(enum family family);

/* A list of names, as a mask. */
MUST_USE enum status protocols_read(struct field list, unsigned *out, struct error *error);
/* A number from a database. */
MUST_USE enum status protocol_from_stored(int64_t number, enum protocol *out, struct error *error);

/* Whether a reply with that status is charged for. An error is not, nor a redirect that asks for the request again. */
bool protocol_is_goods(unsigned status_code);

/* A JSON object in either alphabet of base64. Anything else is ERR_INPUT, with the code BAD_PAYLOAD. */
MUST_USE enum status protocol_decode(struct arena *arena, const char *text, const char *name, struct field *out,
                                     struct error *error);
/* Base units, as digits. */
MUST_USE enum status protocol_read_units(struct field field, struct amount *out, struct error *error);
json_t *protocol_units(struct arena *arena, struct amount amount);
/* Whether the field is that text. False for a NULL `text`. */
bool protocol_says(struct field field, const char *text);
/* Gives a field reader's failure the code of the part that it was reading. */
MUST_USE enum status protocol_blame(const char *code, enum status status, struct error *error);

#endif
