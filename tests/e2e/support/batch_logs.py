"""Made-up records of the accounting logs of PBS, Grid Engine and LSF."""

from accounting import NOON
from importing import send_text

GIB = 2**30
GRID_ENGINE_FIELDS = """qname hostname group owner job_name job_number account priority
    submission_time start_time end_time failed exit_status ru_wallclock ru_utime ru_stime ru_maxrss
    ru_ixrss ru_ismrss ru_idrss ru_isrss ru_minflt ru_majflt ru_nswap ru_inblock ru_oublock
    ru_msgsnd ru_msgrcv ru_nsignals ru_nvcsw ru_nivcsw project department granted_pe slots
    task_number cpu mem io category iow pe_taskid maxvmem arid ar_sub_time""".split()
UNIVA_FIELDS = "job_class qdel_info maxrss maxpss submit_host cwd submit_cmd wallclock".split()


def only_run(log, *options):
    (run,) = send_text(log, *options).records
    return run


def outcomes(log):
    return [run["outcome"] for run in send_text(log).records]


def clock(seconds):
    return f"{seconds // 3600:02}:{seconds // 60 % 60:02}:{seconds % 60:02}"


def pbs(id="7.head", type="E", start=NOON, seconds=600, asks={}, used={}, **given):
    """As Torque writes it. None leaves a value out."""
    pairs = dict(user="ann", group="lab", jobname="align", queue="main", ctime=NOON - 100)
    pairs |= dict(start=start, exec_host="n1/0", end=start + seconds, Exit_status=0) | given
    pairs |= {f"Resource_List.{k}": v for k, v in (dict(walltime="01:00:00") | asks).items()}
    pairs |= {f"resources_used.{k}": v for k, v in (dict(walltime=clock(seconds)) | used).items()}
    return pbs_event(type, id, " ".join(f"{k}={v}" for k, v in pairs.items() if v is not None))


def pbs_pro(*arguments, **given):
    return pbs(*arguments, **dict(project="_pbs_project_default", run_count=1) | given)


def pbs_event(type, id="7.head", text="requestor=ann@login"):
    return f"01/01/2026 12:00:00;{type};{id};{text}\n"


def grid_engine_fields(number=7, start=NOON, seconds=600, **given):
    fields = dict.fromkeys(GRID_ENGINE_FIELDS, 0)
    fields |= dict.fromkeys(["project", "granted_pe", "pe_taskid"], "NONE")
    fields |= dict(qname="main", hostname="n1", group="lab", owner="ann", job_name="align")
    fields |= dict(job_number=number, account="sge", slots=1, category="-l h_rt=3600")
    fields |= dict(submission_time=NOON - 100, start_time=start, end_time=start + seconds)
    return fields | given


def grid_engine(*arguments, **given):
    return ":".join(map(str, grid_engine_fields(*arguments, **given).values())) + "\n"


def univa(**given):
    later = dict.fromkeys(UNIVA_FIELDS, "NONE") | dict(maxrss=0)
    fields = grid_engine_fields(**later | given)
    for time in "submission_time", "start_time", "end_time":
        fields[time] *= 1000
    return ":".join(map(str, fields.values())) + "\n"


def lsf(number=7, start=NOON, seconds=600, hosts=("n1",), asked=(), use=(), **given):
    """`use` is the memory of some hosts. With `fields`, the record ends after that many."""
    job = dict(user="ann", name="align", command="./align in", status=64, exit=0, info=0, index=0)
    job |= dict(cpu=-1, largest=-1, peak=0, limit=3600, run=seconds, submit=NOON - 100, fields=None)
    job |= dict(requirement="", effective="select[type == local] order[r15s:pg] ", extension=())
    assert given.keys() <= job.keys()
    job |= given

    fields = ["JOB_FINISH", "10.1", start + seconds, number, 1001, 33554450, len(hosts)]
    fields += [job["submit"], 0, 0, start, job["user"], "main", job["requirement"], "", "", "login"]
    fields += ["/work/ann", "", "%J.out", "", "1.7", len(asked), *asked, len(hosts), *hosts]
    fields += [job["status"], 60.0, job["name"], job["command"], job["cpu"], 0, job["largest"]]
    fields += [0] * 16 + ["", "climate", job["exit"], 1, "", "", job["index"], job["peak"], 0]
    fields += ["", "", "", "", 0, "", job["info"], "", -1, "/ann", "", "", "", -1, "", "", 1040]
    fields += ["", start, "", "", len(job["extension"]), *sum(job["extension"], ()), len(use)]
    fields += [field for host, memory in use for field in (host, memory, 0, 5, 1, 0)]
    fields += [job["limit"], 0, 0, job["effective"], "", -1, "", -1, 0, "", 0, 0, "", job["run"]]
    fields += ["/work/ann", 0, "", 0.0]
    quoted = ['"' + f.replace('"', '""') + '"' if isinstance(f, str) else str(f) for f in fields]
    return " ".join(quoted[: job["fields"]]) + "\n"
