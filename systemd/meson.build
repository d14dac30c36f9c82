# systemd searches these under both /usr and /usr/local.
unit_dir = 'lib/systemd/system'
tmpfiles_dir = 'lib/tmpfiles.d'

install_data('profd.socket', 'profd-slurm-sync.timer', install_dir: unit_dir)
install_data('profd-tmpfiles.conf', rename: 'profd.conf', install_dir: tmpfiles_dir)
services = ['profd.service', 'profd-follow.service', 'profd-meter.service', 'profd-slurm-sync.service']
if libnats.found()
    services += 'profd-relay.service'
endif
foreach service : services
    configure_file(
        input: service + '.in',
        output: service,
        configuration: {'bindir': get_option('prefix') / get_option('bindir')},
        install_dir: unit_dir,
    )
endforeach
