/* The owner's rules for an adapter, as docs/adapter.md describes their file. No I/O. */
#ifndef TALLYROD_ADAPTER_RULES_H
#define TALLYROD_ADAPTER_RULES_H

#include "evidence/capsule.h"

/* Between a server's name and its tool's. */
#define TOOL_SEPARATOR "__"

enum { SERVERS_MAX = 32, TOOL_RULES_MAX = 256, ADAPTER_HOLDOUTS_MAX = 64 };

struct server_spec {
    const char *name;
    const char *const *command; /* NULL-terminated; or NULL */
    struct names passed_variables;
    const char *url;            /* or NULL */
    const char *token_variable; /* or NULL */
};

/* In the order of ARTIFACT_FORM_NAMES. */
enum artifact_form { FORM_TEXT, FORM_BASE64, FORM_PATH, FORM_ARGUMENTS };
extern const char *const ARTIFACT_FORM_NAMES[];

struct tool_rule {
    const char *pattern;
    enum { CALL_PASSES, CALL_IS_DENIED, CALL_IS_CAPSULE } treatment;
    enum claim_intent intent;
    const char *profile; /* or NULL */
    const char *holdout; /* or NULL */
    enum artifact_form form;
    const char *artifact_argument; /* unless the artifact is all of them */
    const char *name_argument;     /* that names the tool being registered; or NULL */
};

struct adapter_rules {
    struct server_spec *servers;
    size_t server_count;
    struct tool_rule *rules; /* and after them, the one for any other call */
    size_t rule_count;
    struct names holdouts; /* that the agent may be tested on; if empty, any */
};

MUST_USE enum status adapter_rules_read(struct field root, struct adapter_rules *out, struct error *error);
/* The first that fits. */
const struct tool_rule *adapter_rules_find(const struct adapter_rules *rules, const char *tool);

#endif
