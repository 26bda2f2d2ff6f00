#include "threshold/share.h"

#include <stdlib.h>
#include <string.h>

#include "codec/json.h"
#include "crypto/hmac.h"
#include "crypto/identity.h"
#include "evm/field.h"

uint8_t parties_find(const struct parties *parties, struct hash id)
{
    uint8_t number = 0;

    while (number < parties->count && !hash_equal(parties->ids[number], id))
        number++;
    return number;
}

static int compare_ids(const void *left, const void *right)
{
    return memcmp(left, right, sizeof(struct hash));
}

enum status parties_read(struct field list, struct hash own, struct parties *out, struct error *error)
{
    size_t count;

    *out = (struct parties){0};
    TRY(field_array(list, PARTIES_MAX, &count, error));
    for (size_t i = 0; i < count; i++) {
        struct hash id;

        TRY(field_hash(field_at(list, i), &id, error));
        if (!identity_is_id(id))
            return FAIL_FIELD(field_at(list, i), error, "no party can have this id, so it was miscopied");
        if (parties_find(out, id) < out->count)
            return FAIL_FIELD(field_at(list, i), error, "this id is given twice");
        out->ids[out->count++] = id;
    }
    if (!hash_is_zero(own) && parties_find(out, own) == out->count) {
        if (out->count == PARTIES_MAX)
            return FAIL_FIELD(list, error, "with this one, that is over the limit of %d parties", PARTIES_MAX);
        out->ids[out->count++] = own;
    }
    if (out->count < PARTIES_MIN)
        return FAIL_FIELD(list, error, "a threshold key needs another party");
    qsort(out->ids, out->count, sizeof out->ids[0], compare_ids);
    return OK;
}

json_t *parties_to_json(struct arena *arena, const struct parties *parties)
{
    json_t *list = json_make(arena, "[]");

    for (size_t i = 0; i < parties->count; i++)
        json_push(list, json_make(arena, "s", hash_format(parties->ids[i]).text));
    return list;
}

const struct key *share_channel_key(struct arena *arena, const struct share *share, struct hash salt)
{
    struct hash purpose = sha256_pair(sha256(bytes_from_text("tallyrod channel key")), salt);
    struct hash scalar = hmac_sha256(share->secret, BYTES_OF(purpose.bytes));
    struct key *key = NULL;
    struct error error;

    /* One hash in 2^128 is no key. */
    INVARIANT(key_open(BYTES_OF(scalar.bytes), &key, &error) == OK);
    explicit_bzero(&scalar, sizeof scalar);
    key_close_with(arena, key);
    return key;
}
