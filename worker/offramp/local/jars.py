"""Kafka's jars, fetched once by Maven coordinates into the user's cache."""

import shutil
import subprocess
from collections.abc import Callable
from pathlib import Path
from tempfile import TemporaryDirectory
from xml.etree import ElementTree

import jgo.maven
import platformdirs

from offramp_models.errors import OfframpError

KAFKA_VERSION = "4.4.0"

_ARTIFACTS = (
    ("org.apache.kafka", "kafka_2.13", KAFKA_VERSION),
    ("org.apache.logging.log4j", "log4j-slf4j-impl", "2.25.5"),
)
_COPY = "org.apache.maven.plugins:maven-dependency-plugin:3.8.1:copy-dependencies"


def kafka_jars(announce: Callable[[str], None]) -> Path:
    try:
        cache = platformdirs.user_cache_path("offramp", ensure_exists=True)
    except OSError as error:
        raise OfframpError(f"cannot create {error.filename}. Set XDG_CACHE_HOME") from None
    jars = cache / f"kafka-{KAFKA_VERSION}"
    if jars.is_dir():
        return jars
    announce(f"Fetching Apache Kafka {KAFKA_VERSION} into {jars}")
    # Moved into place whole, so that a fetch that was cut off is not taken for done.
    with TemporaryDirectory(dir=cache) as scratch:
        fetched = Path(scratch, "jars")
        fetched.mkdir()
        (_fetch_with_mvn if shutil.which("mvn") else _fetch_with_jgo)(fetched)
        try:
            fetched.rename(jars)
        except OSError:
            if not jars.is_dir():
                raise
    return jars


def maven_mirror(settings: Path) -> str | None:
    """The address that Maven's settings put in place of its central repository."""
    if not settings.exists():
        return None
    mirrors = [
        ({name.strip() for name in mirror.findtext("{*}mirrorOf", "").split(",")}, mirror)
        for mirror in ElementTree.parse(settings).iterfind("{*}mirrors/{*}mirror")
    ]
    for wanted in {"central"}, {"*", "external:*"}:
        for names, mirror in mirrors:
            if names & wanted and "!central" not in names:
                return mirror.findtext("{*}url", "").strip().rstrip("/")
    return None


def _fetch_with_mvn(directory: Path) -> None:
    """Maven itself honours all of the user's settings: mirrors, their passwords and proxies."""
    dependencies = "".join(f"<dependency>{_xml(*artifact)}</dependency>" for artifact in _ARTIFACTS)
    pom = directory.with_name("pom.xml")
    pom.write_text(
        f"<project><modelVersion>4.0.0</modelVersion>{_xml('offramp', 'broker', '1')}"
        f"<dependencies>{dependencies}</dependencies></project>"
    )
    command = ["mvn", "--batch-mode", "--quiet", "--file", str(pom), _COPY]
    options = [f"-DoutputDirectory={directory}", "-DincludeScope=runtime", "-Dstyle.color=never"]
    done = subprocess.run(command + options, capture_output=True, text=True, check=False)
    if done.returncode:
        raise _failure((done.stdout + done.stderr).strip().partition("\n")[0])


def _fetch_with_jgo(directory: Path) -> None:
    try:
        mirror = maven_mirror(Path.home() / ".m2" / "settings.xml")
        context = jgo.maven.MavenContext(
            repo_cache=directory.with_name("repository"),
            remote_repos={"mirror": mirror} if mirror else None,
            timeout=60,
        )
        chosen: dict[tuple[str, str], jgo.maven.Artifact] = {}
        # One at a time, Kafka first: resolved together, log4j's pins replace Kafka's own versions.
        for group, name, version in _ARTIFACTS:
            artifact = context.project(group, name).at_version(version).artifact()
            direct, transitive = context.resolver.resolve([jgo.maven.Dependency(artifact)])
            for needed in direct + transitive:
                if needed.scope in (None, "compile", "runtime"):
                    chosen.setdefault((needed.groupId, needed.artifactId), needed.artifact)
        for artifact in chosen.values():
            shutil.copy(artifact.resolve(), directory)
    except (OSError, RuntimeError, ElementTree.ParseError) as error:
        raise _failure(type(error).__name__) from None


def _xml(group: str, name: str, version: str) -> str:
    return f"<groupId>{group}</groupId><artifactId>{name}</artifactId><version>{version}</version>"


def _failure(cause: str) -> OfframpError:
    return OfframpError(
        f"cannot fetch Kafka's jars ({cause}). Check the network, or set a mirror in "
        "~/.m2/settings.xml; one that needs a password also needs `mvn`"
    )
