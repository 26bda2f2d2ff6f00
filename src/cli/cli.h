/* One run of a command: its arguments and settings, and how it prints. */
#ifndef TALLYROD_CLI_CLI_H
#define TALLYROD_CLI_CLI_H

#include "cli/option.h"
#include "evm/field.h"
#include "http/client.h"

struct cli {
    struct arena *arena;
    struct http_client *http;
    const char *command_name;
    const char *const *arguments; /* after the command's name; NULL-terminated */
    /* Each value's path says where it came from, for errors: "--reward", "TALLYROD_PORT", "my.json: committee". */
    struct field values[OPTION_COUNT];
    const char *config_path; /* the last that was read; or NULL */
    bool has_printed;
};

/* Whether it was given, as a default is not. */
bool cli_has(const struct cli *cli, enum option option);
/* In rising order of precedence. */
enum source { SOURCE_NONE, SOURCE_CONFIG, SOURCE_VARIABLE, SOURCE_FLAG };
enum source cli_source(const struct cli *cli, enum option option);

/* The value, or else the default. An option with neither is ERR_INPUT, with a hint of how to give it. */
MUST_USE enum status cli_value(const struct cli *cli, enum option option, struct field *out, struct error *error);

MUST_USE enum status cli_text(const struct cli *cli, enum option option, const char **out, struct error *error);
/* NULL if there is none. */
MUST_USE enum status cli_optional_text(const struct cli *cli, enum option option, const char **out,
                                       struct error *error);
/* The same for a bearer token, without the white space that a pasted one can have round it. */
MUST_USE enum status cli_optional_token(const struct cli *cli, enum option option, const char **out,
                                        struct error *error);
/* For a switch that is also a setting, and so can be given as true or false. */
MUST_USE enum status cli_switch(const struct cli *cli, enum option option, bool *out, struct error *error);
MUST_USE enum status cli_url(const struct cli *cli, enum option option, const char **out, struct error *error);
MUST_USE enum status cli_integer(const struct cli *cli, enum option option, int64_t minimum, int64_t maximum,
                                 int64_t *out, struct error *error);
MUST_USE enum status cli_duration(const struct cli *cli, enum option option, int64_t *out_s, struct error *error);
MUST_USE enum status cli_amount(const struct cli *cli, enum option option, struct asset asset, struct amount *out,
                                struct error *error);
MUST_USE enum status cli_family(const struct cli *cli, enum family *out, struct error *error);
MUST_USE enum status cli_address(const struct cli *cli, enum option option, struct address *out, struct error *error);
MUST_USE enum status cli_addresses(const struct cli *cli, enum option option, const struct address **out,
                                   size_t *out_count, struct error *error);
enum { LISTED_NAMES_MAX = 256 };

/* NULL-terminated, and empty if there is none. */
MUST_USE enum status cli_names(const struct cli *cli, enum option option, const char *const **out, struct error *error);
/* Of two switches exactly one must be given. */
MUST_USE enum status cli_either(const struct cli *cli, enum option first, enum option second, bool *out_is_first,
                                struct error *error);
/* One of the folders: the setting, or its place under the XDG folders. */
MUST_USE enum status cli_folder(const struct cli *cli, enum option option, const char **out, struct error *error);

/* The option's name as a config file's key, and as a variable. */
const char *option_key(struct arena *arena, enum option option);
const char *option_variable(struct arena *arena, enum option option);
/* $variable/tallyrod/name, with `fallback` under the home folder if the variable is not set. NULL with no home. */
const char *xdg_path(struct arena *arena, const char *variable, const char *fallback, const char *name);

/* As the docs list them. */
int cli_exit_status(const struct error *error);

/* Prints a command's result: the JSON with --json, and otherwise what `show` makes of it. */
void cli_print(struct cli *cli, json_t *result, void (*show)(struct field result));
void cli_print_json(struct cli *cli, const json_t *value);
/* For `show`: a member of a result, or with no key the field itself, as one safe line. "-" if it is missing. */
const char *shown(struct field object, const char *key);
/* The same for a member that is a list, with commas between its items. */
const char *shown_list(struct field object, const char *key);

#endif
