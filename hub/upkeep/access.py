"""Accounts for the LAN, and the settings of the second Mosquitto that takes them.

The hub's own broker stays on loopback with no passwords. One Mosquitto could ask for them on one
listener only, with `per_listener_settings`, but from 2.0.12 on it then drops what it should keep
for a client that is away. So the LAN gets its own, bridged to the hub's, once it is wanted.
"""

import base64
import contextlib
import hashlib
import secrets
import shutil
import socket
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from hub.home.folder import write_whole
from hub.home.problems import Mistake, nearest
from hub.home.versioned_file import VersionedFile
from hub.upkeep import programs

FORMAT = 1
MAX_ACCOUNTS = 100
HASH_ROUNDS = 101  # Mosquitto's own number. The passwords are random, so more would add nothing.


@dataclass(frozen=True, slots=True)
class Account:
    may: str  # "read", "write" or "node"
    tls: bool
    hashed: str


@dataclass(frozen=True, slots=True)
class Lan:
    folder: Path = Path("/etc/mosquitto/nudgehub")
    hub_port: int = 1883
    port: int = 1884
    tls_port: int = 8883

    @property
    def settings(self) -> Path:
        return self.folder / "lan.conf"

    @property
    def certificate(self) -> Path:
        return self.folder / "broker.crt"

    @property
    def _accounts_file(self) -> VersionedFile:
        remedy = "Remove it, and give access anew."
        return VersionedFile(
            self.folder / "accounts.json", version=FORMAT, mode=0o600, remedy=remedy
        )

    def accounts(self) -> dict[str, Account]:
        """The accounts by name. Raises Mistake if their file is damaged, or of a newer format."""

        def parse(stored: dict[str, Any]) -> dict[str, Account]:
            return {name: Account(**fields) for name, fields in stored["accounts"].items()}

        return self._accounts_file.read(parse) or {}

    def grant(self, name: str, may: str, *, tls: bool) -> str:
        """The new password, which is kept only as a hash."""
        accounts = self.accounts()
        if name not in accounts and len(accounts) >= MAX_ACCOUNTS:
            raise Mistake(f"There are {MAX_ACCOUNTS} accounts already. End one with --revoke.")
        password = secrets.token_hex(16)
        self._save(accounts | {name: Account(may, tls, _hashed(password))})
        return password

    def revoke(self, name: str) -> None:
        accounts = self.accounts()
        if accounts.pop(name, None) is None:
            raise Mistake(f"There is no account {name}. {nearest(name, accounts)}")
        self._save(accounts)

    def _save(self, accounts: dict[str, Account]) -> None:
        self.folder.mkdir(mode=0o755, parents=True, exist_ok=True)
        if any(account.tls for account in accounts.values()) and not self.certificate.exists():
            self._make_certificate()
        self._accounts_file.write({"accounts": {name: asdict(a) for name, a in accounts.items()}})
        passwords, rights = "", ""
        for name, account in accounts.items():
            passwords += f"{name}:{account.hashed}\n"
            rights += f"user {name}\ntopic {'read' if account.may == 'read' else 'readwrite'} #\n"
        self._write_secret("passwords", passwords)
        self._write_secret("acl", rights)
        if accounts:
            write_whole(self.settings, self._settings_for(accounts), 0o644)
        else:
            self.settings.unlink(missing_ok=True)

    def _settings_for(self, accounts: dict[str, Account]) -> str:
        lines = [
            "# Written by `nudgehub access`, which will write it again.",
            "allow_anonymous false",
            f"password_file {self.folder}/passwords",
            f"acl_file {self.folder}/acl",
            "set_tcp_nodelay true",
            "max_queued_bytes 1048576",
            "max_packet_size 2097152",
            "persistent_client_expiration 7d",
            "log_timestamp false",
            "connection_messages false",
        ]
        if not all(account.tls for account in accounts.values()):
            lines += [f"listener {self.port}", "max_connections 200"]
        if any(account.tls for account in accounts.values()):
            lines += [f"listener {self.tls_port}", "max_connections 200"]
            lines += [f"certfile {self.certificate}", f"keyfile {self.folder}/broker.key"]
        lines += [
            "connection hub",
            f"address 127.0.0.1:{self.hub_port}",
            "topic # both 1",
            "cleansession true",
            "notifications false",
            "restart_timeout 2",
        ]
        return "\n".join(lines) + "\n"

    def _make_certificate(self) -> None:
        """Self-signed, and for the life of the hub: no one will remember to renew it."""
        host = local_name()
        names = f"DNS:{host},DNS:{host.removesuffix('.local')},DNS:localhost"
        names += "".join(f",IP:{address}" for address in addresses())
        arguments = ["req", "-x509", "-days", "36500", "-subj", "/CN=nudgehub"]
        arguments += ["-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:prime256v1"]
        arguments += ["-nodes", "-keyout", "-", "-addext", f"subjectAltName={names}"]
        both = programs.run("make a certificate", "openssl", *arguments)
        key, begin, certificate = both.partition("-----BEGIN CERTIFICATE-----")
        self._write_secret("broker.key", key)
        write_whole(self.certificate, begin + certificate, 0o644)

    def _write_secret(self, name: str, text: str) -> None:
        write_whole(self.folder / name, text, 0o600)
        with contextlib.suppress(LookupError, PermissionError):  # It then runs as whoever we are.
            shutil.chown(self.folder / name, "mosquitto", "mosquitto")


def local_name() -> str:
    return f"{socket.gethostname().partition('.')[0]}.local"


def addresses() -> list[str]:
    return programs.attempt("hostname", "-I").stdout.split()


def _hashed(password: str) -> str:
    """As mosquitto_passwd writes it, without showing the password in the list of processes."""
    salt = secrets.token_bytes(12)
    digest = hashlib.pbkdf2_hmac("sha512", password.encode(), salt, HASH_ROUNDS)
    return f"$7${HASH_ROUNDS}${base64.b64encode(salt).decode()}${base64.b64encode(digest).decode()}"
