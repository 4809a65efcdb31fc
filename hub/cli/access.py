"""`nudgehub access`."""

import json
import os
from argparse import ArgumentParser, Namespace
from dataclasses import replace
from pathlib import Path

from hub.home import keys
from hub.home.folder import APPLIANCE_HOME, Folder, write_whole
from hub.home.model import Home
from hub.home.problems import Mistake
from hub.home.sensors import MAIN_NODE
from hub.store.last_good import home_in_force
from hub.upkeep import programs, units
from hub.upkeep.access import Lan, addresses, local_name
from hub.upkeep.card import CERTIFICATE
from hub.upkeep.node import node_settings

RIGHTS = {"read": "may only read", "write": "may read and write", "node": "is a node"}


def access_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("name", nargs="?", help="who gets a new password; with none, list them")
    kinds = parser.add_mutually_exclusive_group()
    kinds.add_argument("--write", action="store_true", help="let it publish, and give commands")
    kinds.add_argument("--node", action="store_true", help="a second Pi: write its settings too")
    kinds.add_argument("--revoke", action="store_true", help="end its access")
    parser.add_argument("--tls", action="store_true", help="encrypt the connection")


def access_command(args: Namespace, folder: Folder) -> int:
    """List the accounts of the LAN's broker, or grant or revoke one."""
    if args.name is None and (args.write or args.node or args.revoke or args.tls):
        raise Mistake("Say who it is for, like: sudo nudgehub access node_red --write")
    name = None if args.name is None else keys.name(args.name)
    home, home_text, _ = home_in_force(folder)
    lan = replace(_appliance_lan(home), hub_port=home.mqtt.port)
    if name is None:
        _list(lan, args.json)
    elif args.revoke:
        before = _settings_of(lan)
        lan.revoke(name)
        _apply(lan, before)
        print(json.dumps({"revoked": name}) if args.json else f"{name} has no access now.")
    elif args.node:
        _require_node(home, name)
        login = _grant(lan, name, "node", tls=args.tls)
        settings = node_settings(home_text, home, name, login | _trust(args.tls))
        _hand_over_node(name, settings, lan, args)
    else:
        may = "write" if args.write else "read"
        _show_login(_grant(lan, name, may, tls=args.tls), may, lan, args)
    return 0


def _require_node(home: Home, name: str) -> None:
    """Raise Mistake unless home.toml puts a sensor or an output on the second board `name`."""
    nodes = {sensor.node for sensor in home.sensors.values()}
    nodes |= {output.node for output in home.outputs.values()}
    if name not in nodes - {MAIN_NODE}:
        raise Mistake(
            f"home.toml: nothing is on a second board called {name}. Give its sensors or its "
            'speaker a line like node = "garage", and use that name here.'
        )


def _grant(lan: Lan, name: str, may: str, *, tls: bool) -> dict[str, object]:
    """Give an account a new password. Return its login, under the keys of an [mqtt] table."""
    before = _settings_of(lan)
    password = lan.grant(name, may, tls=tls)
    _apply(lan, before)
    port = lan.tls_port if tls else lan.port
    return {"host": local_name(), "port": port, "username": name, "password": password}


def _show_login(login: dict[str, object], may: str, lan: Lan, args: Namespace) -> None:
    """Print a new login, with advice on entering it into the other tool."""
    # Tasmota, for one, cannot look up a .local name.
    ipv4 = [address for address in addresses() if ":" not in address]
    if args.json:
        trusted = str(lan.certificate) if args.tls else None
        print(json.dumps(login | {"may": may, "ca_file": trusted, "addresses": ipv4}))
        return
    print(f"{login['username']} {RIGHTS[may]}. The password is shown only this once.\n")
    print("\n".join(f"  {key:9} {value}" for key, value in login.items()))
    if ipv4:
        print(f"\nIf it cannot find .local names, as Tasmota cannot, use {' or '.join(ipv4)}")
        print("as the host, and reserve that address for the hub in your router.")
    if may == "read":
        print("\nWhat it publishes is dropped. For a sensor, run this again with --write.")
    if args.tls:
        print(f"\nCopy {lan.certificate} to it, as the certificate to trust.")


def _settings_of(lan: Lan) -> str | None:
    """The text of the LAN broker's settings, or None while it has no accounts."""
    return lan.settings.read_text() if lan.settings.exists() else None


def _appliance_lan(home: Home) -> Lan:
    if not units.installed():
        raise Mistake(
            "This opens the broker of a hub that deploy/install.sh set up. Here, give the account "
            "in your own broker's settings."
        )
    if home.mqtt.host not in ("127.0.0.1", "localhost") or home.mqtt.username:
        raise Mistake(
            f"home.toml: [mqtt] names a broker that nudgehub did not set up ({home.mqtt.host}). "
            "Give the account there."
        )
    if os.geteuid() != 0:
        raise Mistake("Who may reach the hub is for root to say. Run it again with sudo.")
    return Lan()


def _apply(lan: Lan, settings_before: str | None) -> None:
    """A reload drops only those who lost their password; a port opens or shuts with a restart."""
    if not lan.settings.exists():
        order = "stop"
    else:
        order = "reload-or-restart" if lan.settings.read_text() == settings_before else "restart"
    programs.run(f"{order} the LAN's broker", "systemctl", order, units.LAN)


def _list(lan: Lan, as_json: bool) -> None:
    accounts = lan.accounts()
    if as_json:
        print(json.dumps([{"name": n, "may": a.may, "tls": a.tls} for n, a in accounts.items()]))
        return
    for name, account in accounts.items():
        print(f"{name} {RIGHTS[account.may]}{', over TLS' if account.tls else ''}")
    if not accounts:
        print("Nothing on the LAN can reach the broker. Give a password: sudo nudgehub access NAME")


def _trust(tls: bool) -> dict[str, object]:
    return {"tls": True, "ca_file": str(APPLIANCE_HOME / CERTIFICATE)} if tls else {}


def _hand_over_node(name: str, settings: str, lan: Lan, args: Namespace) -> None:
    files = {f"node-{name}.toml": settings}
    if args.tls:
        files[CERTIFICATE] = lan.certificate.read_text()
    for file, text in files.items():
        write_whole(Path(file), text, 0o600)
        # So that whoever typed sudo can copy it.
        os.chown(file, int(os.environ.get("SUDO_UID", -1)), int(os.environ.get("SUDO_GID", -1)))
    if args.json:
        print(json.dumps({"node": name, "files": [str(Path(file).absolute()) for file in files]}))
    else:
        print(f"Wrote {' and '.join(files)} here, with {name}'s password. Move what was written")
        print("to the boot partition of the second Pi's card, and boot it.")
