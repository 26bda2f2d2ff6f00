#include "evm/transaction.h"

#include <string.h>

#include "crypto/keccak.h"
#include "evm/rlp.h"

enum { EIP1559_TYPE = 2 };

static void append_quantity(struct buffer *out, int64_t quantity)
{
    INVARIANT(quantity >= 0);
    rlp_append_integer(out, u256_from_u64((uint64_t)quantity));
}

static struct buffer unsigned_fields(struct arena *arena, const struct transaction *transaction)
{
    struct buffer fields = {.arena = arena};
    struct bytes nothing = {0};

    append_quantity(&fields, transaction->chain_id);
    append_quantity(&fields, transaction->nonce);
    rlp_append_integer(&fields, transaction->max_priority_fee_per_gas);
    rlp_append_integer(&fields, transaction->max_fee_per_gas);
    append_quantity(&fields, transaction->gas);
    rlp_append_bytes(&fields, transaction->creates_contract ? nothing : address_bytes(&transaction->to));
    rlp_append_integer(&fields, transaction->value);
    rlp_append_bytes(&fields, transaction->data);
    rlp_append_list(&fields, nothing); /* the access list */
    return fields;
}

static struct bytes envelope(const struct buffer *fields)
{
    struct buffer out = {.arena = fields->arena};

    *buffer_extend(&out, 1) = EIP1559_TYPE;
    rlp_append_list(&out, buffer_bytes(fields));
    return buffer_bytes(&out);
}

bool transaction_is_blank(const struct transaction *transaction, struct address sender)
{
    return transaction->gas == PLAIN_TRANSFER_GAS && address_equal(transaction->to, sender) &&
           u256_is_zero(transaction->value) && transaction->data.length == 0;
}

struct bytes transaction_preimage(struct arena *arena, const struct transaction *transaction)
{
    struct buffer fields = unsigned_fields(arena, transaction);

    return envelope(&fields);
}

struct bytes transaction_encode(struct arena *arena, const struct transaction *transaction,
                                const struct signature *signature)
{
    struct buffer fields = unsigned_fields(arena, transaction);

    append_quantity(&fields, signature->parity);
    rlp_append_integer(&fields, u256_from_bytes(BYTES_OF(signature->r)));
    rlp_append_integer(&fields, u256_from_bytes(BYTES_OF(signature->s)));
    return envelope(&fields);
}

/* r and s end it, each after a byte for its length. Encoding it again proves a guess at those lengths. */
bool transaction_read_signature(struct arena *arena, const struct transaction *transaction, struct bytes raw,
                                struct signature *out)
{
    enum { WORD = sizeof out->r, TAG = 0x80 };

    for (size_t s_length = WORD; s_length > 0; s_length--) {
        for (size_t r_length = WORD; r_length > 0; r_length--) {
            if (raw.length < r_length + s_length + 3)
                continue;

            const uint8_t *s = raw.data + raw.length - s_length;
            const uint8_t *r = s - 1 - r_length;

            if (s[-1] != TAG + s_length || r[-1] != TAG + r_length)
                continue;
            *out = (struct signature){.parity = r[-2] == 1};
            memcpy(out->r + WORD - r_length, r, r_length);
            memcpy(out->s + WORD - s_length, s, s_length);
            if (bytes_equal(raw, transaction_encode(arena, transaction, out)))
                return true;
        }
    }
    return false;
}

struct address transaction_created_address(struct arena *arena, struct address sender, int64_t nonce)
{
    struct buffer fields = {.arena = arena};
    struct buffer list = {.arena = arena};

    rlp_append_bytes(&fields, address_bytes(&sender));
    append_quantity(&fields, nonce);
    rlp_append_list(&list, buffer_bytes(&fields));
    return address_from_hash(keccak256(buffer_bytes(&list)));
}
