"""Installs PostgreSQL, pgvector and Valkey from conda-forge into a cache folder."""

import asyncio
import os
import sys
from pathlib import Path

import platformdirs
from filelock import FileLock

from memory_project.stack.processes import StackError

# A data folder opens only under the major version that made it.
POSTGRES_MAJOR = 18
PACKAGES = [f"postgresql {POSTGRES_MAJOR}.*", "pgvector >=0.8", "valkey-server"]


def programs_folder() -> Path:
    """The folder that holds `postgres`, `valkey-server` and their tools. Only the first call needs the network."""
    return conda_prefix(f"postgresql-{POSTGRES_MAJOR}", PACKAGES) / "bin"


def conda_prefix(name: str, packages: list[str]) -> Path:
    # Under root, PostgreSQL runs as another user, who cannot enter root's home folder.
    cache = platformdirs.site_cache_path("tiebreak") if os.geteuid() == 0 else platformdirs.user_cache_path("tiebreak")
    prefix = cache / name
    finished = prefix / ".installed"
    if not finished.exists():
        umask = os.umask(0o022)
        try:
            cache.mkdir(parents=True, exist_ok=True)
            with FileLock(cache / "install.lock"):
                if not finished.exists():
                    asyncio.run(_install(packages, prefix, cache / "packages"))
                    finished.touch()
        finally:
            os.umask(umask)
    return prefix


async def _install(packages: list[str], prefix: Path, downloads: Path) -> None:
    import rattler  # Slow to import, and needed once.

    names = ", ".join(package.split()[0] for package in packages)
    print(f"Installing {names} (first start only)...", file=sys.stderr)
    try:
        records = await rattler.solve(["conda-forge"], packages, virtual_packages=rattler.VirtualPackage.detect())
        await rattler.install(records, prefix, cache_dir=downloads, show_progress=sys.stderr.isatty())
    except Exception as error:  # rattler's errors share no base class.
        raise StackError(
            f"Could not install {names} from conda-forge: {str(error).splitlines()[0]}\n"
            "The first start needs the network. Check the connection and try again, "
            "or set DATABASE_URL and REDIS_URL to servers of your own."
        ) from error
