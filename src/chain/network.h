/* A network file: one chain, and Tallyrod's contracts on it. Everyone who takes part reads the same one. */
#ifndef TALLYROD_CHAIN_NETWORK_H
#define TALLYROD_CHAIN_NETWORK_H

#include "evm/field.h"

struct token {
    struct address address;
    const char *name; /* with the version, of its EIP-712 domain; or on Stellar, the asset as CODE:ISSUER */
    const char *version;
    struct asset asset;
};

enum { FALLBACK_URLS_MAX = 7, CONFIRMATIONS_DEFAULT = 2, CONFIRMATIONS_MAX = 10000 };
enum { NETWORK_POLL_MS_MIN = 10, NETWORK_POLL_MS_DEFAULT = 2000, NETWORK_POLL_MS_MAX = 600000 };

enum contract {
    CONTRACT_ESCROW,
    CONTRACT_ARBITER,
    CONTRACT_UMA_ARBITER,
    CONTRACT_CHANNEL,
    CONTRACT_VAULT,
    CONTRACT_IDENTITY_REGISTRY,
    CONTRACT_REPUTATION_REGISTRY,
};
enum { CONTRACT_COUNT = CONTRACT_REPUTATION_REGISTRY + 1 };

/* A Stellar network has a token and a vault, no other contract, no fallbacks and no confirmations. */
struct network {
    enum family family;
    int64_t chain_id; /* 0 on Stellar, which has this instead: */
    const char *passphrase;
    const char *rpc_url;
    const char *fallback_urls[FALLBACK_URLS_MAX];
    size_t fallback_count;
    const char *node_url;
    const char *explorer_url; /* whose /tx/HASH shows a transaction; or NULL */
    struct token token;
    struct address escrow;
    struct address arbiter;
    struct address uma_arbiter;       /* or zero */
    struct address channel;           /* or zero */
    struct address vault;             /* or zero */
    struct address identity_registry; /* ERC-8004's two; or zero */
    struct address reputation_registry;
    struct hash creations[CONTRACT_COUNT]; /* the transaction that made each; or zero */
    int64_t start_block;                   /* no later than the escrow's deployment */
    int64_t confirmations;                 /* how many blocks must follow one before it is indexed */
    int64_t poll_ms;
};

/* Its key in the file, and its member. */
const char *network_contract_name(enum contract contract);
struct address *network_contract(struct network *network, enum contract contract);

extern const char *const FAMILY_NAMES[]; /* NULL-terminated */

/* The coin that pays for gas. */
struct asset family_coin(enum family family);
/* As CAIP-2 has it: eip155:1, stellar:testnet. */
const char *network_caip(struct arena *arena, const struct network *network);
/* Fills in a Stellar network's token, once it has its passphrase. */
MUST_USE enum status network_set_asset(struct arena *arena, struct network *network, const char *asset,
                                       struct error *error);

MUST_USE enum status network_read(struct arena *arena, const char *path, struct network *out, struct error *error);
MUST_USE enum status network_read_fallbacks(struct field list, struct network *out, struct error *error);
MUST_USE enum status network_read_creations(struct field creations, struct network *out, struct error *error);
json_t *network_to_json(struct arena *arena, const struct network *network);
json_t *network_creations_to_json(struct arena *arena, const struct network *network);

bool network_is_uma(const struct network *network, struct address address);
/* Whether it is one of the network's own two, whose code is known. */
bool network_is_arbiter(const struct network *network, struct address address);

bool network_is_channel(const struct network *network, struct address address);
bool network_is_vault(const struct network *network, struct address address);
/* Whether that is the name of a contract which this network does not have; and the same as an ERR_INPUT. */
bool network_lacks(const struct network *network, const char *name);
MUST_USE enum status network_require(const struct network *network, const char *name, struct error *error);
/* Whether nobody could get back what was sent straight there. */
bool network_strands_funds(const struct network *network, struct address address);

enum { CUSTODIANS_MAX = 4 };

/* The contracts that can owe a credit: the escrow, the arbiters and the channels. Returns how many. */
size_t network_custodians(const struct network *network, struct address out[CUSTODIANS_MAX]);

/* An address, a key of the network file's `contracts`, or the token's symbol, in any case. */
MUST_USE enum status network_read_address(const struct network *network, struct field field, struct address *out,
                                          struct error *error);
/* Whether an amount is written with the symbol of the chain's own coin. */
bool network_amount_is_native(const struct network *network, struct field amount);
/* The address's name if it has one, or else the address. */
struct address_text network_name(const struct network *network, struct address address);

/* A path in `folder` for what belongs to this escrow alone, since job ids mean nothing under another; or on Stellar, to
 * this vault. */
const char *network_folder(struct arena *arena, const struct network *network, const char *folder);
/* The path of `name` in that folder, from the folder above. */
const char *network_store(struct arena *arena, const struct network *network, const char *name);

#endif
