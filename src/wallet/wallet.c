#include "wallet/wallet.h"

#include "base/clock.h"
#include "base/file.h"
#include "base/text.h"

#include "signer/pkcs11.h"
#include "wallet/reclaim.h"

static void wallet_close(void *object)
{
    struct wallet *wallet = object;

    for (size_t i = 0; i < wallet->account_count; i++)
        pthread_mutex_destroy(&wallet->accounts[i].sending);
    pthread_mutex_destroy(&wallet->vault_channels.lock);
    ledger_close(&wallet->ledger);
}

static enum status check_party(struct wallet *wallet, struct arena *arena, struct keyring keyring,
                               const struct account *account, struct error *error)
{
    const struct parties *parties = &account->share->parties;

    if (wallet->identity.seed == NULL)
        TRY(signers_identity(arena, keyring, false, &wallet->identity, error));
    if (parties_find(parties, wallet->identity.id) == parties->count)
        return FAIL_HINT(error, ERR_INPUT, "NO_IDENTITY", "bring back the identity.json that was beside it",
                         "the share of \"%s\" was made under another identity", account->name);
    return OK;
}

static enum status unlock_accounts(struct wallet *wallet, struct arena *arena, struct keyring keyring,
                                   const char *const *names, struct error *error)
{
    struct signer_means means = {wallet->chain.http, wallet->rules.signer_timeout_ms, wallet->hub};
    const struct network *network = wallet->ledger.network;
    size_t count = 0;

    while (names[count] != NULL)
        count++;
    wallet->accounts = ARENA_NEW(arena, struct account, count);
    for (size_t i = 0; i < count; i++) {
        struct account *account = &wallet->accounts[i];

        TRY(signers_open(arena, keyring, names[i], means, &account->signer, &account->share, error));
        if (address_family(account->signer.address) != network->family)
            return FAIL_HINT(error, ERR_INPUT, "WRONG_CHAIN",
                             "keep a wallet's folder for each kind of chain; `wallet init --chain` makes one",
                             "the account \"%s\" is for %s chains, and the network file is for %s", names[i],
                             FAMILY_NAMES[address_family(account->signer.address)], FAMILY_NAMES[network->family]);
        INVARIANT(pthread_mutex_init(&account->sending, NULL) == 0);
        wallet->account_count++;
        account->name = names[i];
        account->sent_ms = clock_monotonic_ms();
        if (account->share != NULL)
            TRY(check_party(wallet, arena, keyring, account, error));
        account->sender = (struct sender){.rpc = wallet->chain,
                                          .db = wallet->ledger.db,
                                          .chain_id = network->chain_id,
                                          .confirmations = network->confirmations,
                                          .fee_ceiling = u256_from_amount(wallet->rules.fee_ceiling),
                                          .account = account->signer.address,
                                          .signer = &account->signer,
                                          .books = reclaim_sender_books(&wallet->ledger)};
        for (size_t j = 0; j < i; j++) {
            pkcs11_share_login(&account->signer, &wallet->accounts[j].signer);
            /* Each would have a sender of its own, and the two would fight over the nonce. */
            if (address_equal(wallet->accounts[j].sender.account, account->sender.account))
                return FAIL_HINT(error, ERR_INPUT, "DUPLICATE_KEY", "remove one of them from the wallet's keys/",
                                 "the accounts \"%s\" and \"%s\" have the same key", names[j], names[i]);
        }
    }
    return OK;
}

enum status wallet_open(struct arena *arena, struct keyring keyring, struct rpc chain, const struct network *network,
                        struct wallet_rules rules, struct wallet **out, struct error *error)
{
    struct wallet *wallet = ARENA_NEW(arena, struct wallet, 1);
    const char *folder = keyring.folder;
    const char *owner_token;
    const char **names;

    TRY(keyring_names(arena, folder, &names, error));
    TRY_IN(file_lock(arena, path_join(arena, folder, "lock"), error), error, "cannot serve this wallet twice");
    TRY(keyring_read_owner_token(arena, folder, &owner_token, error));
    *wallet = (struct wallet){.chain = chain, .rules = rules, .owner_token_hash = sha256(bytes_from_text(owner_token))};
    INVARIANT(pthread_mutex_init(&wallet->vault_channels.lock, NULL) == 0);
    wallet->passes = ARENA_NEW(arena, struct passes, 1);
    INVARIANT(pthread_mutex_init(&wallet->passes->lock, NULL) == 0);
    arena_defer(arena, wallet_close, wallet);
    TRY(ledger_open(arena, folder, network, &wallet->ledger, error));
    wallet->hub = hub_make(arena, rules.signer_timeout_ms);
    *out = wallet;
    return unlock_accounts(wallet, arena, keyring, names, error);
}

enum status wallet_check_owner(const struct wallet *wallet, const char *token, struct error *error)
{
    if (token == NULL || !hash_equal(sha256(bytes_from_text(token)), wallet->owner_token_hash))
        return FAIL_HINT(error, ERR_UNAUTHORIZED, "NOT_OWNER", "it is in the file owner-token, in the wallet's folder",
                         "this needs the owner's token");
    return OK;
}

enum status wallet_check_overseer(const struct wallet *wallet, const char *token, struct error *error)
{
    if (passes_have(wallet->passes, PASS_SESSION, token, clock_now_s()))
        return OK;
    return wallet_check_owner(wallet, token, error);
}

enum status wallet_find_named(const struct wallet *wallet, struct arena *arena, const char *name, struct account **out,
                              struct error *error)
{
    struct buffer names = {.arena = arena};

    for (size_t i = 0; i < wallet->account_count; i++) {
        *out = &wallet->accounts[i];
        if (text_equal((*out)->name, name))
            return OK;
        buffer_format(&names, "%s%s", i > 0 ? ", " : "", (*out)->name);
    }
    return FAIL_HINT(error, ERR_INPUT, "UNKNOWN_ACCOUNT",
                     "name one of those with --account, or add it with `tallyrod wallet init` and restart the wallet",
                     "the wallet has no account \"%s\", only %s", name, buffer_text(&names));
}

enum status wallet_find_account(const struct wallet *wallet, const struct grant *grant, struct account **out,
                                struct error *error)
{
    for (size_t i = 0; i < wallet->account_count; i++) {
        *out = &wallet->accounts[i];
        if (address_equal((*out)->sender.account, grant->account))
            return OK;
    }
    return FAIL(error, ERR_CONFLICT, "KEY_MISSING", "the wallet no longer has the key of %s, which Pact \"%s\" is for",
                address_format(grant->account).text, grant->pact.name);
}
