#include "chain/signer.h"

#include "chain/eth.h"
#include "codec/hex.h"
#include "codec/json.h"
#include "crypto/keccak.h"
#include "evm/message.h"

struct signing signing_of_transaction(struct arena *arena, const struct transaction *transaction)
{
    return (struct signing){.preimage = transaction_preimage(arena, transaction), .transaction = transaction};
}

enum status signing_of_typed_data(struct field typed_data, struct signing *out, struct error *error)
{
    struct eip712 hashed;

    TRY(eip712_hash(typed_data, &hashed, error));
    *out = (struct signing){.preimage = eip712_preimage(typed_data.arena, &hashed), .typed_data = typed_data.value};
    return OK;
}

struct signing signing_of_text(struct arena *arena, struct bytes text)
{
    return (struct signing){.preimage = eip191_preimage(arena, text), .text = text};
}

json_t *signing_transaction_to_json(struct arena *arena, struct address from, const struct transaction *transaction)
{
    return json_make(arena, "{ss ss* ss ss ss ss ss ss ss}", "from", address_format(from).text, "to",
                     transaction->creates_contract ? NULL : address_format(transaction->to).text, "chainId",
                     eth_quantity(transaction->chain_id).text, "nonce", eth_quantity(transaction->nonce).text, "gas",
                     eth_quantity(transaction->gas).text, "maxFeePerGas",
                     u256_format_quantity(transaction->max_fee_per_gas).text, "maxPriorityFeePerGas",
                     u256_format_quantity(transaction->max_priority_fee_per_gas).text, "value",
                     u256_format_quantity(transaction->value).text, "data", hex_encode(arena, transaction->data));
}

struct signer signer_of_key(const struct key *key)
{
    return (struct signer){.kind = "local", .address = address_from_public_key(key_public(key)), .key = key};
}

enum status signer_sign(const struct signer *signer, struct arena *arena, const struct signing *signing,
                        struct signature *out, struct error *error)
{
    struct hash digest = keccak256(signing->preimage);
    struct public_key found;

    if (signer->key != NULL) {
        *out = key_sign(signer->key, digest);
        return OK;
    }
    TRY(signer->sign(signer->self, arena, signing, out, error));
    signature_lower(out);
    for (out->parity = 0; out->parity < 2; out->parity++) {
        if (signature_recover(out, digest, &found, error) == OK &&
            address_equal(address_from_public_key(found), signer->address))
            return OK;
    }
    return FAIL_MISBEHAVED(error, "the %s signer gave a signature of something else than was asked, or not by %s",
                           signer->kind, address_format(signer->address).text);
}
