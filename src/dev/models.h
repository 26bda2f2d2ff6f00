/* Gives the local chain's children a model, through their environment, so that its key is never on disk. */
#ifndef TALLYROD_DEV_MODELS_H
#define TALLYROD_DEV_MODELS_H

#include "brain/model.h"

/* NULL-terminated NAME=value, or NULL if there is no model. A child's name may give it a persona. The example
 * commands keep the jobs of the kind "compress". */
const char *const *models_variables(struct arena *arena, const struct model_settings *model, const char *name);

#endif
