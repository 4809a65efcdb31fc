"""The systemd units of an appliance."""

from pathlib import Path

TARGET = "nudgehub.target"
SERVICES = {name: f"nudgehub-{name}.service" for name in ("sensors", "evaluator", "output")}
LISTENER = "nudgehub-listener.service"  # It runs only while home.toml has [microphone].
BACKUP = "nudgehub-backup.service"
LAN = "nudgehub-lan.service"


def installed() -> bool:
    return Path("/etc/systemd/system", TARGET).exists() and Path("/run/systemd/system").is_dir()
