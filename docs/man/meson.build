scdoc = find_program('scdoc', required: get_option('man'))
if not scdoc.found()
    subdir_done()
endif

pages = ['profctl.1', 'profd.8', 'profd.conf.5', 'profd-protocol.7', 'profd-slurm.conf.5']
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
