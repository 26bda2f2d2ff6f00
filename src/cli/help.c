#include "cli/help.h"

#include <stdio.h>
#include <string.h>

#include "base/text.h"
#include "codec/json.h"

bool command_is_in_group(const struct command *command, const char *group)
{
    return text_starts_with(command->name, group) && strcspn(command->name, " ") == strlen(group);
}

static const char *usage_of(struct arena *arena, const struct command *command)
{
    return text_format(arena, "%s%s%s", command->name, command->arguments[0] != '\0' ? " " : "", command->arguments);
}

static json_t *describe_options(struct arena *arena, const enum option *options)
{
    json_t *list = json_make(arena, "[]");

    for (; *options != OPTION_END; options++) {
        const struct option_entry *entry = &OPTIONS[*options];
        const char *flag = entry->traits & IS_SECRET ? NULL : text_format(arena, "--%s", entry->name);
        const char *variable = entry->traits & IS_SETTING ? option_variable(arena, *options) : NULL;
        const char *fallback = entry->fallback != NULL && entry->fallback[0] != '\0' ? entry->fallback : NULL;
        char letter = option_letter(*options);

        json_push(list, json_make(arena, "{ss? ss? ss? ss? ss? ss}", "flag", flag, "short",
                                  letter != 0 ? text_format(arena, "-%c", letter) : NULL, "value", entry->value,
                                  "variable", variable, "default", fallback, "help", entry->help));
    }
    return list;
}

static json_t *describe_command(struct arena *arena, const struct command *command)
{
    return json_make(arena, "{ss ss ss ss}", "name", command->name, "usage", usage_of(arena, command), "summary",
                     command->summary, "example", text_format(arena, "tallyrod %s", command->example));
}

static void show_commands(struct field result)
{
    struct field commands = field_get(result, "commands");

    (void)printf("Tallyrod: agents hire, pay and judge one another, inside limits they cannot exceed.\n\n");
    (void)printf("Usage: tallyrod COMMAND [OPTIONS]\n\n");
    for (size_t i = 0; i < json_array_size(commands.value); i++)
        (void)printf("  %-26s %s\n", shown(field_at(commands, i), "usage"), shown(field_at(commands, i), "summary"));
    (void)printf("\nEach command has its own --help.\n\nExample:\n  %s\n", shown(field_at(commands, 0), "example"));
}

void help_list_commands(struct cli *cli, const char *group)
{
    json_t *commands = json_make(cli->arena, "[]");

    for (const struct command *command = COMMANDS; command->name != NULL; command++) {
        if (group == NULL || command_is_in_group(command, group))
            json_push(commands, describe_command(cli->arena, command));
    }
    cli_print(cli, json_make(cli->arena, "{sO}", "commands", commands), show_commands);
}

static bool has(struct field object, const char *key)
{
    return field_present(field_get(object, key));
}

static void show_options(const char *title, struct field options)
{
    for (size_t i = 0; i < json_array_size(options.value); i++) {
        struct field option = field_at(options, i);
        const char *spelling = shown(option, has(option, "flag") ? "flag" : "variable");

        if (i == 0)
            (void)printf("\n%s:\n", title);
        if (has(option, "short"))
            spelling = text_format(option.arena, "%s, %s", shown(option, "short"), spelling);
        if (has(option, "flag") && has(option, "value"))
            spelling = text_format(option.arena, "%s %s", spelling, shown(option, "value"));
        (void)printf("  %-33s%c %s%s\n", spelling, has(option, "variable") ? '*' : ' ', shown(option, "help"),
                     has(option, "default") ? text_format(option.arena, " (default: %s)", shown(option, "default"))
                                            : "");
    }
}

static void show_command(struct field command)
{
    (void)printf("Usage: tallyrod %s [OPTIONS]\n\n%s.\n", shown(command, "usage"), shown(command, "summary"));
    show_options("Options", field_get(command, "options"));
    show_options("Connections", field_get(command, "connections"));
    show_options("For every command", field_get(command, "common"));
    (void)printf("\n* A setting: --state-dir can also be TALLYROD_STATE_DIR, or \"state_dir\" in the config file.\n");
    (void)printf("\nExample:\n  %s\n", shown(command, "example"));
}

void help_show_command(struct cli *cli, const struct command *command)
{
    json_t *json = describe_command(cli->arena, command);

    json_put(json, "options", describe_options(cli->arena, command->options));
    json_put(json, "connections", describe_options(cli->arena, command->settings));
    json_put(json, "common", describe_options(cli->arena, COMMON_OPTIONS));
    cli_print(cli, json, show_command);
}
