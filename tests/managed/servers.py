"""The servers that a company would put around Tiebreak, each a real one on loopback."""

import hashlib
import os
import shutil
import signal
import subprocess
import tempfile
from contextlib import contextmanager
from pathlib import Path

import httpx2
import psycopg
import pytest
from psycopg.conninfo import conninfo_to_dict, make_conninfo

from memory_project.stack.postgres import unprivileged_account
from memory_project.stack.processes import Child
from memory_project.stack.programs import conda_prefix, programs_folder
from memory_project.stack.requirements import OLDEST_POSTGRES
from tests.support.stack import free_port, listens
from tests.upgrade.postgres import query

ROOT = Path(__file__).parent.parent.parent
PGVECTOR_SOURCE = "pool/main/p/pgvector/pgvector_0.8.0.orig.tar.gz"
PGVECTOR_SHA256 = "867a2c328d4928a5a9d6f052cd3bc78c7d60228a9b914ad32aa3db88e9de27b0"
# Managed servers add schemas, keep pgvector in one, and refuse the command that creates it even if it is there.
AS_A_MANAGED_SERVER = """
    CREATE SCHEMA extensions;
    GRANT USAGE ON SCHEMA extensions TO PUBLIC;
    CREATE EXTENSION vector WITH SCHEMA extensions;
    CREATE SCHEMA vendor;
    CREATE TABLE vendor.secrets ();
    CREATE FUNCTION vendor.refuse() RETURNS event_trigger LANGUAGE plpgsql AS $$
        BEGIN RAISE insufficient_privilege; END $$;
    CREATE EVENT TRIGGER admins_only ON ddl_command_start WHEN TAG IN ('CREATE EXTENSION')
        EXECUTE FUNCTION vendor.refuse();
"""


def program(name):
    if not (path := shutil.which(name, path=f"{os.environ['PATH']}:/usr/sbin")):
        pytest.skip(f"This test needs {name} on PATH.")
    return path


@contextmanager
def scratch_folder():
    """With the options that run a program in it as its owner, since some servers refuse to run as root."""
    with tempfile.TemporaryDirectory(prefix="tiebreak-", dir="/tmp") as name:
        options = {"cwd": name}
        if owner := unprivileged_account():
            os.chown(name, owner.pw_uid, owner.pw_gid)
            options |= {"user": owner.pw_uid, "group": owner.pw_gid, "extra_groups": []}
        yield Path(name), options


@contextmanager
def serving(command, port, folder, options, ready=None, stop_signal=signal.SIGTERM):
    with Child(str(command[0]), command, folder / "log", stop_signal, options) as child:
        child.wait_until(ready or (lambda: listens(port)))
        yield


def _oldest_programs():
    """conda-forge has no pgvector 0.8 for this version, so it is built from Debian's source package."""
    prefix = conda_prefix(f"postgresql-{OLDEST_POSTGRES}", [f"postgresql {OLDEST_POSTGRES}.*"])
    if not (prefix / "lib/vector.so").exists():
        asked = [program("apt-get"), "indextargets", "--format", "$(REPO_URI)", "Label: Debian"]
        mirror = subprocess.check_output(asked, text=True).split()[0]
        source = httpx2.get(mirror + PGVECTOR_SOURCE, follow_redirects=True, timeout=60).raise_for_status().content
        assert hashlib.sha256(source).hexdigest() == PGVECTOR_SHA256
        with tempfile.TemporaryDirectory() as folder:
            subprocess.run(["tar", "--extract", "--gzip"], input=source, cwd=folder, check=True)
            build = ["make", "-s", "-j2", "install", f"PG_CONFIG={prefix}/bin/pg_config", f"CC={program('gcc')}"]
            subprocess.run([*build, "OPTFLAGS=", "with_llvm=no"], cwd=next(Path(folder).iterdir()), check=True)
    return prefix / "bin"


@contextmanager
def oldest_postgres():
    """Its superuser's address. Unlike the private server, it is not in UTC."""
    programs, port = _oldest_programs(), free_port()
    with scratch_folder() as (folder, options):
        create = [programs / "initdb", "-D", "data", "-U", "postgres", "--encoding=UTF8", "--locale=C.UTF-8"]
        subprocess.run(create, check=True, capture_output=True, **options)
        command = [programs / "postgres", "-D", "data", f"--port={port}", f"--unix_socket_directories={folder}"]
        command += ["--listen_addresses=127.0.0.1", "--fsync=off", "--timezone=Asia/Tokyo"]
        url = f"postgresql://postgres@127.0.0.1:{port}/postgres"
        with serving(command, port, folder, options, lambda: _accepts(url), signal.SIGINT):
            query(url, 'CREATE ROLE plain LOGIN; ALTER ROLE plain SET search_path = "$user", public, extensions')
            yield url


def _accepts(url):
    try:
        return bool(query(url, "SELECT 1"))
    except psycopg.OperationalError:
        return False


def managed_database(server, name):
    """The address of an empty database with pgvector, for its owner, who is an ordinary user."""
    query(server, f"CREATE DATABASE {name} OWNER plain")
    query(make_conninfo(server, dbname=name), AS_A_MANAGED_SERVER)
    return make_conninfo(server, dbname=name, user="plain")


@contextmanager
def pgbouncer(database):
    """In transaction mode. It takes its server connections in turn, so nothing passes by luck."""
    port, target = free_port(), conninfo_to_dict(database)
    with scratch_folder() as (folder, options):
        (folder / "pgbouncer.ini").write_text(
            f"[databases]\n{target['dbname']} = {database}\n"
            f"[pgbouncer]\nlisten_addr = 127.0.0.1\nlisten_port = {port}\nunix_socket_dir =\nauth_type = any\n"
            "pool_mode = transaction\nserver_round_robin = 1\ndefault_pool_size = 8\nmin_pool_size = 4\n"
        )
        with serving([program("pgbouncer"), "pgbouncer.ini"], port, folder, options):
            yield make_conninfo(database, port=port)


@contextmanager
def valkey_over_tls(certificate):
    port = free_port()
    command = [programs_folder() / "valkey-server", "--bind", "127.0.0.1", "--port", "0", "--save", ""]
    command += ["--tls-port", str(port), "--tls-cert-file", certificate, "--tls-key-file", certificate]
    command += ["--tls-auth-clients", "no", "--requirepass", "secret"]
    with scratch_folder() as (folder, _), serving(command, port, folder, {"cwd": folder}):
        yield f"rediss://:secret@127.0.0.1:{port}/0"


@contextmanager
def nginx(port, certificate, upstream):
    """With the configuration that the manual offers."""
    site = (ROOT / "examples/nginx.conf").read_text()
    for example, real in {
        "443": f"127.0.0.1:{port}",
        "http://127.0.0.1:8000": upstream,
        "/etc/ssl/tiebreak.crt": str(certificate),
        "/etc/ssl/tiebreak.key": str(certificate),
    }.items():
        site = site.replace(f" {example}", f" {real}")
    spools = "".join(f"{kind}_temp_path {kind};" for kind in ("client_body", "proxy", "fastcgi", "uwsgi", "scgi"))
    with scratch_folder() as (folder, _):
        (folder / "nginx.conf").write_text(
            f"daemon off; master_process off; pid pid; events {{}} http {{ access_log off; {spools}\n{site}}}"
        )
        command = [program("nginx"), "-p", folder, "-c", "nginx.conf", "-e", "stderr"]
        with serving(command, port, folder, {}):
            yield
