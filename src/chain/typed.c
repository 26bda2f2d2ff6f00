#include "chain/typed.h"

#include <string.h>

#include "codec/json.h"
#include "crypto/hmac.h"
#include "crypto/keccak.h"
#include "evm/abi.h"
#include "stellar/authorization.h"

#define DOMAIN_TYPE "EIP712Domain(string name,string version,uint256 chainId,address verifyingContract)"

struct domain {
    const char *name;
    const char *version;
    int64_t chain_id;
    struct address contract;
};

static struct domain token_domain(const struct network *network)
{
    return (struct domain){network->token.name, network->token.version, network->chain_id, network->token.address};
}

static struct domain escrow_domain(const struct network *network)
{
    return (struct domain){"Tallyrod Escrow", "1", network->chain_id, network->escrow};
}

static struct domain channel_domain(const struct network *network)
{
    return (struct domain){"EVM Payment Channel", "1", network->chain_id, network->channel};
}

static struct domain vault_domain(const struct network *network)
{
    return (struct domain){"Tallyrod Vault", "1", network->chain_id, network->vault};
}

static struct abi_value hashed(const char *text)
{
    return abi_hash(keccak256(bytes_from_text(text)));
}

static struct hash separator(struct arena *arena, struct domain domain)
{
    struct abi_value values = ABI_TUPLE(arena, hashed(DOMAIN_TYPE), hashed(domain.name), hashed(domain.version),
                                        abi_integer(domain.chain_id), abi_address(domain.contract));

    return keccak256(abi_encode(arena, "(bytes32,bytes32,bytes32,uint256,address)", values));
}

struct hash typed_token_domain(struct arena *arena, const struct network *network)
{
    return separator(arena, token_domain(network));
}

struct hash typed_channel_domain(struct arena *arena, const struct network *network)
{
    return separator(arena, channel_domain(network));
}

struct hash typed_escrow_domain(struct arena *arena, const struct network *network)
{
    return separator(arena, escrow_domain(network));
}

struct hash typed_vault_domain(struct arena *arena, const struct network *network)
{
    return separator(arena, vault_domain(network));
}

/* Adds "Name(type name,type name)", and any others that follow it, to `types`. Returns its name. */
static json_t *add_type(struct arena *arena, json_t *types, const char *encoded)
{
    const char *at = strchr(encoded, '(');
    json_t *name = json_make(arena, "s%", encoded, (size_t)(at - encoded));
    json_t *members = json_make(arena, "[]");

    while (*at != ')') {
        const char *type = at + 1;
        size_t type_length = strcspn(type, " ");
        const char *member = type + type_length + 1;
        size_t member_length = strcspn(member, ",)");

        json_push(members, json_make(arena, "{ss% ss%}", "name", member, member_length, "type", type, type_length));
        at = member + member_length;
    }
    json_put(types, json_string_value(name), members);
    if (at[1] != '\0')
        add_type(arena, types, at + 1);
    return name;
}

static json_t *typed_data(struct arena *arena, struct domain domain, const char *type, json_t *message)
{
    json_t *types = json_make(arena, "{}");

    add_type(arena, types, DOMAIN_TYPE);
    return json_make(arena, "{sO sO s{ss ss sI ss} sO}", "types", types, "primaryType", add_type(arena, types, type),
                     "domain", "name", domain.name, "version", domain.version, "chainId", (json_int_t)domain.chain_id,
                     "verifyingContract", address_format(domain.contract).text, "message", message);
}

json_t *typed_authorization(struct arena *arena, const struct network *network, const char *type,
                            const struct token_authorization *authorization)
{
    json_t *message = json_make(
        arena, "{ss ss ss si sI ss}", "from", address_format(authorization->from).text, "to",
        address_format(authorization->to).text, "value", amount_format_units(authorization->value).text, "validAfter",
        0, "validBefore", (json_int_t)authorization->valid_before_s, "nonce", hash_format(authorization->nonce).text);

    return typed_data(arena, token_domain(network), type, message);
}

json_t *typed_voucher(struct arena *arena, const struct network *network, struct hash channel_id, struct amount total)
{
    return typed_data(arena, channel_domain(network), TYPED_VOUCHER,
                      json_make(arena, "{ss ss}", "channelId", hash_format(channel_id).text, "cumulativeAmount",
                                amount_format_units(total).text));
}

static json_t *stellar_statement(struct arena *arena, const struct network *network, const char *type, json_t *message)
{
    return json_make(arena, "{s{ss ss} sO ss%}", "domain", "network", network->passphrase, "vault",
                     address_format(network->vault).text, "message", message, "primaryType", type, strcspn(type, "("));
}

json_t *typed_entry(struct arena *arena, const struct network *network, const struct authorization *entry)
{
    return json_make(
        arena, "{ss}", "preimage",
        base64_encode(arena, authorization_preimage(arena, stellar_network_id(network->passphrase), entry)));
}

json_t *typed_for_escrow(struct arena *arena, const struct network *network, const char *type, json_t *message)
{
    if (network->family == FAMILY_STELLAR)
        return stellar_statement(arena, network, type, message);
    return typed_data(arena, escrow_domain(network), type, message);
}

json_t *typed_for_vault(struct arena *arena, const struct network *network, const char *type, json_t *message)
{
    if (network->family == FAMILY_STELLAR)
        return stellar_statement(arena, network, type, message);
    return typed_data(arena, vault_domain(network), type, message);
}

json_t *typed_vote(struct arena *arena, const struct network *network, int64_t job_id, bool approve,
                   struct hash deliverable_hash, struct hash reasons_hash)
{
    json_t *message =
        json_make(arena, "{sI sb ss ss}", "jobId", (json_int_t)job_id, "approve", approve, "deliverableHash",
                  hash_format(deliverable_hash).text, "reasonsHash", hash_format(reasons_hash).text);

    return typed_for_escrow(arena, network, TYPED_VOTE, message);
}

json_t *typed_decline(struct arena *arena, const struct network *network, int64_t job_id, struct hash terms_hash,
                      const char *reason)
{
    json_t *message = json_make(arena, "{sI ss ss}", "jobId", (json_int_t)job_id, "termsHash",
                                hash_format(terms_hash).text, "reason", reason);

    return typed_for_escrow(arena, network, TYPED_DECLINE, message);
}

/* Only the account's own key is asked, and not any other signer that the account has. */
static enum status check_stellar_signer(struct field typed, struct bytes signature, struct address signer,
                                        struct error *error)
{
    struct hash digest = stellar_message_digest(typed.arena, bytes_from_text(json_canonical(typed.arena, typed.value)));
    struct bytes preimage;

    if (field_present(field_get(typed, "preimage"))) {
        TRY(field_base64(field_get(typed, "preimage"), &preimage, error));
        digest = sha256(preimage);
    }
    if (signer.kind != ADDRESS_STELLAR_ACCOUNT || !identity_verify(address_word(signer), digest, signature))
        return FAIL(error, ERR_INPUT, "BAD_SIGNATURE", "signature: it is not that of %s, on this network",
                    address_format(signer).text);
    return OK;
}

enum status typed_check_signer(struct arena *arena, json_t *typed, struct bytes signature, struct address signer,
                               struct error *error)
{
    struct eip712 hashed_data;
    struct address recovered;

    if (address_family(signer) == FAMILY_STELLAR)
        return check_stellar_signer(field_root(arena, typed, ""), signature, signer, error);
    TRY(eip712_hash(field_root(arena, typed, ""), &hashed_data, error));
    TRY_IN(address_recover(signature, hashed_data.digest, &recovered, error), error, "signature");
    if (!address_equal(recovered, signer))
        return FAIL(error, ERR_INPUT, "BAD_SIGNATURE", "signature: it is not that of %s over this %s",
                    address_format(signer).text, json_string_value(json_object_get(typed, "primaryType")));
    return OK;
}
