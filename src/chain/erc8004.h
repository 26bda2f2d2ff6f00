/* The parts of ERC-8004's identity and reputation registries that we use. */
#ifndef TALLYROD_CHAIN_ERC8004_H
#define TALLYROD_CHAIN_ERC8004_H

#define IDENTITY_REGISTER "register(string)"
#define IDENTITY_SET_URI "setAgentURI(uint256,string)"
#define REPUTATION_GIVE_FEEDBACK "giveFeedback(uint256,int128,uint8,string,string,string,string,bytes32)"

/* Each has the agent's id and the sender as topics. */
#define IDENTITY_REGISTERED "Registered(uint256,string,address)"
#define IDENTITY_URI_UPDATED "URIUpdated(uint256,string,address)"
#define REPUTATION_NEW_FEEDBACK                                                                                        \
    "NewFeedback(uint256,address,uint64,int128,uint8,string,string,string,string,string,bytes32)"

#endif
