"""libprofd as it is installed: its interface, and the manual's programs."""

import os
import re
import subprocess
import sys

import pytest
from harness import PATIENCE_S, ROOT, install
from hook import stand_in
from libprofd import RELEASES, interface

STRICT = ["-Wall", "-Wextra", "-Wconversion", "-pedantic", "-Werror"]


class Tree:
    def __init__(self, root):
        self.header = next(root.rglob("profd.h")).read_text()
        self.library = next(root.rglob("libprofd.so"))
        self.environment = {
            **os.environ,
            "PKG_CONFIG_SYSROOT_DIR": str(root),
            "PKG_CONFIG_LIBDIR": str(self.library.parent / "pkgconfig"),
            "LD_LIBRARY_PATH": str(self.library.parent),
        }

    def run(self, *command, socket="", status=0, **options):
        environment = {**self.environment, "PROFD_SOCKET": str(socket)}
        done = subprocess.run(
            command, env=environment, capture_output=True, text=True, timeout=PATIENCE_S, **options
        )
        assert done.returncode == status, done.stderr
        return done.stdout + done.stderr

    def compile(self, compiler, source, program):
        flags = self.run("pkg-config", "--cflags", "--libs", "libprofd").split()
        self.run(*compiler.split(), *STRICT, "-", "-o", program, *flags, input=source)
        return program

    def symbols(self, *options):
        return self.run("nm", "--format=just-symbols", *options, self.library).split()


@pytest.fixture(scope="module")
def tree(tmp_path_factory):
    return Tree(install(tmp_path_factory.mktemp("stage")))


def from_manual(language):
    guide = (ROOT / "docs/guides/other-schedulers.md").read_text()
    (code,) = re.findall(f"```{language}\n(.*?)```", guide, re.S)
    return code


def test_the_manuals_scheduler_places_and_records_a_job(tree, daemon, directory):
    daemon.call("node.set", name="fast", cores=1, mhz=3000, idle_w=300, peak_w=900)
    daemon.call("node.set", name="lean", cores=1, mhz=2000, idle_w=30, peak_w=90)
    daemon.call("observe", task="align", node="fast", duration_s=60, cpu_s=60)
    bound_s = daemon.call("query", task="align", node="lean")["duration_bound_s"]
    (directory / "scheduler.c").write_text(from_manual("c"))

    said = tree.run("sh", "-ec", from_manual("sh"), cwd=directory, socket=daemon.socket)
    assert said == f"run on lean for at most {bound_s:.0f} s\n"
    assert daemon.call("task.get", task="align")["last_duration_s"] == 95
    assert daemon.call("query", task="align", node="lean")["basis"] == "measured"
    assert len(from_manual("c").splitlines()) <= 30


def test_the_manuals_python_client_asks(tree, daemon):
    client = [sys.executable, "-I", "-c", from_manual("python")]
    daemon.call("observe", task="align", duration_s=60)
    answer = daemon.call("query", task="align")

    said = tree.run(*client, "align", socket=daemon.socket)
    assert said == f"{answer['duration_s']} {answer['duration_bound_s']}\n"
    assert "task" in tree.run(*client, "", socket=daemon.socket, status=1)
    assert len(from_manual("python").splitlines()) <= 10


@pytest.mark.parametrize("compiler", ["cc -xc -std=c99", "c++ -xc++ -std=c++11"])
def test_the_header_serves_c99_and_cxx_and_its_macros_leave_all_absent(tree, directory, compiler):
    lines = ["#include <profd.h>", "#include <assert.h>", "#include <stdio.h>", "int main(void) {"]
    for tag, members in interface(tree.header)[0].items():
        if members[0][0] == "struct_size":
            lines += [f"struct {tag} {tag} = {tag.upper()}_INIT;"]
            lines += [f"assert({tag}.struct_size == sizeof {tag});"]
            for name, declared in members[1:]:
                lines += [f"assert({'isnan' if declared == 'double' else '!'}({tag}.{name}));"]
    lines += ["puts(profd_version());", "}", ""]

    program = tree.compile(compiler, "\n".join(lines), directory / "program")
    assert tree.run(program) == tree.run("pkg-config", "--modversion", "libprofd")
    assert "[libprofd.so.1]" in tree.run("readelf", "--dynamic", program)


def test_a_program_built_today_sends_the_submission(tree, directory):
    source = """
        #include <profd.h>
        int main(void) {
            struct profd *profd = profd_new(NULL, 60);
            struct profd_question question = PROFD_QUESTION_INIT;
            struct profd_run run = PROFD_RUN_INIT;
            run.submitted_at = question.submitted_at = 1000;
            run.account = question.account = "lab";
            run.work_dir = question.work_dir = "/w";
            run.id = "1";
            return profd_query(profd, &question, NULL) || profd_observe(profd, &run, NULL);
        }
    """
    program = tree.compile("cc -xc", source, directory / "program")
    with stand_in(directory / "sock") as server:
        server.respond = lambda send: send(
            b'{"jsonrpc":"2.0","id":%d,"result":{}}\n' % len(server.questions)
        )
        tree.run(program, socket=server.server_address)
    submission = dict(submitted_at=1000, account="lab", work_dir="/w")
    assert server.questions == [submission, submission | dict(id="1")]


def test_a_program_asks_about_more_jobs_than_fit_a_request(tree, daemon, directory):
    source = """
        #include <profd.h>
        #include <stdio.h>
        #include <string.h>
        #define JOBS 1500
        int main(void) {
            static struct profd_question jobs[JOBS];
            static char folder[4000];
            const char *members[] = {"duration_s", "error", NULL};
            struct profd *profd = profd_new(NULL, 60);
            struct profd_predictions *all;

            memset(folder, 1, sizeof folder - 1);
            for (int i = 0; i < JOBS; i++) {
                jobs[i] = (struct profd_question)PROFD_QUESTION_INIT;
                jobs[i].task = i % 2 ? "odd" : "even";
                jobs[i].work_dir = i < 100 ? folder : NULL;
            }
            jobs[1234].node = "gone";
            printf("%d\\n", profd_query_many(profd, jobs, JOBS, NULL, &all));
            puts(profd_error(profd));
            if (profd_query_many(profd, jobs, JOBS, members, &all) < 0)
                return 1;
            for (size_t i = 0; i < all->n_predictions; i++)
                printf("%g %d\\n", all->predictions[i]->duration_s, all->predictions[i]->error);
            puts(all->predictions[1234]->error_message);
        }
    """
    daemon.call("observe", task="even", duration_s=2)
    daemon.call("observe", task="odd", duration_s=1)
    answers, unknown = ["2 0", "1 0"] * 750, 'no node or class is named "gone"'
    answers[1234] = "nan -2"

    said = tree.run(tree.compile("cc -xc", source, directory / "program"), socket=daemon.socket)
    assert said.splitlines() == ["-2", f"jobs[1234]: {unknown}", *answers, unknown]


def test_only_the_headers_functions_are_exported(tree):
    exported = [s for s in tree.symbols("-D", "--defined-only") if not s.startswith("PROFD_")]
    assert {symbol.split("@@PROFD_")[0] for symbol in exported} == set(interface(tree.header)[1])


def test_what_each_release_declared_still_stands(tree):
    structs, functions = interface(tree.header)
    exported, introduced = tree.symbols("-D", "--defined-only"), {}
    for release in sorted(RELEASES.iterdir(), key=lambda p: [*map(int, p.stem.split("."))]):
        old_structs, old_functions = interface(release.read_text())
        for tag, members in old_structs.items():
            assert structs[tag][: len(members)] == members
        for name, prototype in old_functions.items():
            assert functions[name] == prototype
            assert f"{name}@@PROFD_{introduced.setdefault(name, release.stem)}" in exported
    assert set(introduced) == set(functions)


def test_it_has_no_way_to_end_signal_or_print_in_its_host(tree):
    imported = {symbol.split("@")[0] for symbol in tree.symbols("-D", "--undefined-only")}
    banned = "abort|exit|assert|signal|sigaction|sigmask|raise|kill|alarm|fork|stdout|stderr|puts"
    assert "connect" in imported
    assert not [name for name in imported if re.search(f"{banned}|setlocale|pthread", name)]


def test_it_has_no_variables_of_its_own(tree):
    table = tree.run("objdump", "--syms", tree.library)
    variables = re.findall(r" O \.(?:data|bss)\s+\w+\s+(\S+)", table)
    assert [name for name in variables if not re.match(r"__|completed\.", name)] == []
    assert "profd_query" in table
