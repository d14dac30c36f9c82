scdoc = find_program('scdoc', required: get_option('man'))
if not scdoc.found()
    subdir_done()
endif

pages = [
    'libprofd.3',
    'profctl-advise.1',
    'profctl-backtest.1',
    'profctl-home.1',
    'profctl-import.1',
    'profctl-node-probe.1',
    'profctl-power-meter.1',
    'profctl-report.1',
    'profctl-run.1',
    'profctl-scale.1',
    'profctl-simulate.1',
    'profctl-slurm.1',
    'profctl-trace.1',
    'profctl.1',
    'profd-accounting.7',
    'profd-phase.3',
    'profd-protocol.7',
    'profd-python.3',
    'profd-sacct.7',
    'profd-slurm-hook.7',
    'profd-slurm.conf.5',
    'profd-snakemake.7',
    'profd-tracer.7',
    'profd.8',
    'profd.conf.5',
]
if libnats.found()
    pages += 'profd-relay.8'
endif
foreach page : pages
    custom_target(
        input: page + '.scd',
        output: page,
        command: scdoc,
        feed: true,
        capture: true,
        install: true,
        install_dir: get_option('mandir') / 'man' + page.split('.')[-1],
    )
endforeach
