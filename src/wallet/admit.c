#include "wallet/admit.h"

#include "base/clock.h"
#include "base/log.h"
#include "base/text.h"
#include "codec/hex.h"
#include "codec/json.h"
#include "db/column.h"
#include "wallet/deposits.h"
#include "wallet/on_stellar.h"
#include <time.h>

/* The key in memory that signs this request, or NULL: the account's own, or that of one of its channels. */
static enum status find_key(const struct admission *admission, struct arena *arena, const struct account *account,
                            const struct key **out, struct error *error)
{
    const struct channel_intent *channel = &admission->ask->intent.channel;
    struct address signer;
    struct hash salt;

    *out = account->signer.key;
    if (account->share == NULL || channel->step != CHANNEL_STEP_VOUCHER)
        return OK;
    TRY(deposits_read_signer(admission->wallet->ledger, arena, channel->id, &salt, &signer, error));

    const struct key *key = share_channel_key(arena, account->share, salt);
    *out = address_equal(address_from_public_key(key_public(key)), signer) ? key : NULL;
    return OK;
}

/* Such a signer may sign the same thing in another way each time. But a call that carries a signature must be the same
 * when it is tried again, or no approval would match it. So for typed data the first is kept. */
static enum status obtain_signature(const struct admission *admission, struct arena *arena, const struct signer *signer,
                                    const char **out, struct error *error)
{
    const struct ask *ask = admission->ask;
    struct db_value digest = db_hash(&ask->key.contents);
    struct db_value pact = db_text(admission->grant->id);
    struct db *db = admission->wallet->ledger.db;
    struct signature signature;
    struct signing signing;
    struct db_rows rows;

    TRY(db_read(db, arena, SQL("SELECT signature FROM signatures WHERE pact = $1 AND digest = $2", pact, digest), &rows,
                error));
    if (rows.count > 0) {
        *out = rows.at[0][0].text;
        return OK;
    }
    TRY(ask_read_signing(ask->method, field_root(arena, ask->parameters, "params"), &signing, error));
    TRY(signer_sign(signer, arena, &signing, &signature, error));
    *out = hex_encode(arena, signature_encode(arena, &signature));
    if (signing.typed_data == NULL)
        return OK;
    return db_write(db,
                    SQL("INSERT INTO signatures (pact, digest, signature) VALUES ($1, $2, $3) ON CONFLICT DO NOTHING",
                        pact, digest, db_text(*out)),
                    error);
}

/* Such a signer can fail, so the charge comes after it, and the signature stays here until that is on disk. */
static enum status sign_elsewhere(struct admission *admission, struct arena *arena, const struct signer *signer,
                                  const char **out, struct error *error)
{
    TRY(admission_weigh(admission, arena, AMOUNT_ZERO, error));
    if (admission->earlier == NULL || admission->earlier[0] == '\0') {
        TRY(obtain_signature(admission, arena, signer, out, error));
        TRY(admission_charge(admission, arena, (struct answer){.result = *out}, error));
    }
    if (admission->earlier != NULL && admission->earlier[0] != '\0')
        *out = admission->earlier;
    return OK;
}

/* A key signs the same thing alike each time, so no result is stored: a repeated request is signed again. */
static enum status sign(struct admission *admission, struct arena *arena, const struct account *account,
                        const char **out, struct error *error)
{
    const struct key *key;

    TRY(find_key(admission, arena, account, &key, error));
    if (key == NULL)
        return sign_elsewhere(admission, arena, &account->signer, out, error);
    TRY(admission_charge(admission, arena, (struct answer){.result = ""}, error));

    struct signature signature = key_sign(key, admission->ask->key.contents);
    *out = hex_encode(arena, signature_encode(arena, &signature));
    return OK;
}

static enum status keep_in_outbox(struct books books, struct address account, const struct attempt *attempt,
                                  struct error *error)
{
    return outbox_add(books.transaction, account, attempt, error);
}

/* The Pact is asked first so that a denial comes before any word from the chain, and last to charge. A signer that is
 * elsewhere is not troubled for gas that the Pact lacks. */
static enum status send_in_turn(struct admission *admission, struct arena *arena, const struct sender *sender,
                                struct sender_streak *streak, const char **out, json_t **out_revert,
                                struct error *error)
{
    struct attempt attempt;

    TRY(admission_weigh(admission, arena, AMOUNT_ZERO, error));
    if (admission->earlier != NULL) {
        *out = admission->earlier;
        *streak = (struct sender_streak){0};
        TRY(hash_parse(*out, &attempt.origin, error));
        return sender_repeat(sender, arena, attempt.origin, error);
    }
    TRY(sender_prepare(sender, streak, arena, admission->ask->call, admission->ask->value, &attempt, out_revert,
                       error));
    if (sender->signer->key == NULL)
        TRY(admission_weigh(admission, arena, attempt_gas_cost(&attempt), error));
    TRY(sender_sign(sender, arena, &attempt, error));
    *out = text_format(arena, "%s", hash_format(attempt.hash).text);
    TRY(admission_charge(admission, arena, (struct answer){*out, &attempt, keep_in_outbox}, error));
    log_info("%s of %s was sent as %s", admission->ask->intent.function, admission->grant->id, *out);
    return sender_broadcast(sender, arena, &attempt, error);
}

/* A signer that is elsewhere can take seconds over each transaction in the queue, or over failing to sign it. */
static enum status await_turn(const struct wallet *wallet, struct account *account, struct error *error)
{
    int64_t deadline_ms = clock_monotonic_ms() + wallet->rules.signer_timeout_ms;
    struct timespec deadline = {deadline_ms / 1000, deadline_ms % 1000 * 1000000};
    bool is_first = account->queued++ == 0;

    if (account->signer.key != NULL) {
        pthread_mutex_lock(&account->sending);
    } else if (pthread_mutex_clocklock(&account->sending, CLOCK_MONOTONIC, &deadline) != 0) {
        account->queued--;
        return FAIL_HINT(error, ERR_UNREACHABLE, "SIGNER_BUSY", "nothing was charged; try again",
                         "the account's signer has been busy with its other transactions for too long");
    }
    /* The last of a streak may have given up waiting, and so not ended it. */
    if (is_first)
        account->streak = (struct sender_streak){0};
    return OK;
}

enum status admit(struct wallet *wallet, struct arena *arena, struct grant *grant, struct ask *ask,
                  const char **out_result, json_t **out_revert, struct error *error)
{
    struct admission admission = {.wallet = wallet, .grant = grant, .ask = ask};
    struct account *account;

    TRY(wallet_find_account(wallet, grant, &account, error));
    TRY(admission_complete(&admission, arena, error));
    if (wallet->chain.family == FAMILY_STELLAR)
        return stellar_admit(&admission, arena, account, out_result, error);
    if (!ask->is_transaction)
        return sign(&admission, arena, account, out_result, error);

    TRY(await_turn(wallet, account, error));

    enum status status =
        send_in_turn(&admission, arena, &account->sender, &account->streak, out_result, out_revert, error);
    if (--account->queued == 0 || status != OK)
        account->streak = (struct sender_streak){0};
    account->sent_ms = clock_monotonic_ms();
    pthread_mutex_unlock(&account->sending);
    return status;
}

static enum status dry_run(struct wallet *wallet, struct grant *grant, struct field request, json_t *verdict,
                           struct error *error)
{
    const struct network *network = wallet->ledger.network;
    struct arena *arena = request.arena;
    struct assessment assessment;
    struct books books;
    const char *method;
    struct ask ask;

    TRY(field_text(field_get(request, "method"), &method, error));
    TRY(ask_read(network, grant, method, field_get(request, "params"), NULL, &ask, error));
    TRY(admission_complete(&(struct admission){.wallet = wallet, .grant = grant, .ask = &ask}, arena, error));
    json_put(verdict, "description", json_make(arena, "s", intent_describe(arena, network, &ask.intent)));
    TRY(ledger_begin(wallet->ledger, arena, DB_READ, &books, error));
    TRY(db_end(books.transaction, spend_assess(books, grant, &ask.intent, AMOUNT_ZERO, &assessment, error), error));
    if (assessment.review_reason != NULL)
        return FAIL(error, ERR_PENDING, "PENDING_APPROVAL", "it would wait for the owner's approval, because %s",
                    assessment.review_reason);
    return OK;
}

enum status admit_check(struct wallet *wallet, struct grant *grant, struct field request, json_t **out,
                        struct error *error)
{
    struct arena *arena = request.arena;

    *out = json_make(arena, "{ss sn}", "decision", "allow", "description");
    enum status status = dry_run(wallet, grant, request, *out, error);
    if (status != ERR_DENIED && status != ERR_PENDING)
        return status;
    INVARIANT(
        json_object_update(*out, json_make(arena, "{ss ss ss ss}", "decision", status == ERR_DENIED ? "deny" : "hold",
                                           "code", error->code, "detail", error->detail, "hint", error->hint)) == 0);
    return OK;
}

enum status admit_recall(struct wallet *wallet, struct arena *arena, const struct grant *grant, const struct ask *ask,
                         const char **out_hash, struct error *error)
{
    struct books books;

    *out_hash = NULL;
    if (!ask->is_transaction)
        return OK;
    TRY(ledger_begin(wallet->ledger, arena, DB_READ, &books, error));
    return db_end(books.transaction, ledger_recall(books, grant->id, ask->key, out_hash, error), error);
}
