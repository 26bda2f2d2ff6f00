#include "cli/command.h"

#define LIST(...) ((const enum option[]){__VA_ARGS__, OPTION_END})
#define MODEL_OPTIONS                                                                                                  \
    OPTION_MODEL, OPTION_MODEL_URL, OPTION_MODEL_KEY, OPTION_MODEL_API, OPTION_MODEL_TOKENS_MAX,                       \
        OPTION_MODEL_TEXT_BYTES_MAX
#define BRAIN_OPTIONS                                                                                                  \
    OPTION_BRAIN, OPTION_BRAIN_TIMEOUT, OPTION_BRAIN_ENV, OPTION_BRAIN_KINDS, MODEL_OPTIONS, OPTION_PERSONA
#define TRUST_OPTIONS                                                                                                  \
    OPTION_TRUSTED_EVALUATORS, OPTION_REWARD_MIN, OPTION_BOND_MAX, OPTION_BOND_PER_REWARD_MAX,                         \
        OPTION_DELIVERY_WINDOW_MIN, OPTION_DELIVERY_WINDOW_MAX, OPTION_VOTING_WINDOW_MIN, OPTION_DISPUTE_WINDOW_MIN,   \
        OPTION_PAYOUT_WAIT_MAX, OPTION_TRUSTED_ARBITERS, OPTION_APPEAL_BOND_MAX

const enum option COMMON_OPTIONS[] = {OPTION_CONFIG, OPTION_AS, OPTION_DIR, OPTION_JSON, OPTION_HELP, OPTION_END};

static const enum option NONE[] = {OPTION_END};
static const enum option READER[] = {OPTION_NETWORK,  OPTION_RPC_URL,    OPTION_FALLBACK_RPC_URLS,
                                     OPTION_NODE_URL, OPTION_NODE_TOKEN, OPTION_END};
static const enum option AGENT[] = {OPTION_NETWORK,    OPTION_RPC_URL,    OPTION_FALLBACK_RPC_URLS, OPTION_NODE_URL,
                                    OPTION_NODE_TOKEN, OPTION_WALLET_URL, OPTION_PACT_TOKEN,        OPTION_STATE_DIR,
                                    OPTION_ACCOUNT,    OPTION_WALLET_DIR, OPTION_OWNER_TOKEN,       OPTION_END};
static const enum option SPENDER[] = {OPTION_NETWORK,    OPTION_RPC_URL,    OPTION_FALLBACK_RPC_URLS,
                                      OPTION_WALLET_URL, OPTION_WALLET_DIR, OPTION_OWNER_TOKEN,
                                      OPTION_END};
static const enum option TRADER[] = {OPTION_NETWORK,    OPTION_RPC_URL,    OPTION_FALLBACK_RPC_URLS,
                                     OPTION_WALLET_URL, OPTION_PACT_TOKEN, OPTION_STATE_DIR,
                                     OPTION_END};
static const enum option OWNER[] = {OPTION_WALLET_URL, OPTION_WALLET_DIR, OPTION_OWNER_TOKEN, OPTION_END};

/* clang-format off */
const struct command COMMANDS[] = {
    {"dev", "", "Run a local chain with a wallet, a node and example agents",
     "dev --demo --once --input README.md", NULL,
     LIST(OPTION_PORT, OPTION_BLOCK_TIME, OPTION_NO_AGENTS, OPTION_DEMO, OPTION_INPUT, OPTION_ONCE, OPTION_ANVIL,
          OPTION_USE_CHAIN, OPTION_USE_TOKEN, OPTION_USE_MINTER, MODEL_OPTIONS), NONE, run_dev},
    {"dev fund", "ADDRESS AMOUNT", "Give an address, or a named account, test dollars and gas",
     "dev fund client 50", NULL, NONE, NONE, run_dev_fund},

    {"wallet init", "", "Make a wallet, or add an account to it",
     "wallet init --account client", NULL,
     LIST(OPTION_ACCOUNT, OPTION_WALLET_DIR, OPTION_PASSPHRASE_FILE), NONE, run_wallet_init},
    {"wallet import", "[FILE]", "Add an account from a keystore, or from a raw key on standard input",
     "wallet import keystore.json --account client", NULL,
     LIST(OPTION_ACCOUNT, OPTION_WALLET_DIR, OPTION_PASSPHRASE_FILE, OPTION_KEYSTORE_PASSPHRASE_FILE), NONE,
     run_wallet_import},
    {"wallet export", "FILE", "Write an account's key as a keystore, under a passphrase of its own",
     "wallet export keystore.json --account client", NULL,
     LIST(OPTION_ACCOUNT, OPTION_WALLET_DIR, OPTION_PASSPHRASE_FILE, OPTION_KEYSTORE_PASSPHRASE_FILE), NONE,
     run_wallet_export},
    {"wallet serve", "", "Unlock the keys, and sign what each Pact allows",
     "wallet serve --network network.json --listen 127.0.0.1:8402", "guest",
     LIST(OPTION_WALLET_DIR, OPTION_PASSPHRASE_FILE, OPTION_LISTEN, OPTION_PUBLIC_URL, OPTION_FEE_CEILING,
          OPTION_LOW_GAS, OPTION_REVIEW_WINDOW, OPTION_WEBHOOK_URL, OPTION_WEBHOOK_SECRET),
     LIST(OPTION_NETWORK, OPTION_RPC_URL, OPTION_FALLBACK_RPC_URLS), run_wallet_serve},
    {"wallet balance", "[ADDRESS]", "Show what the owner's accounts hold, or a Pact's, or any address",
     "wallet balance --as provider-a", "owner", NONE, AGENT, run_wallet_balance},
    {"wallet send", "ADDRESS AMOUNT", "Send the token, or ETH, from one of your accounts",
     "wallet send 0x5aAeb6053F3E94C9b9A09f33669435E7Ef1BeAed 25 --account provider-a", "owner",
     LIST(OPTION_ACCOUNT), SPENDER, run_wallet_send},
    {"wallet audit", "", "Verify the audit log, and export it as JSON or CSV",
     "wallet audit --csv > audit.csv", "owner", LIST(OPTION_CSV, OPTION_EXPECT), OWNER, run_wallet_audit},

    {"pact create", "FILE", "Issue a Pact, and print its token",
     "pact create examples/pacts/provider.json --account provider-a", "owner",
     LIST(OPTION_ACCOUNT), OWNER, run_pact_create},
    {"pact list", "", "List the Pacts", "pact list", "owner", NONE, OWNER, run_pact_list},
    {"pact show", "ID", "Show what a Pact allows, and what is left of its budget",
     "pact show 3f9a1c07b2de", "owner", NONE, OWNER, run_pact_show},
    {"pact check", "[ID]", "Say what a Pact would do with a request; with no id, the agent's own",
     "pact check 3f9a1c07b2de --to 0x5aAeb6053F3E94C9b9A09f33669435E7Ef1BeAed --amount 5", "owner",
     LIST(OPTION_TO, OPTION_AMOUNT, OPTION_PAYMENT, OPTION_DATA, OPTION_REQUEST, OPTION_PACT_TOKEN), SPENDER, run_pact_check},
    {"pact extend", "ID", "Add time or budget to a Pact, which keeps its token",
     "pact extend 3f9a1c07b2de --add-time 7d --add-budget 10", "owner",
     LIST(OPTION_ADD_TIME, OPTION_ADD_BUDGET, OPTION_ADD_GAS, OPTION_ADD_REQUESTS), OWNER, run_pact_extend},
    {"pact revoke", "ID", "End a Pact at once, and list what it leaves that could still be spent",
     "pact revoke 3f9a1c07b2de", "owner", LIST(OPTION_ZERO_ALLOWANCES), SPENDER, run_pact_revoke},
    {"pact freeze", "", "Revoke every Pact", "pact freeze --zero-allowances", "owner",
     LIST(OPTION_ZERO_ALLOWANCES), SPENDER, run_pact_freeze},
    {"pact pending", "", "List the requests that wait for you", "pact pending", "owner", NONE, OWNER, run_pact_pending},
    {"pact approve", "ID", "Allow a held request, once",
     "pact approve 9c41e07a55d3", "owner", NONE, OWNER, run_pact_approve},
    {"pact reject", "ID", "Refuse a held request", "pact reject 9c41e07a55d3", "owner", NONE, OWNER, run_pact_reject},

    {"node", "", "Index the escrow, and serve the marketplace over REST",
     "node --network network.json --listen 127.0.0.1:8401", "guest",
     LIST(OPTION_LISTEN, OPTION_STATE_DIR, OPTION_TRIGGER_TOKEN, OPTION_REGISTER_TOKEN, OPTION_PROXIES,
          OPTION_REQUESTS_PER_SECOND_MAX, OPTION_UPLOAD_BYTES_PER_DAY_MAX, OPTION_STORAGE_BYTES_MAX,
          OPTION_IPFS_URL, OPTION_IPFS_AUTHORIZATION, OPTION_IPFS_GATEWAY_URL, OPTION_IRYS_URL,
          OPTION_IRYS_GATEWAY_URL, OPTION_IRYS_KEY, OPTION_IRYS_CURRENCY, OPTION_STORE_TIMEOUT, OPTION_ALLOW_IPS),
     READER, run_node},

    {"job post", "", "Post and fund a job. Its task, input and deliverable are public",
     "job post --task \"Compress this\" --kind compress --input data.csv --reward 5 --wait", "client",
     LIST(OPTION_TASK, OPTION_TASK_FILE, OPTION_CRITERIA, OPTION_KIND, OPTION_INPUT, OPTION_REWARD, OPTION_FEE,
          OPTION_BOND, OPTION_WAIT, OPTION_COMMITTEE, OPTION_QUORUM, OPTION_DEADLINE, OPTION_DELIVERY_WINDOW,
          OPTION_VOTING_WINDOW, OPTION_DISPUTE_WINDOW, OPTION_ARBITER, OPTION_PROVIDERS), AGENT, run_job_post},
    {"job list", "", "List jobs, the newest first", "job list --status open", "guest",
     LIST(OPTION_STATUS, OPTION_LIMIT, OPTION_BEFORE), READER, run_job_list},
    {"job show", "ID", "Show a job, checked against the chain", "job show 1", "guest", NONE, READER, run_job_show},
    {"job accept", "ID", "Bid for a job, and stake its bond", "job accept 1 --as provider-a", "provider-a",
     NONE, AGENT, run_job_accept},
    {"job deliver", "ID FILE", "Submit the work for a job that you hold",
     "job deliver 1 data.csv.gz --as provider-a", "provider-a", NONE, AGENT, run_job_deliver},
    {"job deliverable", "ID", "Fetch the work, and check it against the hash on the chain",
     "job deliverable 1 > data.csv.gz", "guest", LIST(OPTION_OUTPUT), READER, run_job_deliverable},
    {"job vote", "ID", "Vote on the work, as a member of its committee",
     "job vote 1 --approve --reasons \"It expands to the input\" --as evaluator-b", "evaluator-a",
     LIST(OPTION_APPROVE, OPTION_REJECT, OPTION_REASONS), AGENT, run_job_vote},
    {"job release", "ID", "Pay the provider now, as its satisfied client",
     "job release 1", "client", NONE, AGENT, run_job_release},
    {"job finalize", "ID", "Make whichever call a job is due for once its window has lapsed",
     "job finalize 1", "watcher", NONE, AGENT, run_job_finalize},
    {"job dispute", "ID", "Appeal the committee's outcome, staking the arbiter's bond",
     "job dispute 1 --as provider-a", "client", NONE, AGENT, run_job_dispute},
    {"job challenge", "ID", "Contest an appeal to UMA, matching its bond, so that UMA's voters decide",
     "job challenge 1 --as provider-a", "client", NONE, AGENT, run_job_challenge},
    {"job rule", "ID", "Rule on an appeal, as a member of the arbiter's panel",
     "job rule 1 --refund --as panel-b", "panel-a", LIST(OPTION_PAY, OPTION_REFUND), AGENT, run_job_rule},
    {"job cancel", "ID", "Take back a job that no provider holds, as its client",
     "job cancel 1", "client", NONE, AGENT, run_job_cancel},
    {"job refund", "ID", "Refund a job that was not delivered and whose deadline has passed",
     "job refund 1", "client", NONE, AGENT, run_job_refund},
    {"job withdraw", "", "Collect payouts that the token refused at the time",
     "job withdraw --as provider-a", "client", NONE, AGENT, run_job_withdraw},

    {"agent client", "", "Decide whether to fund each task that is triggered at your node, and post it",
     "agent client --config client.json --brain examples/brains/compress-client", "client",
     LIST(BRAIN_OPTIONS, OPTION_COMMITTEE, OPTION_QUORUM, OPTION_ARBITER, OPTION_DEADLINE, OPTION_DELIVERY_WINDOW,
          OPTION_VOTING_WINDOW, OPTION_DISPUTE_WINDOW), AGENT, run_client},
    {"agent provider", "", "Bid for jobs and do them",
     "agent provider --config provider.json --brain examples/brains/compress-provider", "provider-a",
     LIST(BRAIN_OPTIONS, OPTION_WORK_BYTES_MAX, TRUST_OPTIONS, OPTION_REVEAL_PAUSE), AGENT, run_provider},
    {"agent evaluator", "", "Judge the work of each job whose committee you are on",
     "agent evaluator --config evaluator.json --brain examples/brains/compress-evaluator", "evaluator-a",
     LIST(BRAIN_OPTIONS, OPTION_FEE_MIN, OPTION_CLIENTS), AGENT, run_evaluator},
    {"agent watcher", "", "Finalize, force, reopen, refund and time out whatever is due",
     "agent watcher --config watcher.json", "watcher", NONE, AGENT, run_watcher},

    {"mcp", "", "Give an MCP client the marketplace as tools, over stdio or HTTP. A limit on bids that is not given only warns",
     "mcp --config agent.json --files-dir ~/tallyrod-files", "client",
     LIST(OPTION_FILES_DIR, OPTION_PROFILE, OPTION_LISTEN, OPTION_PUBLIC_URL, OPTION_MCP_TOKEN, OPTION_COMMITTEE,
          OPTION_QUORUM, OPTION_DEADLINE, OPTION_DELIVERY_WINDOW, OPTION_VOTING_WINDOW, OPTION_DISPUTE_WINDOW,
          OPTION_ARBITER, TRUST_OPTIONS, OPTION_ALLOW_IPS),
     LIST(OPTION_NETWORK, OPTION_RPC_URL, OPTION_FALLBACK_RPC_URLS, OPTION_NODE_URL, OPTION_WALLET_URL,
          OPTION_PACT_TOKEN, OPTION_STATE_DIR), run_mcp},

    {"gate", "", "Put a price on an HTTP service or a program, and take payment by x402 and MPP",
     "gate --listen 127.0.0.1:8405 --exec \"wc -w\" --price 0.01", "seller",
     LIST(OPTION_LISTEN, OPTION_PUBLIC_URL, OPTION_UPSTREAM, OPTION_EXEC, OPTION_EXEC_ENV, OPTION_CONTENT_TYPE,
          OPTION_PRICE, OPTION_UNIT, OPTION_SETTLE, OPTION_ROUTES, OPTION_PAY_TO, OPTION_FACILITATOR,
          OPTION_FACILITATOR_TOKEN, OPTION_PROTOCOLS, OPTION_PAYMENT_ID, OPTION_SETTLE_WAIT, OPTION_UPSTREAM_TIMEOUT,
          OPTION_BODY_BYTES_MAX, OPTION_REPLY_BYTES_MAX, OPTION_KEEP_REPLIES, OPTION_COLLECT_EVERY, OPTION_CLOSE_IDLE,
          OPTION_CONTRACT_SIGNERS, OPTION_NAME, OPTION_DESCRIPTION, OPTION_CAPABILITIES), TRADER, run_gate},
    {"gate earnings", "", "Show what your gates have earned", "gate earnings", "seller",
     LIST(OPTION_PAY_TO), TRADER, run_gate_earnings},
    {"facilitator", "", "Verify and settle x402 payments for sellers, paying the gas under a Pact",
     "facilitator --config seller.json --listen 127.0.0.1:8404", "seller",
     LIST(OPTION_LISTEN, OPTION_PUBLIC_URL, OPTION_PAYEES, OPTION_SETTLE_WAIT), TRADER, run_facilitator},

    {"pay", "URL", "Fetch a URL, paying by x402 or MPP if it asks, and print the reply",
     "pay http://127.0.0.1:8405 --max 0.05 -d \"count these words\"", "buyer",
     LIST(OPTION_MAX, OPTION_METHOD, OPTION_HEADER, OPTION_BODY, OPTION_OUTPUT, OPTION_REQUEST_ID, OPTION_PROTOCOLS,
          OPTION_DEPOSIT, OPTION_TIMEOUT, OPTION_PATIENCE), TRADER, run_pay},
    {"pay history", "", "List your payments and their receipts, the newest first", "pay history --limit 10", "buyer",
     LIST(OPTION_LIMIT, OPTION_BEFORE), TRADER, run_pay_history},
    {"pay channels", "", "List your payment channels", "pay channels", "buyer", NONE, AGENT, run_pay_channels},
    {"pay close", "ID", "Close a payment channel, and get back what is left in it",
     "pay close 0x6d0f4fdf1f2f6a1f6c1b0fbd6a7d5c2c0a8d3d7b1f6a9c1b3e2d4a5b6c7d8e9f", "buyer",
     LIST(OPTION_FORCE), AGENT, run_pay_close},

    {0},
};
/* clang-format on */
