/* Finds the command, runs it, and turns its error into words and an exit status. */
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/log.h"
#include "base/process.h"
#include "base/text.h"
#include "cli/help.h"
#include "cli/settings.h"
#include "codec/json.h"

enum { COMMAND_WORDS_MAX = 3 };

/* Up to that many of the first arguments. */
static const char *join_words(const struct cli *cli, size_t count)
{
    struct buffer name = {.arena = cli->arena};

    for (size_t i = 0; i < count && cli->arguments[i] != NULL; i++)
        buffer_format(&name, "%s%s", i > 0 ? " " : "", cli->arguments[i]);
    return buffer_text(&name);
}

/* The command with the most words that fits. They are taken off the arguments. */
static const struct command *take_command(struct cli *cli)
{
    size_t count = 1;

    while (count < COMMAND_WORDS_MAX && cli->arguments[count] != NULL)
        count++;
    for (; count > 0; count--) {
        const char *name = join_words(cli, count);

        for (const struct command *command = COMMANDS; command->name != NULL; command++) {
            if (text_equal(command->name, name)) {
                cli->arguments += count;
                return command;
            }
        }
    }
    return NULL;
}

/* Unless help was asked for an error follows, and with --json that is the one value. */
static void offer_commands(struct cli *cli, const char *group)
{
    if (cli_has(cli, OPTION_HELP) || !cli_has(cli, OPTION_JSON))
        help_list_commands(cli, group);
}

static enum status explain_unknown(struct cli *cli, struct error *error)
{
    size_t group_words = 0;
    size_t count = 0;

    for (; COMMANDS[count].name != NULL; count++) {
        while (cli->arguments[group_words] != NULL &&
               text_starts_with(COMMANDS[count].name, text_format(cli->arena, "%s ", join_words(cli, group_words + 1))))
            group_words++;
    }

    const char *typed = join_words(cli, group_words > 1 ? group_words + 1 : 2);
    if (cli->arguments[group_words] == NULL) {
        offer_commands(cli, cli->arguments[0]);
        return cli_has(cli, OPTION_HELP) ? OK
                                         : FAIL(error, ERR_INPUT, "BAD_USAGE", "`%s` needs a %s word", typed,
                                                group_words > 1 ? "third" : "second");
    }

    const char **names = ARENA_NEW(cli->arena, const char *, count + 1);
    for (size_t i = 0; i < count; i++)
        names[i] = COMMANDS[i].name;

    const char *closest = text_closest(typed, names);
    error_set(error, ERR_INPUT, "BAD_USAGE", "there is no command `%s`", typed);
    if (closest != NULL)
        error_set_hint(error, "did you mean `tallyrod %s`?", closest);
    else
        error_set_hint(error, "`tallyrod --help` lists the commands");
    return ERR_INPUT;
}

static bool is_listed(const enum option *options, size_t option)
{
    while (*options != OPTION_END && *options != option)
        options++;
    return *options != OPTION_END;
}

static enum status check_usage(const struct cli *cli, const struct command *command, struct error *error)
{
    const char *wanted = command->arguments;
    size_t most = wanted[0] != '\0';
    size_t given = 0;

    for (size_t i = 1; i < OPTION_COUNT; i++) {
        if (cli_has(cli, (enum option)i) && !is_listed(command->options, i) && !is_listed(command->settings, i) &&
            !is_listed(COMMON_OPTIONS, i))
            return FAIL(error, ERR_INPUT, "BAD_USAGE", "`%s` has no option --%s", command->name, OPTIONS[i].name);
    }
    for (const char *at = wanted; *at != '\0'; at++)
        most += *at == ' ';
    while (cli->arguments[given] != NULL)
        given++;
    /* What is left over could be a key or a passphrase. */
    if (given > most && is_listed(command->options, OPTION_PASSPHRASE_FILE))
        return FAIL(error, ERR_INPUT, "BAD_USAGE", "`%s` has too many arguments", command->name);
    if (given > most)
        return FAIL(error, ERR_INPUT, "BAD_USAGE", "`%s` does not expect \"%s\"", command->name, cli->arguments[most]);
    if (given + (strchr(wanted, '[') != NULL) < most)
        return FAIL(error, ERR_INPUT, "BAD_USAGE", "`%s` needs %s", command->name, wanted);
    return OK;
}

/* Only the owner can name an account to act as. */
static const char *local_name(const struct cli *cli, const struct command *command)
{
    return command->local_name != NULL && cli_has(cli, OPTION_ACCOUNT) ? "owner" : command->local_name;
}

static enum status choose_log_format(const struct cli *cli, struct error *error)
{
    const char *name;

    TRY(cli_text(cli, OPTION_LOG_FORMAT, &name, error));
    if (text_equal(name, "json"))
        log_use_json();
    else if (!text_equal(name, "text"))
        return FAIL_FIELD(cli->values[OPTION_LOG_FORMAT], error, "must be text or json");
    return OK;
}

static void show_version(struct field result)
{
    (void)printf("tallyrod %s\n", shown(result, "version"));
}

static enum status run(struct cli *cli, int count, char *const *words, struct error *error)
{
    TRY(settings_read_flags(cli, count, words, error));
    if (cli_has(cli, OPTION_VERSION)) {
        cli_print(cli, json_make(cli->arena, "{ss}", "version", TALLYROD_VERSION), show_version);
        return OK;
    }
    if (cli->arguments[0] != NULL && text_equal(cli->arguments[0], "help")) {
        cli->values[OPTION_HELP] = field_root(cli->arena, json_true(), "help");
        cli->arguments++;
    }
    if (cli->arguments[0] == NULL) {
        offer_commands(cli, NULL);
        return cli_has(cli, OPTION_HELP) ? OK : FAIL(error, ERR_INPUT, "BAD_USAGE", "a command is needed");
    }

    const struct command *command = take_command(cli);
    if (command == NULL)
        return explain_unknown(cli, error);
    if (cli_has(cli, OPTION_HELP)) {
        help_show_command(cli, command);
        return OK;
    }
    cli->command_name = command->name;

    enum status status = check_usage(cli, command, error);
    if (status == OK)
        status = settings_complete(cli, local_name(cli, command), error);
    if (status == OK)
        status = choose_log_format(cli, error);
    if (status == OK)
        status = command->run(cli, error);
    /* A service has no result but that it was stopped. */
    if (status == OK && cli_has(cli, OPTION_JSON) && !cli->has_printed)
        cli_print_json(cli, json_make(cli->arena, "{ss}", "status", "stopped"));
    if (status != OK && error->hint[0] == '\0' && (error_is(error, "BAD_USAGE") || error_is(error, "MISSING_OPTION")))
        error_set_hint(error, "for example: tallyrod %s", command->example);
    return status;
}

static void report(struct cli *cli, bool wants_json, const struct error *error)
{
    const char *no_colour = getenv("NO_COLOR");
    bool colour = isatty(STDERR_FILENO) && (no_colour == NULL || no_colour[0] == '\0');

    if (wants_json && !cli->has_printed)
        cli_print_json(cli, json_make(cli->arena, "{ss ss ss ss*}", "code", error->code, "detail", error->detail,
                                      "hint", error->hint, "id", error->subject[0] != '\0' ? error->subject : NULL));
    (void)fflush(stdout);
    if (log_fatal(error))
        return;
    (void)fprintf(stderr, "%s %s (%s)\n",
                  colour ? "\033[1;31merror:\033[0m" : "error:", text_printable(cli->arena, error->detail),
                  text_printable(cli->arena, error->code));
    if (error->hint[0] != '\0')
        (void)fprintf(stderr, "hint:  %s\n", text_printable(cli->arena, error->hint));
}

int main(int count, char **words)
{
    struct arena arena = {0};
    struct cli cli = {.arena = &arena, .http = http_client_open()};
    bool wants_json = false;
    struct error error;

    /* Nearly every command holds a token, and the wallet holds keys. */
    process_keep_secrets();
    (void)signal(SIGPIPE, SIG_IGN);
    (void)signal(SIGXFSZ, SIG_IGN);

    enum status status = run(&cli, count - 1, words + 1, &error);
    if (status == OK && (fflush(stdout) != 0 || ferror(stdout))) {
        status = FAIL_SYSTEM(&error, "cannot write to standard output");
        cli.has_printed = true;
    }
    /* Not from the flags as read, since reading them may be what failed. */
    for (int i = 1; i < count; i++)
        wants_json |= text_equal(words[i], "--json");
    if (status != OK)
        report(&cli, wants_json, &error);
    arena_reset(&arena);
    http_client_close(cli.http);
    return status == OK ? EXIT_SUCCESS : cli_exit_status(&error);
}
