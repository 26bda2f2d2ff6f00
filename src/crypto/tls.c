#include "crypto/tls.h"

#include <errno.h>
#include <openssl/err.h>
#include <openssl/ssl.h>
#include <stdlib.h>
#include <string.h>

struct tls_circle {
    SSL_CTX *context;
    const struct hash *others;
    size_t count;
};

struct tls {
    SSL *ssl;
    struct hash peer; /* as it claims, until the handshake is over */
    bool is_stranger;
};

static int check_peer(X509_STORE_CTX *store, void *context)
{
    const struct tls_circle *circle = context;
    struct tls *tls = SSL_get_app_data(X509_STORE_CTX_get_ex_data(store, SSL_get_ex_data_X509_STORE_CTX_idx()));
    const EVP_PKEY *key = X509_get0_pubkey(X509_STORE_CTX_get0_cert(store));
    size_t length = sizeof tls->peer.bytes;

    if (key != NULL && EVP_PKEY_get_id(key) == EVP_PKEY_ED25519 &&
        EVP_PKEY_get_raw_public_key(key, tls->peer.bytes, &length) == 1) {
        for (size_t i = 0; i < circle->count; i++) {
            if (hash_equal(tls->peer, circle->others[i]))
                return 1;
        }
    }
    tls->is_stranger = true;
    X509_STORE_CTX_set_error(store, X509_V_ERR_CERT_REJECTED);
    return 0;
}

static void give_certificate(SSL_CTX *context, struct identity own)
{
    EVP_PKEY *key = EVP_PKEY_new_raw_private_key(EVP_PKEY_ED25519, NULL, own.seed, IDENTITY_SEED_BYTES);
    X509 *certificate = X509_new();

    INVARIANT(key != NULL && certificate != NULL);
    INVARIANT(X509_gmtime_adj(X509_getm_notBefore(certificate), 0) != NULL);
    INVARIANT(X509_gmtime_adj(X509_getm_notAfter(certificate), 0) != NULL);
    INVARIANT(X509_set_pubkey(certificate, key) == 1 && X509_sign(certificate, key, NULL) > 0);
    INVARIANT(SSL_CTX_use_certificate(context, certificate) == 1 && SSL_CTX_use_PrivateKey(context, key) == 1);
    X509_free(certificate);
    EVP_PKEY_free(key);
}

static void free_context(void *context)
{
    SSL_CTX_free(context);
}

struct tls_circle *tls_circle_make(struct arena *arena, struct identity own, const struct hash *others, size_t count)
{
    struct tls_circle *circle = ARENA_NEW(arena, struct tls_circle, 1);
    SSL_CTX *context = SSL_CTX_new(TLS_method());

    INVARIANT(context != NULL && SSL_CTX_set_min_proto_version(context, TLS1_3_VERSION) == 1);
    arena_defer(arena, free_context, context);
    *circle = (struct tls_circle){context, others, count};
    give_certificate(context, own);
    SSL_CTX_set_verify(context, SSL_VERIFY_PEER | SSL_VERIFY_FAIL_IF_NO_PEER_CERT, NULL);
    SSL_CTX_set_cert_verify_callback(context, check_peer, circle);
    SSL_CTX_set_session_cache_mode(context, SSL_SESS_CACHE_OFF);
    INVARIANT(SSL_CTX_set_num_tickets(context, 0) == 1);
    /* Frames carry their lengths, so one that is cut short shows without TLS's own farewell. */
    SSL_CTX_set_options(context, SSL_OP_NO_TICKET | SSL_OP_IGNORE_UNEXPECTED_EOF);
    SSL_CTX_set_mode(context, SSL_MODE_ENABLE_PARTIAL_WRITE | SSL_MODE_ACCEPT_MOVING_WRITE_BUFFER);
    return circle;
}

struct tls *tls_open(struct tls_circle *circle, int fd, bool is_caller)
{
    struct tls *tls = calloc(1, sizeof *tls);

    INVARIANT(tls != NULL);
    tls->ssl = SSL_new(circle->context);
    INVARIANT(tls->ssl != NULL && SSL_set_fd(tls->ssl, fd) == 1 && SSL_set_app_data(tls->ssl, tls) == 1);
    if (is_caller)
        SSL_set_connect_state(tls->ssl);
    else
        SSL_set_accept_state(tls->ssl);
    return tls;
}

void tls_close(struct tls *tls)
{
    if (tls != NULL)
        SSL_free(tls->ssl);
    free(tls);
}

static enum status explain(const struct tls *tls, int result, bool *out_wants_write, struct error *error)
{
    int cause = errno;
    int kind = SSL_get_error(tls->ssl, result);
    unsigned long reason = ERR_peek_error();

    ERR_clear_error();
    *out_wants_write = kind == SSL_ERROR_WANT_WRITE;
    if (kind == SSL_ERROR_NONE || kind == SSL_ERROR_WANT_READ || kind == SSL_ERROR_WANT_WRITE)
        return OK;
    if (tls->is_stranger)
        return FAIL(error, ERR_UNAUTHORIZED, "UNKNOWN_PARTY", "its id, %s, is not that of a party to our keys",
                    hash_format(tls->peer).text);
    if (ERR_GET_REASON(reason) == SSL_R_SSLV3_ALERT_BAD_CERTIFICATE)
        return FAIL(error, ERR_UNAUTHORIZED, "UNKNOWN_PARTY", "it does not know our id");

    const char *words = kind == SSL_ERROR_SSL ? ERR_reason_error_string(reason) : NULL;
    if (kind == SSL_ERROR_SYSCALL && cause != 0)
        words = strerror(cause);
    return FAIL(error, ERR_UNREACHABLE, "UNREACHABLE", "%s", words != NULL ? words : "the connection was closed");
}

enum status tls_read(struct tls *tls, uint8_t *out, size_t room, size_t *out_count, bool *out_wants_write,
                     struct error *error)
{
    ERR_clear_error();
    *out_count = 0;
    errno = 0;
    return explain(tls, SSL_read_ex(tls->ssl, out, room, out_count), out_wants_write, error);
}

enum status tls_write(struct tls *tls, struct bytes bytes, size_t *out_count, bool *out_wants_write,
                      struct error *error)
{
    ERR_clear_error();
    *out_count = 0;
    errno = 0;
    return explain(tls, SSL_write_ex(tls->ssl, bytes.data, bytes.length, out_count), out_wants_write, error);
}

struct hash tls_peer(const struct tls *tls)
{
    INVARIANT(SSL_is_init_finished(tls->ssl));
    return tls->peer;
}
