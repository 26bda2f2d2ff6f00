#include "pay/mpp.h"

#include <string.h>
#include <strings.h>

#include "base/text.h"
#include "codec/json.h"
#include "crypto/hmac.h"
#include "crypto/keccak.h"

#define SCHEME "Payment"
#define SPACE " \t"

const char *mpp_encode(struct arena *arena, const json_t *value)
{
    return base64url_encode(arena, bytes_from_text(json_canonical(arena, value)));
}

const char *mpp_challenge_format(struct arena *arena, json_t *challenge)
{
    struct buffer text = {.arena = arena};

    for (void *at = json_object_iter(challenge); at != NULL; at = json_object_iter_next(challenge, at))
        buffer_format(&text, "%s%s=\"%s\"", text.length == 0 ? SCHEME " " : ", ", json_object_iter_key(at),
                      json_string_value(json_object_iter_value(at)));
    return buffer_text(&text);
}

/* A token or a quoted string. NULL if that is not closed. */
static const char *read_value(struct arena *arena, const char **cursor)
{
    struct buffer value = {.arena = arena};
    const char *at = *cursor;

    if (*at != '"') {
        *cursor += strcspn(at, SPACE ",");
        return text_from_bytes(arena, (struct bytes){(const uint8_t *)at, (size_t)(*cursor - at)});
    }
    for (at++; *at != '"'; at++) {
        at += *at == '\\';
        if (*at == '\0')
            return NULL;
        *buffer_extend(&value, 1) = (uint8_t)*at;
    }
    *cursor = at + 1;
    return text_from_bytes(arena, buffer_bytes(&value));
}

static const char *read_name(struct arena *arena, const char **cursor)
{
    size_t length = strcspn(*cursor, SPACE ",=");
    char *name = text_from_bytes(arena, (struct bytes){(const uint8_t *)*cursor, length});

    for (char *letter = name; *letter != '\0'; letter++)
        *letter = (char)(*letter >= 'A' && *letter <= 'Z' ? *letter - 'A' + 'a' : *letter);
    *cursor += length + strspn(*cursor + length, SPACE);
    return name;
}

/* Commas part both challenges and their parameters. A name with no "=" after it starts a challenge. */
void mpp_challenges_parse(struct arena *arena, const char *text, json_t *list)
{
    json_t *challenge = NULL;

    for (const char *at = text + strspn(text, SPACE ","); *at != '\0'; at += strspn(at, SPACE ",")) {
        const char *name = read_name(arena, &at);

        if (*at != '=') {
            challenge = strcasecmp(name, SCHEME) == 0 ? json_make(arena, "{}") : NULL;
            if (challenge != NULL)
                json_push(list, challenge);
            continue;
        }
        at += 1 + strspn(at + 1, SPACE);

        const char *value = read_value(arena, &at);
        if (value == NULL)
            return;
        if (challenge != NULL)
            json_put(challenge, name, json_make(arena, "s", value));
    }
}

const char *mpp_parameter(const json_t *challenge, const char *name)
{
    const char *text = json_string_value(json_object_get(challenge, name));

    return text != NULL ? text : "";
}

const char *mpp_challenge_id(struct arena *arena, struct hash secret, const json_t *challenge)
{
    static const char *const slots[] = {"realm", "method", "intent", "request", "expires", "digest", "opaque"};
    struct buffer input = {.arena = arena};

    for (size_t i = 0; i < COUNT_OF(slots); i++) {
        buffer_append(&input, bytes_from_text(i > 0 ? "|" : ""));
        buffer_append(&input, bytes_from_text(mpp_parameter(challenge, slots[i])));
    }

    struct hash tag = hmac_sha256(BYTES_OF(secret.bytes), buffer_bytes(&input));
    return base64url_encode(arena, BYTES_OF(tag.bytes));
}

json_t *mpp_charge_details(struct arena *arena, const struct network *network)
{
    if (network->family == FAMILY_STELLAR)
        return json_make(arena, "{ss sb}", "network", network_caip(arena, network), "feePayer", true);
    return json_make(arena, "{sI s[s] si}", "chainId", (json_int_t)network->chain_id, "credentialTypes",
                     "authorization", "decimals", (int)network->token.asset.decimals);
}

struct hash mpp_nonce(struct arena *arena, const json_t *challenge)
{
    json_t *pair = json_make(arena, "[ss]", mpp_parameter(challenge, "id"), mpp_parameter(challenge, "realm"));

    return keccak256(bytes_from_text(json_compact(arena, pair)));
}

struct hash mpp_nonce_by_draft(struct arena *arena, const json_t *challenge)
{
    return keccak256(
        bytes_from_text(text_format(arena, "%s%s", mpp_parameter(challenge, "id"), mpp_parameter(challenge, "realm"))));
}

const char *mpp_credential_header(const json_t *challenge)
{
    const char *name = mpp_parameter(challenge, "header");

    if (name[0] == '\0')
        return "Authorization";
    /* A seller must not be able to rewrite the request, as by naming Host. */
    if (strcasestr(name, "Authorization") == NULL && strcasestr(name, SCHEME) == NULL)
        return NULL;
    return name[strspn(name, "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ-")] == '\0' ? name : NULL;
}

static const char *source_of(struct arena *arena, const struct network *network, struct address payer)
{
    return text_format(arena, "did:pkh:%s:%s", network_caip(arena, network), address_format(payer).text);
}

const char *mpp_credential_line(struct arena *arena, json_t *challenge, json_t *payload, const struct network *network,
                                struct address payer)
{
    json_t *credential = json_make(arena, "{sO sO ss}", "challenge", challenge, "payload", payload, "source",
                                   source_of(arena, network, payer));

    return text_format(arena, "%s: " SCHEME " %s", mpp_credential_header(challenge), mpp_encode(arena, credential));
}

bool mpp_source_fits(struct field credential, const struct network *network, struct address payer)
{
    struct field source = field_get(credential, "source");

    return !field_present(source) ||
           (json_is_string(source.value) &&
            strcasecmp(json_string_value(source.value), source_of(credential.arena, network, payer)) == 0);
}

bool mpp_is_own_event(const char *name)
{
    return text_equal(name, MPP_EVENT_NEED_VOUCHER) || text_equal(name, MPP_EVENT_RECEIPT) ||
           text_equal(name, MPP_EVENT_INTERRUPTED);
}

const char *mpp_credential_text(const char *authorization)
{
    const size_t length = strlen(SCHEME);

    if (authorization == NULL || strncasecmp(authorization, SCHEME, length) != 0 ||
        (authorization[length] != '\0' && strchr(SPACE, authorization[length]) == NULL))
        return NULL;
    return authorization + length + strspn(authorization + length, SPACE);
}
