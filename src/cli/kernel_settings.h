/* From settings to an evidence kernel. What they do not give is read from the kernel's folder, if that is at hand. */
#ifndef TALLYROD_CLI_KERNEL_SETTINGS_H
#define TALLYROD_CLI_KERNEL_SETTINGS_H

#include "cli/cli.h"
#include "evidence/client.h"

enum kernel_role { AS_KERNEL_OWNER, AS_KERNEL_AGENT };

/* With no key in the settings or the folder, it asks the kernel for it. */
MUST_USE enum status connect_kernel(const struct cli *cli, enum kernel_role role, struct kernel_client *out,
                                    struct error *error);
/* A key that comes from no network. */
MUST_USE enum status cli_kernel_key(const struct cli *cli, const char **out, struct error *error);

#endif
