#include "wallet/schema.h"

#include "chain/outbox.h"
#include "chain/soroban_sender.h"

/* Amounts are base units as decimal text, since they can pass 64 bits. Where a row can be the owner's own, its `pact`
 * is no Pact's id. Keys lead with a time or a sequence where they can, so that a large ledger still only appends. */
static const char *const MIGRATIONS[] = {
    "CREATE TABLE pacts ("
    "    id TEXT PRIMARY KEY,"
    "    token_hash BYTEA NOT NULL UNIQUE,"
    "    document TEXT NOT NULL,"
    "    account BYTEA NOT NULL,"
    "    created_s BIGINT NOT NULL,"
    "    expires_s BIGINT NOT NULL,"
    "    revoked BIGINT NOT NULL,"
    "    requests BIGINT NOT NULL,"
    "    spent_token TEXT NOT NULL,"
    "    spent_native TEXT NOT NULL,"
    "    spent_gas TEXT NOT NULL,"
    "    denial_day BIGINT NOT NULL DEFAULT 0,"
    "    denials BIGINT NOT NULL DEFAULT 0);"

    /* One row for each policy that allowed a request. `sequence` counts a policy's rows and `total` sums them, so
     * its use over any period is the difference of two rows. */
    "CREATE TABLE usage ("
    "    pact TEXT NOT NULL,"
    "    policy BIGINT NOT NULL,"
    "    at_s BIGINT NOT NULL,"
    "    sequence BIGINT NOT NULL,"
    "    total TEXT NOT NULL,"
    "    PRIMARY KEY (pact, policy, at_s, sequence)) WITHOUT ROWID;"

    /* Signatures that are out, until the chain is past their time. `policies` is a mask of those that counted it. */
    "CREATE TABLE authorizations ("
    "    valid_before_s BIGINT NOT NULL,"
    "    key BYTEA NOT NULL,"
    "    pact TEXT NOT NULL,"
    "    authority BIGINT NOT NULL,"
    "    nonce BYTEA NOT NULL,"
    "    payee BYTEA NOT NULL,"
    "    amount TEXT NOT NULL,"
    "    policies BIGINT NOT NULL,"
    "    approved_digest BYTEA,"
    "    PRIMARY KEY (valid_before_s, key, pact)) WITHOUT ROWID;"

    /* What a Pact has been charged for allowing a spender, and has not yet drawn on. */
    "CREATE TABLE credits ("
    "    pact TEXT NOT NULL,"
    "    spender BYTEA NOT NULL,"
    "    amount TEXT NOT NULL,"
    "    policies BIGINT NOT NULL,"
    "    PRIMARY KEY (pact, spender));"

    /* Calls whose fate is not yet known. What each does is read again from its transaction. `bond_job` is the
     * job in which it would stake a provider's bond, or 0. */
    "CREATE TABLE calls ("
    "    origin BYTEA PRIMARY KEY,"
    "    pact TEXT NOT NULL,"
    "    request_id TEXT,"
    "    charged TEXT NOT NULL,"
    "    credit_used TEXT NOT NULL,"
    "    gas TEXT NOT NULL,"
    "    recipient BYTEA NOT NULL,"
    "    value TEXT NOT NULL,"
    "    data BYTEA NOT NULL,"
    "    bond_job BIGINT NOT NULL);"

    /* Money in jobs that have not ended. The lowest `turn` is looked at next. */
    "CREATE TABLE stakes ("
    "    escrow BYTEA NOT NULL,"
    "    job BIGINT NOT NULL,"
    "    account BYTEA NOT NULL,"
    "    stake BIGINT NOT NULL,"
    "    pact TEXT NOT NULL,"
    "    amount TEXT NOT NULL,"
    "    terms BYTEA NOT NULL,"
    "    block BIGINT NOT NULL,"
    "    turn BIGINT NOT NULL,"
    "    PRIMARY KEY (escrow, job, account, stake));"

    "CREATE TABLE requests ("
    "    pact TEXT NOT NULL,"
    "    id TEXT NOT NULL,"
    "    contents BYTEA NOT NULL,"
    "    result TEXT NOT NULL,"
    "    PRIMARY KEY (pact, id)) WITHOUT ROWID;",

    "CREATE TABLE holds ("
    "    id TEXT PRIMARY KEY,"
    "    pact TEXT NOT NULL,"
    "    contents BYTEA NOT NULL,"
    "    request_id TEXT,"
    "    state TEXT NOT NULL,"
    "    created_s BIGINT NOT NULL,"
    "    ends_s BIGINT NOT NULL,"
    "    request TEXT NOT NULL,"
    "    description TEXT NOT NULL,"
    "    reason TEXT NOT NULL);"
    "CREATE INDEX holds_by_contents ON holds (pact, contents);"
    "CREATE INDEX holds_by_request_id ON holds (pact, request_id);"
    "CREATE INDEX holds_by_state ON holds (state, ends_s);"

    "CREATE TABLE audit (sequence INTEGER PRIMARY KEY, entry TEXT NOT NULL, hash BYTEA NOT NULL);"

    /* `due_s` is NULL once it has been delivered or given up. */
    "CREATE TABLE notices (id TEXT PRIMARY KEY, body TEXT NOT NULL, tries BIGINT NOT NULL, due_s BIGINT);"
    "CREATE INDEX due_notices ON notices (due_s) WHERE due_s IS NOT NULL;" OUTBOX_TABLES,

    /* Money in channels that have not ended. `open_calls` counts those that add to it and whose fate is not known. */
    "CREATE TABLE deposits ("
    "    channel BYTEA PRIMARY KEY,"
    "    contract BYTEA NOT NULL,"
    "    pact TEXT NOT NULL,"
    "    payee BYTEA NOT NULL,"
    "    amount TEXT NOT NULL,"
    "    open_calls BIGINT NOT NULL,"
    "    turn BIGINT NOT NULL);",

    /* Plans that Pacts have signed. `terms` is a hash of what their tasks would show. One is settled once what it did
     * not spend has been given back. */
    "CREATE TABLE plans ("
    "    pact TEXT NOT NULL,"
    "    vault BYTEA NOT NULL,"
    "    task BYTEA NOT NULL,"
    "    terms BYTEA NOT NULL,"
    "    nonce BYTEA NOT NULL,"
    "    cost TEXT NOT NULL,"
    "    valid_before_s BIGINT NOT NULL,"
    "    policies BIGINT NOT NULL,"
    "    approved_digest BYTEA,"
    "    is_settled BIGINT NOT NULL,"
    "    turn BIGINT NOT NULL,"
    "    PRIMARY KEY (pact, vault, task, terms));"
    "CREATE INDEX open_plans ON plans (turn) WHERE is_settled = 0;",

    /* Only for finding entries: one of AUDIT_KIND_NAMES, or NULL. A quote within any text of an entry is escaped. */
    "ALTER TABLE audit ADD COLUMN kind TEXT;"
    "UPDATE audit SET kind = 'denial' WHERE entry LIKE '%\"event\":\"denied\"%' OR entry LIKE "
    "'%\"event\":\"flooded\"%';"
    "UPDATE audit SET kind = 'freeze' WHERE entry LIKE '%\"event\":\"revoked\"%';"
    "UPDATE audit SET kind = 'review' WHERE entry LIKE '%\"event\":\"held\"%' OR entry LIKE '%\"event\":\"approved\"%'"
    "    OR entry LIKE '%\"event\":\"rejected\"%' OR entry LIKE '%\"event\":\"lapsed\"%';"
    "CREATE INDEX notable_audit ON audit (sequence, kind) WHERE kind IS NOT NULL;",

    /* What a channel was opened with, to find its key; and a co-signer's open calls, with the head when each came. */
    "ALTER TABLE deposits ADD COLUMN salt BYTEA;"
    "ALTER TABLE deposits ADD COLUMN signer BYTEA;"
    "CREATE TABLE cosigned ("
    "    origin BYTEA PRIMARY KEY,"
    "    account BYTEA NOT NULL,"
    "    nonce BIGINT NOT NULL,"
    "    block BIGINT NOT NULL,"
    "    late_signings BIGINT NOT NULL DEFAULT 0);" /* since its Pact ended */
    "CREATE INDEX cosigned_by_nonce ON cosigned (account, nonce);"

    /* The last block by which a co-signer has settled calls. */
    "CREATE TABLE cosigned_horizons (account BYTEA PRIMARY KEY, block BIGINT NOT NULL);"

    /* Of typed data, by signers that sign the same thing in another way each time. */
    "CREATE TABLE signatures ("
    "    pact TEXT NOT NULL,"
    "    digest BYTEA NOT NULL,"
    "    signature TEXT NOT NULL,"
    "    PRIMARY KEY (pact, digest)) WITHOUT ROWID;",

    SOROBAN_SENDER_TABLES,
};

const struct db_schema LEDGER_SCHEMA = {"wallet", MIGRATIONS, COUNT_OF(MIGRATIONS)};
