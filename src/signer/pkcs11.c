#include "signer/pkcs11.h"

#include <dlfcn.h>
#include <p11-kit/pkcs11.h>
#include <pthread.h>
#include <string.h>

#include "base/log.h"
#include "base/text.h"
#include "crypto/hmac.h"
#include "crypto/keccak.h"

enum { SLOTS_MAX = 256, POINT_BYTES = 1 + sizeof(struct public_key), UNCOMPRESSED = 4, OCTET_STRING = 4 };

/* The curve's OID, 1.3.132.0.10, in DER. */
static const uint8_t SECP256K1[] = {0x06, 0x05, 0x2b, 0x81, 0x04, 0x00, 0x0a};

/* A few tries lock a token, so a wrong PIN is never tried again, for any key. */
struct login {
    pthread_mutex_t lock;
    bool has_wrong_pin;
};

struct hsm {
    struct pkcs11_place place;
    struct login own_login;
    struct login *login; /* that, or another key's */

    pthread_mutex_t lock; /* guards what follows, since a session does one thing at a time */
    CK_FUNCTION_LIST *calls;
    CK_SESSION_HANDLE session; /* or CK_INVALID_HANDLE */
    CK_OBJECT_HANDLE key;      /* likewise */
};

#define ATTRIBUTE(type, value) ((CK_ATTRIBUTE){(type), (void *)&(value), sizeof(value)})

static enum status check(CK_RV result, const char *doing, struct error *error)
{
    if (result == CKR_OK)
        return OK;
    if (result == CKR_MECHANISM_INVALID || result == CKR_CURVE_NOT_SUPPORTED || result == CKR_DOMAIN_PARAMS_INVALID)
        return FAIL(error, ERR_REMOTE, "SIGNER_REFUSED", "the HSM cannot %s: it lacks ECDSA on secp256k1", doing);
    return FAIL_HINT(error, ERR_UNREACHABLE, "SIGNER_UNREACHABLE", "PKCS#11 names that number as a CKR_ constant",
                     "the HSM failed to %s, with the error 0x%lx", doing, result);
}

static enum status load(struct hsm *hsm, struct error *error)
{
    CK_C_INITIALIZE_ARGS arguments = {.flags = CKF_OS_LOCKING_OK};
    CK_C_GetFunctionList get_calls = NULL;

    if (hsm->calls == NULL) {
        void *module = dlopen(hsm->place.module, RTLD_NOW | RTLD_LOCAL);
        void *symbol = module != NULL ? dlsym(module, "C_GetFunctionList") : NULL;

        if (symbol == NULL)
            return FAIL(error, ERR_INPUT, "BAD_MODULE", "cannot load a PKCS#11 module: %s", dlerror());
        memcpy((void *)&get_calls, (const void *)&symbol, sizeof get_calls);
        TRY(check(get_calls(&hsm->calls), "list its functions", error));
    }

    CK_RV result = hsm->calls->C_Initialize(&arguments);
    return check(result == CKR_CRYPTOKI_ALREADY_INITIALIZED ? CKR_OK : result, "start", error);
}

/* A token's label is padded with spaces. */
static bool has_label(const CK_TOKEN_INFO *token, const char *label)
{
    size_t length = sizeof token->label;

    while (length > 0 && token->label[length - 1] == ' ')
        length--;
    return bytes_equal((struct bytes){token->label, length}, bytes_from_text(label));
}

static enum status find_slot(const struct hsm *hsm, CK_SLOT_ID *out, struct error *error)
{
    CK_SLOT_ID slots[SLOTS_MAX];
    CK_ULONG count = 0;
    size_t found = 0;

    /* Only a call with no room makes a module look for new tokens. */
    TRY(check(hsm->calls->C_GetSlotList(CK_TRUE, NULL, &count), "list its tokens", error));
    count = SLOTS_MAX;
    TRY(check(hsm->calls->C_GetSlotList(CK_TRUE, slots, &count), "list its tokens", error));
    for (size_t i = 0; i < count; i++) {
        CK_TOKEN_INFO token;

        if (hsm->calls->C_GetTokenInfo(slots[i], &token) == CKR_OK && has_label(&token, hsm->place.token)) {
            *out = slots[i];
            found++;
        }
    }
    if (found != 1)
        return FAIL(error, ERR_UNREACHABLE, "SIGNER_UNREACHABLE", "the HSM has %s token with the label \"%s\"",
                    found == 0 ? "no" : "more than one", hsm->place.token);
    return OK;
}

static enum status log_in(struct hsm *hsm, struct error *error)
{
    struct bytes pin = hsm->place.pin;
    struct login *login = hsm->login;

    pthread_mutex_lock(&login->lock);

    CK_RV result = login->has_wrong_pin
                       ? CKR_PIN_INCORRECT
                       : hsm->calls->C_Login(hsm->session, CKU_USER, (CK_UTF8CHAR *)pin.data, pin.length);
    bool is_wrong = result == CKR_PIN_INCORRECT || result == CKR_PIN_LEN_RANGE || result == CKR_PIN_INVALID;

    if (is_wrong && !login->has_wrong_pin)
        log_warning("the token \"%s\" refused the PIN, which will not be tried again", hsm->place.token);
    login->has_wrong_pin = is_wrong;
    pthread_mutex_unlock(&login->lock);
    if (is_wrong || result == CKR_PIN_LOCKED || result == CKR_PIN_EXPIRED)
        return FAIL(error, ERR_REMOTE, "WRONG_PIN", "the token \"%s\" says that the PIN is %s", hsm->place.token,
                    is_wrong ? "wrong" : "locked, or has expired");
    return check(result == CKR_USER_ALREADY_LOGGED_IN ? CKR_OK : result, "log in", error);
}

static void leave(struct hsm *hsm)
{
    if (hsm->session != CK_INVALID_HANDLE)
        (void)hsm->calls->C_CloseSession(hsm->session);
    hsm->session = CK_INVALID_HANDLE;
    hsm->key = CK_INVALID_HANDLE;
}

/* CK_INVALID_HANDLE if there is none. */
static enum status find_half(const struct hsm *hsm, CK_OBJECT_CLASS half, CK_OBJECT_HANDLE *out, struct error *error)
{
    CK_ATTRIBUTE wanted[] = {ATTRIBUTE(CKA_CLASS, half), {CKA_LABEL, (void *)hsm->place.key, strlen(hsm->place.key)}};
    CK_OBJECT_HANDLE found[2] = {CK_INVALID_HANDLE};
    CK_ULONG count = 0;

    TRY(check(hsm->calls->C_FindObjectsInit(hsm->session, wanted, COUNT_OF(wanted)), "look for the key", error));

    CK_RV result = hsm->calls->C_FindObjects(hsm->session, found, COUNT_OF(found), &count);
    (void)hsm->calls->C_FindObjectsFinal(hsm->session);
    TRY(check(result, "look for the key", error));
    if (count > 1)
        return FAIL(error, ERR_REMOTE, "SIGNER_REFUSED", "the token has more than one key with the label \"%s\"",
                    hsm->place.key);
    *out = count > 0 ? found[0] : CK_INVALID_HANDLE;
    return OK;
}

static enum status enter(struct hsm *hsm, CK_FLAGS flags, struct error *error)
{
    CK_SLOT_ID slot = 0;

    leave(hsm);
    TRY(load(hsm, error));
    TRY(find_slot(hsm, &slot, error));
    TRY(check(hsm->calls->C_OpenSession(slot, CKF_SERIAL_SESSION | flags, NULL, NULL, &hsm->session), "open a session",
              error));
    TRY(log_in(hsm, error));
    return find_half(hsm, CKO_PRIVATE_KEY, &hsm->key, error);
}

static enum status sign_digest(const struct hsm *hsm, struct hash digest, struct signature *out, struct error *error)
{
    CK_MECHANISM mechanism = {.mechanism = CKM_ECDSA};
    uint8_t both[sizeof out->r + sizeof out->s];
    CK_ULONG length = sizeof both;

    if (hsm->key == CK_INVALID_HANDLE)
        return FAIL(error, ERR_REMOTE, "SIGNER_REFUSED", "the token no longer has the key \"%s\"", hsm->place.key);
    TRY(check(hsm->calls->C_SignInit(hsm->session, &mechanism, hsm->key), "sign", error));
    TRY(check(hsm->calls->C_Sign(hsm->session, digest.bytes, sizeof digest.bytes, both, &length), "sign", error));
    if (length != sizeof both)
        return FAIL_MISBEHAVED(error, "the HSM gave a signature of %lu bytes", length);
    memcpy(out->r, both, sizeof out->r);
    memcpy(out->s, both + sizeof out->r, sizeof out->s);
    return OK;
}

/* A session can be lost at any time, as when the HSM restarts, so a failure gets one more try in a new one. */
static enum status sign(void *self, struct arena *arena, const struct signing *signing, struct signature *out,
                        struct error *error)
{
    struct hash digest = keccak256(signing->preimage);
    struct hsm *hsm = self;

    (void)arena;
    pthread_mutex_lock(&hsm->lock);

    enum status status = sign_digest(hsm, digest, out, error);
    if (status != OK) {
        status = enter(hsm, 0, error);
        if (status == OK)
            status = sign_digest(hsm, digest, out, error);
    }
    pthread_mutex_unlock(&hsm->lock);
    return status;
}

static void close_hsm(void *object)
{
    struct hsm *hsm = object;

    leave(hsm);
    pthread_mutex_destroy(&hsm->own_login.lock);
    pthread_mutex_destroy(&hsm->lock);
}

static struct hsm *make_hsm(struct arena *arena, struct pkcs11_place place)
{
    struct hsm *hsm = ARENA_NEW(arena, struct hsm, 1);

    hsm->place = place;
    hsm->login = &hsm->own_login;
    INVARIANT(pthread_mutex_init(&hsm->lock, NULL) == 0 && pthread_mutex_init(&hsm->own_login.lock, NULL) == 0);
    arena_defer(arena, close_hsm, hsm);
    return hsm;
}

struct signer pkcs11_signer(struct arena *arena, struct pkcs11_place place, struct address address)
{
    return (struct signer){.kind = "pkcs11", .address = address, .sign = sign, .self = make_hsm(arena, place)};
}

void pkcs11_share_login(const struct signer *signer, const struct signer *earlier)
{
    if (signer->sign != sign || earlier->sign != sign)
        return;

    const struct hsm *other = earlier->self;
    struct hsm *hsm = signer->self;
    if (text_equal(hsm->place.module, other->place.module) && text_equal(hsm->place.token, other->place.token) &&
        secrets_equal(hsm->place.pin, other->place.pin))
        hsm->login = other->login;
}

static enum status generate(struct hsm *hsm, struct error *error)
{
    static const CK_BBOOL yes = CK_TRUE;
    static const CK_BBOOL no = CK_FALSE;
    CK_MECHANISM mechanism = {.mechanism = CKM_EC_KEY_PAIR_GEN};
    CK_ATTRIBUTE label = {CKA_LABEL, (void *)hsm->place.key, strlen(hsm->place.key)};
    struct hash id = hash_random();
    CK_ATTRIBUTE public_half[] = {label, ATTRIBUTE(CKA_ID, id), ATTRIBUTE(CKA_TOKEN, yes), ATTRIBUTE(CKA_VERIFY, yes),
                                  ATTRIBUTE(CKA_EC_PARAMS, SECP256K1)};
    CK_ATTRIBUTE private_half[] = {label,
                                   ATTRIBUTE(CKA_ID, id),
                                   ATTRIBUTE(CKA_TOKEN, yes),
                                   ATTRIBUTE(CKA_PRIVATE, yes),
                                   ATTRIBUTE(CKA_SIGN, yes),
                                   ATTRIBUTE(CKA_DERIVE, no),
                                   ATTRIBUTE(CKA_SENSITIVE, yes),
                                   ATTRIBUTE(CKA_EXTRACTABLE, no)};
    CK_OBJECT_HANDLE unused;

    return check(hsm->calls->C_GenerateKeyPair(hsm->session, &mechanism, public_half, COUNT_OF(public_half),
                                               private_half, COUNT_OF(private_half), &unused, &hsm->key),
                 "make a key", error);
}

static enum status read_address(const struct hsm *hsm, struct address *out, struct error *error)
{
    uint8_t curve[256];
    uint8_t point[256];
    CK_ATTRIBUTE values[] = {ATTRIBUTE(CKA_EC_PARAMS, curve), ATTRIBUTE(CKA_EC_POINT, point)};
    CK_OBJECT_HANDLE half = CK_INVALID_HANDLE;
    struct public_key key;

    TRY(find_half(hsm, CKO_PUBLIC_KEY, &half, error));
    if (half == CK_INVALID_HANDLE)
        return FAIL(error, ERR_INPUT, "BAD_KEY", "the token has no public key with the label \"%s\"", hsm->place.key);

    CK_RV result = hsm->calls->C_GetAttributeValue(hsm->session, half, values, COUNT_OF(values));
    /* The standard wraps the point in DER, but some modules give it bare. */
    size_t start = values[1].ulValueLen == 2 + POINT_BYTES && point[0] == OCTET_STRING ? 2 : 0;
    if (result != CKR_OK || !bytes_equal((struct bytes){curve, values[0].ulValueLen}, BYTES_OF(SECP256K1)) ||
        values[1].ulValueLen != start + POINT_BYTES || point[start] != UNCOMPRESSED)
        return FAIL(error, ERR_INPUT, "BAD_KEY", "the key \"%s\" is not on the curve secp256k1", hsm->place.key);
    memcpy(key.bytes, point + start + 1, sizeof key.bytes);
    *out = address_from_public_key(key);
    return OK;
}

enum status pkcs11_provide_key(struct arena *arena, struct pkcs11_place place, struct pkcs11_key *out,
                               struct error *error)
{
    struct hsm *hsm = make_hsm(arena, place);
    CK_BBOOL was_always_sensitive = CK_FALSE;
    CK_BBOOL was_never_extractable = CK_FALSE;
    CK_ATTRIBUTE history[] = {ATTRIBUTE(CKA_ALWAYS_SENSITIVE, was_always_sensitive),
                              ATTRIBUTE(CKA_NEVER_EXTRACTABLE, was_never_extractable)};

    TRY(enter(hsm, 0, error));
    out->is_new = hsm->key == CK_INVALID_HANDLE;
    if (out->is_new) {
        TRY(enter(hsm, CKF_RW_SESSION, error));
        TRY(generate(hsm, error));
    }
    TRY(read_address(hsm, &out->address, error));
    TRY(check(hsm->calls->C_GetAttributeValue(hsm->session, hsm->key, history, COUNT_OF(history)), "describe the key",
              error));
    out->is_extractable = was_always_sensitive == CK_FALSE || was_never_extractable == CK_FALSE;
    return OK;
}
