#include "stellar/address.h"

#include <ctype.h>
#include <string.h>

#include "base/text.h"

#define SPACES " \t\r\n"
#define REFUSE(error, ...) FAIL((error), ERR_INPUT, "BAD_ADDRESS", __VA_ARGS__)

/* A strkey is the base32 of a version byte, the payload, and a CRC-16 of those two, low byte first. */
enum { KEY_BYTES = sizeof(struct hash), CRC_BYTES = 2, RAW_BYTES_MAX = 1 + KEY_BYTES + sizeof(uint64_t) + CRC_BYTES };
enum { ED25519 = 0, NATIVE = 0, ALPHANUM4, ALPHANUM12, SHORT_CODE_BYTES = 4, CONTRACT_ID = 8, FROM_ASSET = 1 };

static const char ALPHABET[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZ234567";
static const char LETTERS[] = {[STELLAR_ACCOUNT] = 'G', [STELLAR_CONTRACT] = 'C', [STELLAR_MUXED] = 'M', '\0'};

static size_t raw_length(enum stellar_kind kind)
{
    return kind == STELLAR_MUXED ? RAW_BYTES_MAX : RAW_BYTES_MAX - sizeof(uint64_t);
}

static size_t text_length(enum stellar_kind kind)
{
    return (raw_length(kind) * 8 + 4) / 5;
}

static unsigned crc16_xmodem(const uint8_t *bytes, size_t length)
{
    unsigned crc = 0;

    for (size_t i = 0; i < length; i++) {
        crc ^= (unsigned)bytes[i] << 8;
        for (int bit = 0; bit < 8; bit++)
            crc = (crc << 1 ^ (crc & 0x8000 ? 0x1021U : 0U)) & 0xffff;
    }
    return crc;
}

struct stellar_address stellar_account(struct hash public_key)
{
    return (struct stellar_address){.kind = STELLAR_ACCOUNT, .key = public_key};
}

struct strkey stellar_address_format(struct stellar_address address)
{
    size_t checked = raw_length(address.kind) - CRC_BYTES;
    uint8_t raw[RAW_BYTES_MAX + 1] = {(uint8_t)((LETTERS[address.kind] - 'A') << 3)};
    struct strkey out = {0};

    memcpy(raw + 1, address.key.bytes, KEY_BYTES);
    for (size_t i = checked; i-- > 1 + KEY_BYTES; address.muxed_id >>= 8)
        raw[i] = (uint8_t)address.muxed_id;

    unsigned crc = crc16_xmodem(raw, checked);
    raw[checked] = (uint8_t)crc;
    raw[checked + 1] = (uint8_t)(crc >> 8);
    for (size_t i = 0; i < text_length(address.kind); i++)
        out.text[i] = ALPHABET[((unsigned)raw[i * 5 / 8] << 8 | raw[i * 5 / 8 + 1]) >> (11 - i * 5 % 8) & 31];
    return out;
}

static enum status check_form(const char *text, size_t length, enum stellar_kind *out_kind, struct error *error)
{
    const char *letter = length > 0 ? strchr(LETTERS, text[0]) : NULL;
    size_t good = strspn(text, ALPHABET);

    if (text[0] == 'S' && length == text_length(STELLAR_ACCOUNT))
        return REFUSE(error, "this is a secret key, and not an address, which starts with G");
    if (text_starts_with(text, "0x"))
        return REFUSE(error, "this is an EVM address, and a Stellar one starts with G or C");
    if (good < length && islower((unsigned char)text[good]))
        return REFUSE(error, "a Stellar address is all in capitals");
    if (letter == NULL)
        return REFUSE(error, "a Stellar address starts with G or C");
    if (good < length)
        return REFUSE(error, "character %zu of the address is none of A to Z and 2 to 7", good + 1);
    *out_kind = (enum stellar_kind)(letter - LETTERS);
    if (length != text_length(*out_kind))
        return REFUSE(error, "an address that starts with %c has %zu characters, but this has %zu", text[0],
                      text_length(*out_kind), length);
    return OK;
}

enum status stellar_address_parse(const char *text, struct stellar_address *out, struct error *error)
{
    uint8_t raw[RAW_BYTES_MAX + 1] = {0};

    text += strspn(text, SPACES);

    size_t length = strlen(text);
    while (length > 0 && strchr(SPACES, text[length - 1]) != NULL)
        length--;
    *out = (struct stellar_address){0};
    TRY(check_form(text, length, &out->kind, error));
    for (size_t i = 0; i < length; i++) {
        unsigned window = (unsigned)(strchr(ALPHABET, text[i]) - ALPHABET) << (11 - i * 5 % 8);

        raw[i * 5 / 8] |= (uint8_t)(window >> 8);
        raw[i * 5 / 8 + 1] |= (uint8_t)window;
    }
    memcpy(out->key.bytes, raw + 1, KEY_BYTES);
    for (size_t i = 1 + KEY_BYTES; i < raw_length(out->kind) - CRC_BYTES; i++)
        out->muxed_id = out->muxed_id << 8 | raw[i];
    /* That also checks the rest of the version byte, and any bits that are left over. */
    if (memcmp(stellar_address_format(*out).text, text, length) != 0)
        return REFUSE(error, "the address fails its checksum, so it was miscopied");
    return OK;
}

void stellar_key_put(struct buffer *out, struct hash public_key)
{
    xdr_put_u32(out, ED25519);
    xdr_put_hash(out, public_key);
}

struct hash stellar_key_read(struct xdr *xdr)
{
    xdr_expect(xdr, ED25519, "an account is not a plain Ed25519 key");
    return xdr_hash(xdr);
}

void stellar_address_put(struct buffer *out, struct stellar_address address)
{
    xdr_put_u32(out, address.kind);
    if (address.kind == STELLAR_ACCOUNT)
        xdr_put_u32(out, ED25519);
    if (address.kind == STELLAR_MUXED)
        xdr_put_u64(out, address.muxed_id);
    xdr_put_hash(out, address.key);
}

struct stellar_address stellar_address_read(struct xdr *xdr)
{
    struct stellar_address address = {0};
    uint32_t kind = xdr_u32(xdr);

    if (kind > STELLAR_MUXED) {
        xdr_fail(xdr, "an address is neither an account's nor a contract's");
        return address;
    }
    address.kind = (enum stellar_kind)kind;
    address.muxed_id = kind == STELLAR_MUXED ? xdr_u64(xdr) : 0;
    address.key = kind == STELLAR_ACCOUNT ? stellar_key_read(xdr) : xdr_hash(xdr);
    return address;
}

enum status stellar_asset_parse(const char *text, struct stellar_asset *out, struct error *error)
{
    size_t length = strspn(text, "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789");
    struct stellar_address issuer;

    *out = (struct stellar_asset){0};
    if (text_equal(text, "native"))
        return OK;
    if (length == 0 || length > ASSET_CODE_BYTES_MAX || text[length] != ':')
        return FAIL(error, ERR_INPUT, "BAD_ASSET",
                    "an asset is \"native\", or CODE:ISSUER with up to %d letters and digits", ASSET_CODE_BYTES_MAX);
    TRY_IN(stellar_address_parse(text + length + 1, &issuer, error), error, "the asset's issuer");
    if (issuer.kind != STELLAR_ACCOUNT)
        return FAIL(error, ERR_INPUT, "BAD_ASSET", "an asset's issuer is an account, which starts with G");
    memcpy(out->code, text, length);
    out->issuer = issuer.key;
    return OK;
}

void stellar_asset_put(struct buffer *out, const struct stellar_asset *asset)
{
    size_t length = strlen(asset->code);

    xdr_put_u32(out, length == 0 ? NATIVE : length <= SHORT_CODE_BYTES ? ALPHANUM4 : ALPHANUM12);
    if (length == 0)
        return;
    memcpy(buffer_extend(out, length <= SHORT_CODE_BYTES ? SHORT_CODE_BYTES : ASSET_CODE_BYTES_MAX), asset->code,
           length);
    stellar_key_put(out, asset->issuer);
}

struct stellar_asset stellar_asset_read(struct xdr *xdr)
{
    struct buffer again = {.arena = xdr->arena};
    struct stellar_asset asset = {0};
    struct bytes start = xdr->rest;
    uint32_t type = xdr_u32(xdr);

    if (type == NATIVE)
        return asset;

    struct bytes code = xdr_fixed(xdr, type == ALPHANUM4 ? SHORT_CODE_BYTES : ASSET_CODE_BYTES_MAX);
    asset.issuer = stellar_key_read(xdr);
    if (xdr->fault != NULL)
        return asset;
    memcpy(asset.code, code.data, code.length);
    stellar_asset_put(&again, &asset);
    if (!bytes_equal(buffer_bytes(&again), xdr_since(xdr, start)))
        xdr_fail(xdr, "an asset is of an unknown type, or its code is padded wrongly");
    return asset;
}

struct hash stellar_network_id(const char *passphrase)
{
    return sha256(bytes_from_text(passphrase));
}

struct stellar_address stellar_asset_contract(struct arena *arena, struct hash network,
                                              const struct stellar_asset *asset)
{
    struct buffer preimage = {.arena = arena};

    xdr_put_u32(&preimage, CONTRACT_ID);
    xdr_put_hash(&preimage, network);
    xdr_put_u32(&preimage, FROM_ASSET);
    stellar_asset_put(&preimage, asset);
    return (struct stellar_address){.kind = STELLAR_CONTRACT, .key = sha256(buffer_bytes(&preimage))};
}
