#include "operate/presets.h"

/* The tokens are from Circle's list, developers.circle.com/stablecoins/usdc-contract-addresses, and the oracles from
 * UMA's, packages/core/networks in UMAprotocol/protocol. A token's domain is read from the chain. */
static const struct preset PRESETS[] = {
    {"ethereum", 1, "0xA0b86991c6218b36c1d19D4a2e9Eb0cE3606eB48", "0xfb55F43fB9F48F63f9269DB7Dde3BbBe1ebDC0dE",
     "https://etherscan.io", 3, 4000},
    {"sepolia", 11155111, "0x1c7D4B196Cb0C7B01d743Fbc6116a902379C7238", "0xFd9e2642a170aDD10F53Ee14a93FcF2F31924944",
     "https://sepolia.etherscan.io", 3, 4000},
    {"base", 8453, "0x833589fCD6eDb6E08f4c7C32D4f71b54bdA02913", "0x2aBf1Bd76655de80eDB3086114315Eec75AF500c",
     "https://basescan.org", 3, 2000},
    {"base-sepolia", 84532, "0x036CbD53842c5426634e7929541eC2318f3dCF7e", "0x0F7fC5E6482f096380db6158f978167b57388deE",
     "https://sepolia.basescan.org", 3, 2000},
};

enum status preset_read(struct field name, const struct preset **out, struct error *error)
{
    const char *names[COUNT_OF(PRESETS) + 1] = {0};
    size_t index;

    for (size_t i = 0; i < COUNT_OF(PRESETS); i++)
        names[i] = PRESETS[i].name;
    TRY(field_choice(name, names, &index, error));
    *out = &PRESETS[index];
    return OK;
}
