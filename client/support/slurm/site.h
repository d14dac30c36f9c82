/* The settings that a site shares between the submit hook and profctl. */
#pragma once

#include "common/wire/json.h"

#define DEFAULT_SITE_FILE "/etc/profd/slurm.conf"

/* The site's settings, as an object of strings. hook/profd/settings.lua reads the same file by the
 * same rules, and judges the values that only the hook uses. */
int site_settings(json_t **ret, struct error *error);

/* The checked template for tasks' names: `chosen` unless that is NULL, else the site's, else the
 * default. Free it. */
int site_template(const char *chosen, char **ret, struct error *error);
