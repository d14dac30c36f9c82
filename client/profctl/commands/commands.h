/* Every command of profctl. */
#pragma once

#include "client/profctl/cli/command.h"

extern const struct command command_accuracy, command_backtest, command_convert, command_deliver,
    command_explain, command_follow, command_forget, command_import, command_ingest, command_jobs,
    command_node_list, command_node_probe, command_node_remove, command_node_set, command_node_show,
    command_observe, command_phase, command_power, command_power_meter, command_query, command_rank,
    command_report, command_run, command_show, command_simulate, command_slurm_check,
    command_slurm_eta, command_slurm_sync, command_status, command_tasks, command_trace;

extern const struct command command_advise, command_scale;

/* For programs and jobs that may have no daemon at hand. */
extern const struct command command_home_stop, command_record, command_socket;

/* For operating the daemon. */
extern const struct command command_backup, command_export, command_metrics, command_rebuild,
    command_reload, command_user_erase, command_verify;
