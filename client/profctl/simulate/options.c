#include "client/profctl/simulate/options.h"

#define SETTING(name) offsetof(struct simulation_settings, name)
const struct field simulation_options[] = {
    {"cores", SETTING(cores), UNIT_COUNT, 1, MAX_COUNT},
    {"scheduler", SETTING(scheduler), UNIT_WORD},
    {"head_start", SETTING(head_start_s), UNIT_SECONDS, 0, MAX_HEAD_START_S},
    {"fair_share", SETTING(fair_share_s), UNIT_SECONDS, 0, MAX_SECONDS},
    {"default_time", SETTING(default_limit_s), UNIT_SECONDS, 1, MAX_SECONDS},
    {0},
};

int simulation_take_options(struct invocation *invocation, struct simulation_settings *settings,
                            json_t *given) {
    FIELDS_FOREACH (field, simulation_options)
        json_object_set_new(given, field->name, command_take_option(invocation, field->name));
    if (FIELDS_DECODE(given, &invocation->error, {simulation_options, settings}) == 0 &&
        simulation_check(settings, &invocation->error) == 0)
        return 0;

    /* The message starts with the field's name. */
    for (char *c = invocation->error.message; *c && *c != ' '; c++)
        if (*c == '_')
            *c = '-';
    return error_prefix(&invocation->error, COMMAND_MISUSED, "--");
}
