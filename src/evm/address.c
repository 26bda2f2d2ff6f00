#include "evm/address.h"

#include <ctype.h>
#include <string.h>

#include "base/text.h"
#include "codec/hex.h"
#include "crypto/keccak.h"

#define SPACE " \t\n\v\f\r"

enum { PREFIX_LENGTH = 2, ADDRESS_DIGITS = 40, PRIVATE_KEY_DIGITS = 64 };
enum { SIGNATURE_S_OFFSET = 32, SIGNATURE_V_OFFSET = 64, SIGNATURE_BYTES = 65, V_OF_EVEN_PARITY = 27 };

bool address_equal(struct address left, struct address right)
{
    return memcmp(&left, &right, sizeof left) == 0;
}

bool addresses_have(struct addresses addresses, struct address address)
{
    for (size_t i = 0; i < addresses.count; i++) {
        if (address_equal(addresses.items[i], address))
            return true;
    }
    return false;
}

bool address_is_zero(struct address address)
{
    return address_equal(address, (struct address){0});
}

enum family address_family(struct address address)
{
    return address.kind == ADDRESS_EVM ? FAMILY_EVM : FAMILY_STELLAR;
}

struct bytes address_bytes(const struct address *address)
{
    return (struct bytes){(const uint8_t *)address, address->kind == ADDRESS_EVM ? EVM_ADDRESS_BYTES : sizeof *address};
}

bool address_from_bytes(struct bytes bytes, struct address *out)
{
    *out = (struct address){0};
    if (bytes.length != EVM_ADDRESS_BYTES && bytes.length != sizeof *out)
        return false;
    memcpy(out, bytes.data, bytes.length);
    return out->kind <= ADDRESS_STELLAR_CONTRACT && address_bytes(out).length == bytes.length;
}

struct hash address_word(struct address address)
{
    size_t length = address.kind == ADDRESS_EVM ? EVM_ADDRESS_BYTES : sizeof address.key;
    struct hash word = {0};

    memcpy(word.bytes + sizeof word.bytes - length, address.key, length);
    return word;
}

struct address address_from_stellar(struct stellar_address address)
{
    struct address out = {0};

    if (address.kind == STELLAR_MUXED)
        return out;
    out.kind = address.kind == STELLAR_ACCOUNT ? ADDRESS_STELLAR_ACCOUNT : ADDRESS_STELLAR_CONTRACT;
    memcpy(out.key, address.key.bytes, sizeof out.key);
    return out;
}

struct stellar_address address_to_stellar(struct address address)
{
    return (struct stellar_address){.kind =
                                        address.kind == ADDRESS_STELLAR_CONTRACT ? STELLAR_CONTRACT : STELLAR_ACCOUNT,
                                    .key = address_word(address)};
}

struct address address_from_hash(struct hash hash)
{
    struct address address = {0};

    memcpy(address.key, hash.bytes + sizeof hash.bytes - EVM_ADDRESS_BYTES, EVM_ADDRESS_BYTES);
    return address;
}

struct address address_from_public_key(struct public_key key)
{
    return address_from_hash(keccak256(BYTES_OF(key.bytes)));
}

/* A letter is a capital where the same digit of the lower-case text's hash is 8 or more. */
struct address_text address_format(struct address address)
{
    struct address_text out = {"0x"};
    char *digits = out.text + PREFIX_LENGTH;

    if (address.kind != ADDRESS_EVM) {
        text_copy(out.text, sizeof out.text, stellar_address_format(address_to_stellar(address)).text);
        return out;
    }
    hex_write(address_bytes(&address), digits);
    struct hash checksum = keccak256(bytes_from_text(digits));
    for (size_t i = 0; i < ADDRESS_DIGITS; i++)
        if ((checksum.bytes[i / 2] & (i % 2 == 0 ? 0x80 : 0x08)) != 0)
            digits[i] = (char)toupper((unsigned char)digits[i]);
    return out;
}

static enum status check_shape(const char *text, size_t length, struct error *error)
{
    if (length == 0)
        return FAIL(error, ERR_INPUT, "BAD_ADDRESS", "the address is empty");
    /* Whatever is this long is not repeated, since it may be a private key pasted by mistake. */
    if (length >= PRIVATE_KEY_DIGITS)
        return FAIL(error, ERR_INPUT, "BAD_ADDRESS",
                    "an address is 0x and %d digits, but this has %zu characters; is it a hash or a private key?",
                    ADDRESS_DIGITS, length);

    int shown = (int)length;
    if (!hex_has_prefix(text))
        return FAIL(error, ERR_INPUT, "BAD_ADDRESS", "\"%.*s\" is not an address: it does not start with 0x", shown,
                    text);
    for (size_t i = PREFIX_LENGTH; i < length; i++)
        if (hex_digit_value(text[i]) < 0)
            return FAIL(error, ERR_INPUT, "BAD_ADDRESS",
                        "\"%.*s\" is not an address: character %zu is not a hexadecimal digit", shown, text, i + 1);
    if (length != PREFIX_LENGTH + ADDRESS_DIGITS)
        return FAIL(error, ERR_INPUT, "BAD_ADDRESS", "\"%.*s\" is not an address: it has %zu digits after 0x, not %d",
                    shown, text, length - PREFIX_LENGTH, ADDRESS_DIGITS);
    return OK;
}

enum status address_parse(const char *text, struct address *out, struct error *error)
{
    char digits[ADDRESS_DIGITS + 1] = "";
    struct address address = {0};

    text += strspn(text, SPACE);
    size_t length = strlen(text);
    while (length > 0 && isspace((unsigned char)text[length - 1]))
        length--;
    TRY(check_shape(text, length, error));
    memcpy(digits, text + PREFIX_LENGTH, ADDRESS_DIGITS);
    INVARIANT(hex_read(digits, address.key, EVM_ADDRESS_BYTES));

    /* The error offers no corrected capitals: they would make a mistyped address look right. */
    bool mixed_case = strpbrk(digits, "abcdef") != NULL && strpbrk(digits, "ABCDEF") != NULL;
    if (mixed_case && strcmp(digits, address_format(address).text + PREFIX_LENGTH) != 0)
        return FAIL_HINT(error, ERR_INPUT, "BAD_ADDRESS", "copy the address again from where you got it",
                         "the address 0x%s fails its checksum, so a character is probably wrong", digits);
    *out = address;
    return OK;
}

enum status address_parse_on(enum family family, const char *text, struct address *out, struct error *error)
{
    struct stellar_address parsed;

    if (family == FAMILY_EVM || (family == FAMILY_ANY && strspn(text + strspn(text, SPACE), "GCMS") == 0))
        return address_parse(text, out, error);
    TRY(stellar_address_parse(text, &parsed, error));
    if (parsed.kind == STELLAR_MUXED)
        return FAIL(error, ERR_INPUT, "BAD_ADDRESS", "a muxed address, which starts with M, cannot be used here");
    *out = address_from_stellar(parsed);
    return OK;
}

struct bytes signature_encode(struct arena *arena, const struct signature *signature)
{
    uint8_t *encoded = ARENA_NEW(arena, uint8_t, SIGNATURE_BYTES);

    memcpy(encoded, signature->r, sizeof signature->r);
    memcpy(encoded + SIGNATURE_S_OFFSET, signature->s, sizeof signature->s);
    encoded[SIGNATURE_V_OFFSET] = (uint8_t)(V_OF_EVEN_PARITY + signature->parity);
    return (struct bytes){encoded, SIGNATURE_BYTES};
}

enum status address_recover(struct bytes signature, struct hash digest, struct address *out, struct error *error)
{
    struct signature parts;
    struct public_key key;

    if (signature.length != SIGNATURE_BYTES)
        return FAIL(error, ERR_INPUT, "BAD_SIGNATURE", "a signature has %d bytes, but this has %zu", SIGNATURE_BYTES,
                    signature.length);

    uint8_t v = signature.data[SIGNATURE_V_OFFSET];
    if (v != V_OF_EVEN_PARITY && v != V_OF_EVEN_PARITY + 1)
        return FAIL(error, ERR_INPUT, "BAD_SIGNATURE", "the signature's v is %d, not 27 or 28", v);
    memcpy(parts.r, signature.data, sizeof parts.r);
    memcpy(parts.s, signature.data + SIGNATURE_S_OFFSET, sizeof parts.s);
    parts.parity = (uint8_t)(v - V_OF_EVEN_PARITY);
    TRY(signature_recover(&parts, digest, &key, error));
    *out = address_from_public_key(key);
    return OK;
}
