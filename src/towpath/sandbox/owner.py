"""Where the owner keeps things, and which of them are secret."""

import os
import pwd
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

MOVED_BY = {
    ".config": "XDG_CONFIG_HOME",
    ".local/share": "XDG_DATA_HOME",
    ".local/state": "XDG_STATE_HOME",
    ".cargo": "CARGO_HOME",
    ".npmrc": "NPM_CONFIG_USERCONFIG",
}


def words(text: str) -> tuple[str, ...]:
    return tuple(text.split())


SECRETS = (
    *words("""
        .ssh .gnupg .password-store .1password .config/op .config/sops .vault-token .netrc .pypirc .pgpass
        .aws .azure .config/gcloud .gsutil .boto .s3cfg .oci .config/doctl .config/rclone .fly .terraform.d
        .terraformrc .pulumi/credentials.json .kube .docker .config/containers/auth.json
        .config/gh .config/hub .config/glab-cli .config/github-copilot .config/temporalio
        .gitconfig .config/git .git-credentials .git-credential-cache .cache/git/credential
        .claude .claude.json .claude.json.backup .config/claude .config/anthropic .codex .gemini
        .config/opencode .local/share/opencode .local/state/opencode .cache/huggingface/token
        .mozilla .config/mozilla .thunderbird .config/google-chrome .config/chromium .config/BraveSoftware
        .config/microsoft-edge snap/firefox snap/chromium .var/app .pki
        .local/share/keyrings .local/share/kwalletd
        .bash_history .zsh_history .local/share/fish/fish_history .Xauthority
        Library/Keychains Library/Cookies Library/Safari
    """),
    *(
        f"Library/Application Support/{name}"
        for name in ("Google/Chrome", "Firefox", "BraveSoftware", "temporalio")
    ),
)
SECRETS_NAMED_BY = words("""
    SSH_AUTH_SOCK GNUPGHOME AWS_SHARED_CREDENTIALS_FILE AWS_CONFIG_FILE AWS_WEB_IDENTITY_TOKEN_FILE
    AZURE_CONFIG_DIR CLOUDSDK_CONFIG GOOGLE_APPLICATION_CREDENTIALS KUBECONFIG DOCKER_CONFIG GH_CONFIG_DIR
    GIT_CONFIG_GLOBAL NETRC XAUTHORITY CLAUDE_CONFIG_DIR CODEX_HOME OPENCODE_CONFIG
    TEMPORAL_CONFIG_FILE TEMPORAL_TLS_CLIENT_KEY_PATH
""")
SYSTEM_SECRETS = words("""
    /var/run/docker.sock /run/containerd /run/podman /run/dbus /run/systemd/private
    /run/secrets /etc/shadow /etc/ssl/private
""")
SESSION_SECRETS = words("bus systemd gnupg keyring gcr ssh-agent.socket docker.sock podman containers")


@dataclass(frozen=True)
class Owner:
    environ: Mapping[str, str]

    @property
    def home(self) -> Path:
        return Path(self.environ.get("HOME") or Path.home())

    def path(self, name: str) -> Path:
        """What is usually `~/name`, wherever the owner's variables have moved it."""
        for usual, variable in MOVED_BY.items():
            if f"{name}/".startswith(f"{usual}/") and (moved := self.environ.get(variable)):
                return Path(moved + name.removeprefix(usual))
        return self.home / name

    def secrets(self) -> set[Path]:
        """The real paths of the credentials and privileged sockets that exist now."""
        found = {Path(os.path.realpath(place)) for place in self._places if os.access(place, os.F_OK)}
        # A variable that is switched off with /dev/null, or that names HOME itself, hides nothing.
        return found - {Path(os.devnull), self.home.resolve(), *self.home.resolve().parents}

    @cached_property
    def _places(self) -> set[str]:
        return set(self._list_places())

    def _list_places(self) -> Iterator[str]:
        homes = {str(self.home)}
        with suppress(KeyError):
            homes.add(pwd.getpwuid(os.getuid()).pw_dir)
        yield from (f"{home}/{name}" for home in homes for name in SECRETS)
        yield from (str(self.path(name)) for name in SECRETS if name.startswith(tuple(MOVED_BY)))
        yield from SYSTEM_SECRETS
        session = self.environ.get("XDG_RUNTIME_DIR") or f"/run/user/{os.getuid()}"
        yield from (f"{session}/{name}" for name in SESSION_SECRETS)
        for variable in SECRETS_NAMED_BY:
            yield from self.environ.get(variable, "").split(os.pathsep)
        if gemini := self.environ.get("GEMINI_CLI_HOME"):
            yield f"{gemini}/.gemini"
        yield self.environ.get("DOCKER_HOST", "").partition("unix://")[2]
        yield self.environ.get("DBUS_SESSION_BUS_ADDRESS", "").partition("unix:path=")[2].split(",")[0]
