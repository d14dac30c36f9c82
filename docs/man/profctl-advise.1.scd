profctl-advise(1) "profd"

# NAME

profctl-advise - write limits for Nextflow, Snakemake or sbatch

# SYNOPSIS

*profctl advise* [_FILE_]... [*--format* _FORMAT_] [_OPTION_]...

# DESCRIPTION

*advise* prints each task's safe limits of time and memory, as settings for the program that submits
it. Without a file it asks the daemon. With files, such as Nextflow traces or Snakemake benchmarks,
it needs no daemon and stores nothing.

The limits are those of docs/design/limits.md, for the request of the task's latest run, or for a
larger one that some run had, such as a retry, if that was enough for all and gives less. Each
covers the largest input that has run, so write them again after larger ones. Time is rounded up to
minutes, and memory to MiB. For a workflow, a step's runs count whatever cores they had.

A limit that the runs do not support is left out, so the workflow's own value holds. Standard error
names the tasks that have neither limit. It takes at least three runs, and more if they differ widely
or all ran at once.

# OPTIONS

With a file, it also takes the options of *profctl-import*(1).

*--format* sbatch|nextflow|snakemake|snakemake8
	See FORMATS. The default is sbatch.

*--task* _PATTERN_
	Only the tasks that match this shell pattern, with or without their _USER_/. Repeat it to add
	more. Use it if the daemon knows several workflows.

*--prefix* _TEXT_
	Only the tasks that begin with this text, after any _USER_/. A workflow gets their names without
	it. Use it for the tasks _WORKFLOW_:_RULE_ of *profd-snakemake*(7).

*--user* _NAME_
	Take the tasks _NAME_/... and the shared ones. For a workflow the default is you, or the owner of
	all tasks if they have the same. It gets their names without the prefix.

*--confidence* _P_
	Raise the limits to the bounds at this confidence, if it is above 0.99.

*--json*
	Print *tasks*, each with *task*, its *name* in the format, *limit_s* and *limit_bytes*.

# FORMATS

## nextflow

A config for *nextflow run -c*, with a block for each process:

```
process {
    withName: 'NFCORE_EAGER:FASTQC' {
        memory = { 1200.MB * task.attempt }
        time = { 25.min * task.attempt }
    }
}
```

The limits grow only if a killed task is tried again, so the workflow needs *errorStrategy 'retry'*
for those, as nf-core's pipelines have. *advise* leaves that setting alone. Nextflow takes a selector
for a regular expression, so any special character in a name is written as its code. A task
nf-A\_B from Slurm's accounting selects the process A:B or A\_B.

## snakemake

The config.yaml of a profile, or a part to add to yours. Snakemake 7 and later read it.

```
set-resources:
  - "align:mem_mb=1200"
  - "align:runtime=25"
```

These values replace a rule's own, and are the same for each attempt, since Snakemake 7 takes only
constants there. So a job that needs more fails every retry. Use *snakemake8* if you can, or
*profd-snakemake*(7), which loses no job to a limit. A name that has anything but letters, digits,
"\_", "." and "-" is left out, since Snakemake cannot quote it.

## snakemake8

The same for Snakemake 8 and later, with values such as 1200\*attempt that grow with each of
*--retries*. In a profile's directory, these releases prefer config.v8+.yaml to config.yaml. The
format follows Snakemake's source, and has not been run with them.

## sbatch

Lines for the top of each task's script, for the cores of its latest run:

```
# task: ann/align
#SBATCH --time=00:25:00 --mem=1200M
```

# EXIT STATUS

As in *profctl*(1). It is 3 if no task has a limit, and 1 if rows of a file were rejected. The output
is still valid in both cases.

# EXAMPLES

```
nextflow run main.nf -with-trace trace.txt
profctl advise trace.txt --format nextflow > limits.config
nextflow run main.nf -c limits.config

mkdir -p sized
profctl advise --format snakemake > sized/config.yaml
profctl advise --format snakemake8 > sized/config.v8+.yaml
snakemake --profile sized --retries 2
```

# SEE ALSO

*profctl*(1), *profctl-import*(1), *profctl-report*(1)
