subdir('lib')

client_needs = [common, cc.find_library('csv', has_headers: ['csv.h']), dependency('hwloc', version: '>= 2.1')]

# Scores from every kind of build have to compare, so these flags come last and win.
workloads = static_library(
    'workloads',
    'probe/workloads.c',
    c_args: ['-O2', '-fno-tree-vectorize', '-fno-sanitize=all', '-fno-lto', '-falign-loops=64'],
    include_directories: root,
)

client_needs += dependency('threads')

# Where `profctl run --mpi` looks. The relative path serves an install that was staged or moved.
tracer_from_bindir = get_option('libdir') / 'profd'
foreach _ : get_option('bindir').split('/')
    tracer_from_bindir = '..' / tracer_from_bindir
endforeach
tracer_places = [
    '-DTRACER_DIR="@0@"'.format(get_option('prefix') / get_option('libdir') / 'profd'),
    '-DTRACER_DIR_FROM_BINDIR="@0@"'.format(tracer_from_bindir),
]

client = declare_dependency(
    link_with: static_library(
        'client',
        'archive/export-format.c',
        'archive/output-file.c',
        'channel.c',
        'cli/command.c',
        'cli/completion.c',
        'cli/costs.c',
        'cli/curve.c',
        'cli/options.c',
        'cli/output.c',
        'cli/scores.c',
        'cli/table.c',
        'commands/accuracy.c',
        'commands/backtest.c',
        'commands/backup.c',
        'commands/convert.c',
        'commands/deliver.c',
        'commands/export.c',
        'commands/follow.c',
        'commands/forget.c',
        'commands/import.c',
        'commands/ingest.c',
        'commands/jobs.c',
        'commands/metrics.c',
        'commands/node.c',
        'commands/node-probe.c',
        'commands/observe.c',
        'commands/phase.c',
        'commands/power.c',
        'commands/power-meter.c',
        'commands/query.c',
        'commands/rank.c',
        'commands/report.c',
        'commands/run.c',
        'commands/show.c',
        'commands/slurm-check.c',
        'commands/slurm-sync.c',
        'commands/status.c',
        'commands/tasks.c',
        'commands/trace.c',
        'commands/upkeep.c',
        'follow/follower.c',
        'follow/job-file.c',
        'follow/spool.c',
        'follow/tail.c',
        'human/dates.c',
        'human/format.c',
        'human/numeral.c',
        'human/units.c',
        'human/values.c',
        'import/attempts.c',
        'import/backlog.c',
        'import/cells.c',
        'import/columns.c',
        'import/csv.c',
        'import/delivery.c',
        'import/derived.c',
        'import/export.c',
        'import/field-table.c',
        'import/heading-unit.c',
        'import/history.c',
        'import/json-lines.c',
        'import/layout.c',
        'import/mapping.c',
        'import/nextflow.c',
        'import/reading.c',
        'import/replay.c',
        'import/row-id.c',
        'import/sacct.c',
        'import/sacct-columns.c',
        'import/sacct-entry.c',
        'import/sacct-job.c',
        'import/sacct-table.c',
        'import/scontrol.c',
        'import/settings.c',
        'import/source.c',
        'import/swf.c',
        'import/swf-job.c',
        'machine/host.c',
        'machine/sysfs.c',
        'meter/counter.c',
        'meter/hwmon.c',
        'meter/load.c',
        'meter/novelty.c',
        'meter/plateau.c',
        'meter/printout.c',
        'meter/program.c',
        'meter/rapl.c',
        'meter/sampler.c',
        'meter/sensor.c',
        'meter/stop.c',
        'probe/benchmark.c',
        'probe/class-name.c',
        'probe/hardware.c',
        'probe/links.c',
        'report/advice.c',
        'report/recount.c',
        'report/rows.c',
        'run/account.c',
        'run/child.c',
        'run/description.c',
        'run/identity.c',
        'run/outcome.c',
        'run/pending.c',
        'run/phase-socket.c',
        'run/private-directory.c',
        'run/process.c',
        'run/record-file.c',
        'run/reporter.c',
        'run/slurm.c',
        'run/tracing.c',
        'run/tree.c',
        'run/watch.c',
        'run/witness.c',
        'slurm/annotation.c',
        'slurm/bookmark.c',
        'slurm/check.c',
        'slurm/check-acting.c',
        'slurm/check-facts.c',
        'slurm/check-history.c',
        'slurm/check-hook.c',
        'slurm/node-class.c',
        'slurm/reconcile.c',
        'slurm/resources.c',
        'slurm/site.c',
        'slurm/sync.c',
        'slurm/task-name.c',
        'slurm/tool.c',
        'traces/file.c',
        'traces/pairing.c',
        'traces/send.c',
        'traces/summary-clog.c',
        'traces/summary-show.c',
        'traces/summary-slog1.c',
        'traces/summary.c',
        c_args: tracer_places,
        link_with: [libprofd_core, workloads],
        dependencies: client_needs,
    ),
    dependencies: client_needs,
)

install_data('profctl.bash', rename: 'profctl', install_dir: get_option('datadir') / 'bash-completion/completions')
profctl = executable('profctl', 'main.c', dependencies: client, install: true)

libnats = dependency('libnats', version: '>= 3.4.1', required: get_option('nats'))
if libnats.found()
    subdir('relay')
    profd_relay = executable('profd-relay', 'relay/main.c', dependencies: relay, install: true)
else
    relay = disabler()
    profd_relay = disabler()
endif

subdir('tracer')
subdir('slurm/hook')
