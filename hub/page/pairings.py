"""Which tablets may use the page. `nudgehub pair` and the page's server share one file."""

import hashlib
import secrets
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path

from hub.home.file_lock import locked
from hub.home.folder import Folder
from hub.home.problems import Mistake, nearest, quoted
from hub.home.versioned_file import VersionedFile
from hub.messages.codec import Json
from hub.page.callers import ROLES, Audience

FILE = "pairings.json"
FORMAT = 2  # Format 1 has no roles.
DEFAULT_ROLE: Audience = "resident"
CODE_DIGITS = 8
CODE_LIFE_S = 600
MAX_WRONG_CODES = 10
MAX_TABLETS = 32
MAX_NAME = 40


@dataclass(frozen=True, slots=True)
class Tablet:
    """A paired device. `role` is None if it was paired before every pairing had a role."""

    name: str
    token_hash: str
    paired_at: float
    role: Audience | None = None


@dataclass(slots=True)
class Invitation:
    """A pairing code that no device has entered yet, and the name and role that it will give."""

    name: str
    code_hash: str
    made_at: float
    wrong_codes: int = 0
    role: Audience | None = None

    def stands(self, now: float) -> bool:
        """Whether the code still works: it is recent, and was not guessed at too often."""
        # A clock that jumps back must not make a code last.
        return abs(now - self.made_at) < CODE_LIFE_S and self.wrong_codes < MAX_WRONG_CODES


@dataclass(slots=True)
class Paired:
    """The content of the pairings file: the paired devices, and at most one open invitation."""

    tablets: list[Tablet] = field(default_factory=list)
    offer: Invitation | None = None

    @property
    def has_residents_tablet(self) -> bool:
        return any(tablet.role != "carer" for tablet in self.tablets)

    def wants_network(self, now: float) -> bool:
        """Whether the page must listen on the LAN, because a device is paired or invited."""
        return bool(self.tablets or (self.offer and self.offer.stands(now)))

    def holder(self, token: str) -> Tablet | None:
        """The paired device that was given this token, if any."""
        digest = _hashed(token)
        for tablet in self.tablets:
            if secrets.compare_digest(tablet.token_hash, digest):
                return tablet
        return None


class Pairings:
    """Reads and changes the pairings file. Codes and tokens are stored only as hashes."""

    def __init__(self, folder: Folder) -> None:
        self.path = folder.state / FILE
        self._file = _pairings_file(self.path)

    def read(self) -> Paired:
        """Who is paired now. Raises Mistake if the file is damaged or from a newer release."""
        return self._file.read(_paired_from) or Paired()

    def offer(self, name: str | None, now: float, role: Audience | None = None) -> tuple[str, str]:
        """Invite a device to pair, in place of any earlier invitation. Returns its name and code.

        With no `name` it gets the first free one of "tablet", "tablet-2" and so on. With no
        `role` it gets the resident's, which has the fewest rights.
        """
        with self._changing() as paired:
            taken = {tablet.name.casefold() for tablet in paired.tablets}
            name = _first_free_name(taken) if name is None else name.strip()
            if not 0 < len(name) <= MAX_NAME or not name.isprintable():
                raise Mistake(
                    f"{quoted(name)} cannot name a tablet. Use 1 to {MAX_NAME} plain characters."
                )
            if len(taken) >= MAX_TABLETS and name.casefold() not in taken:
                raise Mistake(
                    f"{MAX_TABLETS} tablets are paired already. Free a place with "
                    "`nudgehub pair --revoke NAME`."
                )
            code = f"{secrets.randbelow(10**CODE_DIGITS):0{CODE_DIGITS}}"
            paired.offer = Invitation(name, _hashed(code), made_at=now, role=role or DEFAULT_ROLE)
        return name, code

    def withdraw(self, code: str) -> None:
        """Cancel the open invitation, unless one with another code has replaced it."""
        with self._changing() as paired:
            if paired.offer and paired.offer.code_hash == _hashed(code):
                paired.offer = None

    def redeem(self, code: str, now: float) -> str | None:
        """Pair the device that entered `code` and return its token, or None if the code is wrong.

        A code works once. The new pairing replaces any pairing of the same name.
        """
        with self._changing() as paired:
            offer = paired.offer
            if not offer or not offer.stands(now):
                return None
            if not secrets.compare_digest(offer.code_hash, _hashed(code)):
                offer.wrong_codes += 1
                return None
            token = secrets.token_urlsafe(32)
            tablet = Tablet(offer.name, _hashed(token), paired_at=now, role=offer.role)
            paired.tablets = [*_all_but(offer.name, paired.tablets), tablet]
            paired.offer = None
            return token

    def choose_role(self, token: str, role: Audience) -> None:
        """Give a role to the token's device, which was paired without one. This works once.

        Raises Mistake if the device is not paired or has a role already.
        """
        if role not in ROLES:  # It comes from a browser, and would make the file unreadable.
            raise Mistake(f"{quoted(role)} is not a role. Choose from: {', '.join(ROLES)}.")
        with self._changing() as paired:
            tablet = paired.holder(token)
            if tablet is None:
                raise Mistake("This device is not paired. Pair it with `nudgehub pair`.")
            if tablet.role is not None:
                raise Mistake(
                    f"{quoted(tablet.name)} has a role already. To change it, pair that name again."
                )
            paired.tablets[paired.tablets.index(tablet)] = replace(tablet, role=role)

    def revoke(self, name: str) -> None:
        """Shut the device of this name out of the page."""
        with self._changing() as paired:
            others = _all_but(name.strip(), paired.tablets)
            if others == paired.tablets:
                remedy = nearest(name, (tablet.name for tablet in others))
                raise Mistake(f"No tablet is paired as {quoted(name)}. {remedy}")
            paired.tablets = others

    def restore(self, in_backup: list[Tablet], backup_made_at: float) -> None:
        """Take in the devices that a backup lists, without letting a revoked one in again.

        A hub with no pairings file, as on a new card, knows no better and accepts them all. Any
        other hub accepts none, since a device that its file lacks may have been revoked. It also
        drops a device that is older than the backup and missing from it: that one was revoked on
        the hub that made the backup.
        """
        with self._changing() as paired:
            if not self.path.exists():
                # Written even if empty, so that a second restore does not see a new card.
                self._file.write(asdict(Paired(in_backup)))
                return
            tokens_in_backup = {tablet.token_hash for tablet in in_backup}
            paired.tablets = [
                tablet
                for tablet in paired.tablets
                if tablet.token_hash in tokens_in_backup or tablet.paired_at >= backup_made_at
            ]

    @contextmanager
    def _changing(self) -> Iterator[Paired]:
        """Lock and read the pairings file, and save whatever the `with` block changes."""
        self.path.parent.mkdir(parents=True, exist_ok=True)
        with locked(self.path.with_suffix(".lock")):
            paired = self.read()
            before = asdict(paired)
            yield paired
            if asdict(paired) != before:
                self._file.write(asdict(paired))


def tablets_in(path: Path) -> list[Tablet]:
    """The devices listed in a copy of the pairings file. Raises Mistake if it cannot be read."""
    paired = _pairings_file(path).read(_paired_from)
    return paired.tablets if paired else []


def _pairings_file(path: Path) -> VersionedFile:
    return VersionedFile(
        path, version=FORMAT, mode=0o660, remedy="Delete it, and pair each tablet again."
    )


def _first_free_name(taken: set[str]) -> str:
    usual = ["tablet", *(f"tablet-{number}" for number in range(2, MAX_TABLETS + 2))]
    return next(name for name in usual if name not in taken)


def _all_but(name: str, tablets: list[Tablet]) -> list[Tablet]:
    """The tablets that do not have this name, in any case."""
    return [tablet for tablet in tablets if tablet.name.casefold() != name.casefold()]


def _paired_from(stored: Json) -> Paired:
    """Read the JSON of the pairings file."""
    tablets = [_tablet_from(tablet) for tablet in stored["tablets"]]
    offer = _invitation_from(stored["offer"]) if stored["offer"] else None
    return Paired(tablets, offer)


def _tablet_from(stored: Json) -> Tablet:
    return Tablet(
        name=str(stored["name"]),
        token_hash=_checked_hex(stored["token_hash"]),
        paired_at=float(stored["paired_at"]),
        role=_role_from(stored),
    )


def _invitation_from(stored: Json) -> Invitation:
    return Invitation(
        name=str(stored["name"]),
        code_hash=_checked_hex(stored["code_hash"]),
        made_at=float(stored["made_at"]),
        wrong_codes=int(stored["wrong_codes"]),
        role=_role_from(stored),
    )


def _role_from(stored: Json) -> Audience | None:
    """A stored pairing's role. An unknown one is damage, so that it never grants any right."""
    role: Audience | None = stored.get("role")
    if role is not None and role not in ROLES:
        raise ValueError(f"unknown role {role!r}")
    return role


def _checked_hex(text: str) -> str:
    """Raise ValueError unless `text` is hexadecimal: `compare_digest` fails on non-ASCII text."""
    return bytes.fromhex(text).hex()


def _hashed(secret: str) -> str:
    return hashlib.sha256(secret.encode(errors="replace")).hexdigest()
