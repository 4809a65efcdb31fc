"""What the appliance must do, tried in order on one emulated machine."""

import gzip
import json
import os
import re
import shlex
import shutil
import signal
import subprocess
import sys
import time
import zipfile
from pathlib import Path

from machine import Failed, Machine, voiced_s, wait_for

from hub.upkeep import extras, programs
from hub.upkeep.disk_image import DiskImage
from hub.upkeep.extra_table import BTHOME, PIPER, READER, VOICE
from hub.upkeep.image import FIRST_BOOT, PAYLOAD, make_image
from hub.upkeep.units import LISTENER, SERVICES

CACHE = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache", "nudgehub/boot-test")
NEEDED = ("qemu-system-aarch64", "ssh", "mcopy", "debugfs", "mosquitto_sub", "flite")
FOR_THE_BASE = ("mmdebstrap", "arch-test", "qemu-aarch64-static", "sfdisk", "mkfs.vfat")
PACKAGES = (
    "qemu-system-arm ipxe-qemu qemu-user-static mmdebstrap arch-test uidmap fdisk dosfstools "
    "mtools openssh-client mosquitto-clients flite"
)
PIN = 4
HOME = f"""
[sensors.door]
kind = "contact"
pin = {PIN}
gpio_chip = 0

[sensors.parcel]
kind = "contact"
"""
SHORT = "The door is open."
LONG = "Someone has opened the door, and this sentence was written over the network a moment ago."
NATURAL = "The door is open now."
RAMBLING = "oh and I must ring the dentist, so give us a nudge tomorrow at 9:40 am or I'll forget"
# One turn of the page's conversation, which runs inside the output service.
CHAT = """
import json, sys, urllib.request
page = "http://127.0.0.1:8750"
turn = json.dumps({"session": "trial", "text": sys.argv[1]}).encode()
headers = {"Content-Type": "application/json", "Origin": page}
print(urllib.request.urlopen(urllib.request.Request(page + "/chat", turn, headers)).read().decode())
"""
# As on Raspberry Pi OS: card 0 is not the speaker, and SSH is turned on after multi-user.target.
LIKE_A_PI = {
    "modules-load.d/silent-card.conf": "snd-aloop\n",
    "modprobe.d/cards.conf": "options snd-aloop index=0\noptions snd-usb-audio index=1\n",
    "systemd/system/ssh.service.d/late.conf": "[Unit]\nAfter=multi-user.target\n",
}
# An evaluator that loads, and so passes the self-check, but ruins the state and ends.
SPOILER = """
def serve(folder):
    for file in folder.state.glob("blackboard*"):
        file.write_text("spoilt")
    raise SystemExit(1)
"""


# A router on the second simulated radio, in a network namespace where NetworkManager cannot see it.
ROUTER = """
network={{
    ssid="home"
    mode=2
    frequency=2412
    key_mgmt=WPA-PSK
    proto=RSN
    pairwise=CCMP
    psk="{password}"
}}
"""
SPEAKER_LEVEL = "amixer -c 1 {} name='Audio Output Volume Control Playback Volume'"
IN_ROUTER = "sudo ip netns exec router"
WIFI_PASSWORD = "the-right-one"


def expect(holds, otherwise):
    if not holds:
        raise Failed(otherwise)


def make_card(work):
    """The image, and then what Imager and its user would add: an SSH key and a home.toml."""
    make_image(CACHE / "base.img", work / "card.img", print)
    subprocess.run(["ssh-keygen", "-q", "-ted25519", "-N", "", "-f", work / "key"], check=True)
    ssh = work / "imager/etc/ssh"
    (ssh / "sshd_config.d").mkdir(parents=True)
    (ssh / "sshd_config.d/key.conf").write_text("AuthorizedKeysFile /etc/ssh/test-key\n")
    shutil.copy(work / "key.pub", ssh / "test-key")
    for name, text in LIKE_A_PI.items():
        (ssh.parent / name).parent.mkdir(parents=True, exist_ok=True)
        (ssh.parent / name).write_text(text)
    disk = DiskImage(work / "card.img", "card.img")
    disk.copy_in(work / "imager")
    disk.write_boot("home.toml", HOME.replace("\n", "\r\n"))
    disk.copy_out(f"/{PAYLOAD}/wheels", work / "upgrade")
    for extra in (PIPER, VOICE, BTHOME):
        extras.fetch(extra, CACHE / extra.name, lambda step: None)


def send(pi, folder, *names):
    packed = subprocess.run(["tar", "cC", folder, *names], capture_output=True, check=True).stdout
    pi.ssh("tar x", packed.decode(errors="surrogateescape"))


def add_extra(pi, extra):
    """From a folder, as on a Pi with no internet. Gives what the command printed."""
    files = ["python3.13", *(file.name for file in extra.downloads)]
    send(pi, CACHE, *(f"{extra.name}/{file}" for file in files))
    return pi.ssh(f"sudo nudgehub extra add {extra.name} --from {extra.name} && rm -r {extra.name}")


def send_upgrade(pi, more_code):
    """The image's own wheels, with more code at the end of the evaluator."""
    release = pi.work / "next/upgrade"
    shutil.copytree(pi.work / "upgrade", release, dirs_exist_ok=True)
    (release / "debs").mkdir(exist_ok=True)
    (wheel,) = (release / "wheels").glob("nudgehub-*.whl")
    with zipfile.ZipFile(wheel) as good:
        files = {name: good.read(name) for name in good.namelist()}
    files["hub/services/evaluator/service.py"] += more_code.encode()
    with zipfile.ZipFile(wheel, "w") as changed:
        for name, data in files.items():
            changed.writestr(name, data)
    send(pi, release.parent, release.name)


def doctor_says(pi, check):
    checks = json.loads(pi.attempt("nudgehub doctor --json").stdout)["checks"]
    return next(found["text"] for found in checks if found["check"] == check)


def status_of(pi, rule):
    rules = json.loads(pi.ssh("nudgehub status --json"))["rules"]
    return next((found for found in rules if found["name"] == rule), {})


def write_rule(pi, name, when, say, more=""):
    pi.ssh(f"cat >/etc/nudgehub/rules/{name}.toml", f'when = "{when}"\nsay = "{say}"\n{more}')
    wait_for(f"the rule {name}", lambda: status_of(pi, name).get("say") == [say])


def open_door(pi):
    pi.drive(PIN, False)
    pi.sleep(1)
    pi.drive(PIN, True)


def open_parcel(pi):
    pi.ssh("for m in closed open; do mosquitto_pub -q 1 -t nudgehub/reading/parcel -m $m; done")


def hear(pi, sentence):
    """The card must give as much voice as the speech engine makes of that very sentence."""
    heard = pi.listen()
    wav = pi.attempt("espeak-ng --stdout -v en-us -s 160", sentence).stdout
    meant = voiced_s(wav.encode(errors="surrogateescape")[44:], 22_050)
    expect(0.7 < heard / meant < 1.3, f"heard {heard:.1f} s of voice, not {meant:.1f} s")
    return f"{heard:.1f} s of voice, for a sentence of {meant:.1f} s"


def all_is_well(pi):
    wait_for("the boot to end", lambda: "starting" not in _system_state(pi), 2400)
    pi.logged_in = True
    failed = pi.ssh("systemctl --failed --no-legend")
    expect(not failed, f"{failed}\n{pi.ssh('tail -n 40 /boot/firmware/nudgehub-setup.txt')}")
    facts = pi.ssh(f"systemctl show -pActiveState,NRestarts {' '.join(SERVICES.values())}")
    expect(facts.count("=active") == facts.count("NRestarts=0") == 3, facts)


def _system_state(pi):
    return pi.attempt("systemctl is-system-running --wait").stdout or "starting"


def first_boot_installs_with_no_network(pi):
    pi.boot()
    expect(pi.attempt(f"test -d /{PAYLOAD}").returncode == 0, "SSH waited for the installer")
    # No answer is not an end: systemd gives none while the installer has it start anew.
    ended = f"systemctl is-active {FIRST_BOOT} | grep -qxE 'inactive|failed'"
    waiting = f'timeout 60 sh -c "until {ended}; do sleep 5; done"'
    wait_for("the installer", lambda: pi.attempt(waiting).returncode == 0, 3600)
    all_is_well(pi)
    expect(not pi.ssh("ip -4 route show default"), "the machine has a route out")
    expect(pi.ssh("cat /etc/nudgehub/home.toml") == HOME.strip(), "home.toml was not taken up")
    pi.ssh("test ! -e /boot/firmware/home.toml")
    wait_for("its .local name", lambda: pi.attempt("getent ahostsv4 $(hostname).local").stdout)
    # The starter rules must be there, and must not speak into what follows.
    pi.ssh("rm /etc/nudgehub/rules/*")
    return f"no failed unit; the greeting was {pi.listen():.1f} s of voice"


def the_units_are_confined(pi):
    scores = []
    for unit in SERVICES.values():
        scores.append(
            float(re.findall(r": (\d+\.\d) ", pi.ssh(f"systemd-analyze security {unit}"))[-1])
        )
    expect(max(scores) <= 4, f"exposure {scores}")
    listening = re.findall(r"(\S+):1883 ", pi.ssh("ss -Hltn"))
    expect(listening and set(listening) <= {"127.0.0.1", "[::1]"}, f"listening on {listening}")
    return f"exposure {scores}; the broker is on loopback"


def a_pin_is_heard_as_speech(pi):
    write_rule(pi, "door", "door opens", SHORT)
    held_by_lgpio = r"grep -E 'gpio-[0-9]+ .*\|lg' /sys/kernel/debug/gpio"
    pi.ssh(f"sudo {held_by_lgpio}")
    expect(pi.stays_silent(3), "it spoke before the pin moved")
    open_door(pi)
    return hear(pi, SHORT)


def a_rule_edited_over_ssh_takes_effect(pi):
    write_rule(pi, "door", "door opens", LONG)
    open_door(pi)
    return hear(pi, LONG)


def a_usb_speaker_plugged_in_later_is_used(pi):
    expect(pi.ssh("cat /proc/asound/card0/id") == "Loopback", "card 0 is not the silent one")
    switch = pi.ssh("realpath /sys/class/sound/card1/device/..") + "/authorized"
    pi.ssh(f"echo 0 | sudo tee {switch}")
    try:
        pi.ssh(f"test ! -e /proc/asound/card1 && sudo systemctl restart {SERVICES['output']}")
    finally:
        pi.ssh(f"echo 1 | sudo tee {switch} && sudo udevadm settle")
    card = doctor_says(pi, "sound card speaker")
    expect("on USB" in card, f"the doctor says: {card}")
    open_door(pi)
    return f"{card}: {hear(pi, LONG)}"


def the_state_the_log_and_the_volume_survive_a_power_cut(pi):
    write_rule(pi, "parcel", "parcel opens", SHORT, "once = true\n")
    open_parcel(pi)
    hear(pi, SHORT)
    pi.ssh("sync /etc/nudgehub/rules /etc/nudgehub/rules/*")  # As an editor does; cat does not.
    level = pi.ssh(f"{SPEAKER_LEVEL.format('cset')} 90%").rpartition(": values=")[2]
    pi.ssh("logger last words")
    # ALSA saves the level within 10 s, and the kernel writes that and the log out within 35 more.
    pi.sleep(60)
    pi.ssh("nudgehub done parcel && nudgehub snooze door 5 h")
    pi.pull_the_plug()
    pi.boot()
    all_is_well(pi)
    expect("last words" in pi.ssh("journalctl -b -1 -t pi"), "the log of the boot before is lost")
    kept = pi.ssh(SPEAKER_LEVEL.format("cget")).rpartition(": values=")[2]
    expect(kept == level, f"the speaker's level was {level}, and is {kept}")
    now = {rule: status_of(pi, rule).get("status") for rule in ("door", "parcel")}
    expect(now == {"door": "snoozed", "parcel": "retired"}, f"the rules are {now}")
    open_door(pi)
    open_parcel(pi)
    expect(pi.stays_silent(20), "a snoozed or retired rule spoke")
    pi.ssh("nudgehub done door; nudgehub resume door")
    open_door(pi)
    hear(pi, LONG)
    return "both kept silent, and the door spoke again once resumed"


def everyday_commands_need_no_sudo(pi):
    commands = ["doctor", "check", "list", "why door", "history", "wiring", "backup saved.zip"]
    commands += ["add --yes 'remind me to stretch every day at 3pm'", "pause door", "resume door"]
    for command in commands:
        pi.ssh(f"nudgehub {command}")
    return ", ".join(command.split()[0] for command in commands)


def the_reader_is_in_the_image_and_reads_a_rambling_request(pi):
    def chat(text):
        return json.loads(pi.ssh(f"python3 - {shlex.quote(text)}", CHAT))

    said = doctor_says(pi, "extra reader")
    expect(said == READER.summary, f"the doctor says: {said}")
    offer = chat(RAMBLING)
    chat("cancel")
    expect(offer["confirm"] and "9:40" in offer["reply"], f"it answered {offer}")
    facts = pi.ssh(f"systemctl show -pNRestarts,MemoryPeak {SERVICES['output']}")
    expect("NRestarts=0" in facts, facts)
    return f"{offer['reply']!r}; {' '.join(facts.split())}"


def start_router(pi, password):
    pi.ssh("test ! -e /run/router.pid || (sudo kill $(sudo cat /run/router.pid) && sleep 2)")
    pi.ssh("cat >router.conf", ROUTER.format(password=password))
    pi.ssh(f"{IN_ROUTER} wpa_supplicant -B -i wlan1 -c ~/router.conf -P /run/router.pid")


def wifi_comes_back_after_a_bad_handshake(pi):
    def state():
        return pi.ssh("sleep 10; nmcli -g GENERAL.STATE device show wlan0")

    pi.ssh("sudo modprobe mac80211_hwsim radios=2 && sudo udevadm settle")
    pi.ssh("sudo ip netns add router && sudo iw phy phy1 set netns name router")
    pi.ssh("sudo systemctl stop nudgehub-wifi.timer")
    try:
        start_router(pi, WIFI_PASSWORD)
        pi.ssh("sudo iw dev wlan0 set power_save on")  # As a Pi's driver does.
        pi.ssh(
            "sudo nmcli connection add type wifi ssid home wifi-sec.key-mgmt wpa-psk "
            f"wifi-sec.psk {WIFI_PASSWORD} ipv4.method manual ipv4.addresses 192.168.77.2/24 "
            "ipv6.method disabled"
        )
        wait_for("Wi-Fi", lambda: "(connected)" in state())
        saving = pi.ssh("sudo iw dev wlan0 get power_save")
        expect("off" in saving, saving)

        start_router(pi, "not-yet-the-right-one")
        gave_up = "sleep 10; journalctl -b -u NetworkManager | grep -q no-secrets"
        wait_for("NetworkManager to give up", lambda: pi.attempt(gave_up).returncode == 0)
        start_router(pi, WIFI_PASSWORD)
        pi.sleep(180)
        alone = state()
    finally:
        pi.ssh("sudo systemctl start nudgehub-wifi.timer")
    wait_for("Wi-Fi to come back", lambda: "(connected)" in state())
    pi.ssh("sudo nmcli device disconnect wlan0 && sudo systemctl start nudgehub-wifi")
    expect("(disconnected)" in state(), "it joined although it was told to leave")
    pi.ssh("sudo kill $(sudo cat /run/router.pid); sudo modprobe -r mac80211_hwsim")
    return f"power saving is off; for 3 min without the timer, the state was {alone}"


def the_bluetooth_listener_reaches_bluez_from_its_sandbox(pi):
    """The kernel has no simulated radio, so the most that BlueZ can say is that it has none."""
    add_extra(pi, BTHOME)
    pi.ssh("sudo modprobe bluetooth && sudo systemctl start bluetooth")
    pi.ssh("pgrep -f 'bluetoothd --experimenta[l]' && cp /etc/nudgehub/home.toml ~")
    try:
        sensor = '\n[sensors.gate]\nkind = "contact"\nbthome = "A4:C1:38:00:00:01"\n'
        pi.ssh("cat >>/etc/nudgehub/home.toml", sensor)
        verdict = f"sleep 5; journalctl -b -u {SERVICES['sensors']} | grep 'gate is unknown'"
        said = wait_for("the listener's verdict", lambda: pi.attempt(verdict).stdout)
        expect("no Bluetooth radio" in said, said)
    finally:
        pi.ssh("cat ~/home.toml >/etc/nudgehub/home.toml && sudo nudgehub extra remove bthome")
    return "its libraries load, and BlueZ answers that it has no radio"


def japanese_is_spoken(pi):
    pi.ssh("nudgehub say お薬の時間です。")  # It fails if no engine can read kanji.
    return f"{pi.listen():.1f} s of voice"


def the_nightly_backup_goes_to_a_stick(pi):
    expect("nudgehub-backup" in pi.ssh("systemctl list-timers"), "the timer is not running")
    stick = pi.work / "stick.img"
    subprocess.run(["mformat", "-C", "-T", "65536", "-v", "NUDGEHUB", "-i", stick], check=True)
    pi.ssh("gunzip >stick.img", gzip.compress(stick.read_bytes()).decode(errors="surrogateescape"))
    device = pi.ssh("sudo losetup --find --show stick.img && sudo udevadm settle")
    try:
        pi.ssh("sudo systemctl start nudgehub-backup")
        wait_for("the unmounting", lambda: pi.attempt(f"findmnt {device}").returncode)
        saved = pi.ssh(f"sudo mount {device} /mnt && ls /mnt && sudo umount /mnt")
        expect(saved.startswith("nudgehub-nightly-"), f"the stick holds {saved!r}")
    finally:
        pi.ssh(f"sudo losetup --detach {device}; rm stick.img")
    return saved


def a_backup_is_restored(pi):
    pi.ssh("rm /etc/nudgehub/rules/*; sudo nudgehub restore saved.zip")
    wait_for("the restored rule", lambda: status_of(pi, "parcel").get("status") == "retired")
    open_door(pi)
    return hear(pi, LONG)


def the_lan_needs_a_password(pi):
    account = json.loads(pi.ssh("sudo nudgehub access visitor --json"))
    ask = ["mosquitto_sub", "-h", "127.0.0.1", "-p", str(pi.lan_port), "-C", "1", "-W", "30"]
    ask += ["-t", "nudgehub/status/evaluator"]
    known = ["-u", "visitor", "-P", account["password"]]
    answer = subprocess.run(ask + known, capture_output=True, text=True)
    expect(answer.stdout == "online\n", f"with the password: {answer.stderr}")
    answer = subprocess.run(ask, capture_output=True, text=True)
    expect("not authorised" in answer.stderr, f"with none: {answer.stdout}{answer.stderr}")
    expect(account["addresses"] == ["10.0.2.15"], f"its addresses are {account['addresses']}")
    return "read with one, refused without"


def a_hung_service_is_restarted(pi):
    show = f"systemctl show --value -pMainPID {SERVICES['evaluator']}"
    hung = pi.ssh(show)
    pi.ssh(f"sudo kill -STOP {hung}")
    wait_for("the watchdog", lambda: pi.ssh(show) not in (hung, "0"))
    pi.ssh(f"sudo systemctl start {SERVICES['evaluator']}")  # Waits until it is ready.
    open_door(pi)
    return hear(pi, LONG)


def an_upgrade_that_will_not_stay_up_is_rolled_back(pi):
    send_upgrade(pi, SPOILER)
    before = pi.ssh("readlink /opt/nudgehub/current")
    done = pi.attempt("sudo /opt/nudgehub/install.sh upgrade")
    expect("the old one is running again" in done.stderr, done.stdout + done.stderr)
    expect(pi.ssh("readlink /opt/nudgehub/current") == before, "the new release is still current")
    expect(status_of(pi, "parcel").get("status") == "retired", "the state was not put back")
    open_door(pi)
    return hear(pi, LONG)


def piper_is_added_from_a_folder_and_outlasts_an_upgrade(pi):
    settings = add_extra(pi, PIPER)
    before = pi.ssh("readlink /opt/nudgehub/current")
    send_upgrade(pi, "# The next release.\n")
    pi.ssh("sudo /opt/nudgehub/install.sh upgrade")
    expect(pi.ssh("readlink /opt/nudgehub/current") != before, "the old release is still current")
    pi.ssh("cd /etc/nudgehub; mkdir ~/aside; mv rules/* ~/aside; cp home.toml ~")
    try:
        lines = settings.partition("\n\n")[2]
        pi.ssh("cat >>/etc/nudgehub/home.toml", f"\n[outputs.speaker]\n{lines}\n")
        pi.ssh(f"sudo systemctl restart {SERVICES['output']}; touch before-piper")
        write_rule(pi, "natural", "door opens", NATURAL)
        rendered = "find /var/lib/nudgehub/speech -name '*.wav' -newer before-piper"
        wait_for("the sentence to be rendered ahead", lambda: pi.ssh(f"sleep 5; {rendered}"), 1800)
        open_door(pi)
        heard = pi.listen()
        log = pi.ssh(f"sudo journalctl -b -u {SERVICES['output']}")
        expect("Using pyttsx3" not in log, "Piper failed inside the service")
    finally:
        pi.ssh("cd /etc/nudgehub; cat ~/home.toml >home.toml; rm -f rules/*; cp ~/aside/* rules")
    wait_for("the earlier rules", lambda: status_of(pi, "door"))
    pi.ssh("sudo nudgehub extra remove piper")  # This small card has no room for the next too.
    return f"the new release's service spoke with it: {heard:.1f} s of voice"


def the_voice_extra_hears_an_answer(pi):
    add_extra(pi, VOICE)
    answer = pi.work / "done.wav"
    subprocess.run(["flite", "-voice", "rms", "-t", "I have done it.", "-o", answer], check=True)
    send(pi, pi.work, answer.name)
    heard = json.loads(pi.ssh(f"nudgehub listen --json {answer.name}"))
    expect(heard["means"] == "done", f"it heard {heard}")
    pi.ssh("cp /etc/nudgehub/home.toml ~")
    try:
        pi.ssh("cat >>/etc/nudgehub/home.toml", '\n[microphone]\nwake_word = "hey_jarvis"\n')
        # It records from the silent card, which it opens only once its models have loaded.
        wait_for("the listener", lambda: "gives sound" in doctor_says(pi, "microphone"))
        said = doctor_says(pi, "microphone")
        expect("dictation needs 1 GB" in said, f"the doctor says: {said}")
        facts = pi.ssh(f"systemctl show -pActiveState,NRestarts {LISTENER}")
        expect("=active" in facts and "NRestarts=0" in facts, facts)
    finally:
        pi.ssh("cat ~/home.toml >/etc/nudgehub/home.toml")
    return f"it heard {heard['heard']!r}, and the listener starts in its sandbox"


def a_read_only_disk_does_not_stop_nudges(pi):
    pi.ssh("sync; echo u | sudo tee /proc/sysrq-trigger")  # As the kernel does for a failing card.
    wait_for("a read-only disk", lambda: pi.attempt("touch probe").returncode)
    pi.ssh(f"sudo systemctl restart mosquitto {' '.join(SERVICES.values())}")
    wait_for("the hub to say so", lambda: "read-only" in pi.attempt("nudgehub doctor").stdout)
    open_door(pi)
    return f"after a restart of broker and services: {hear(pi, LONG)}"


TRIALS = (
    first_boot_installs_with_no_network,
    the_units_are_confined,
    a_pin_is_heard_as_speech,
    a_rule_edited_over_ssh_takes_effect,
    a_usb_speaker_plugged_in_later_is_used,
    the_state_the_log_and_the_volume_survive_a_power_cut,
    wifi_comes_back_after_a_bad_handshake,
    japanese_is_spoken,
    the_nightly_backup_goes_to_a_stick,
    everyday_commands_need_no_sudo,
    the_reader_is_in_the_image_and_reads_a_rambling_request,
    a_backup_is_restored,
    the_lan_needs_a_password,
    a_hung_service_is_restarted,
    an_upgrade_that_will_not_stay_up_is_rolled_back,
    piper_is_added_from_a_folder_and_outlasts_an_upgrade,
    the_bluetooth_listener_reaches_bluez_from_its_sandbox,
    the_voice_extra_hears_an_answer,
    a_read_only_disk_does_not_stop_nudges,
)


def attempt(trial, pi):
    name, began = trial.__name__.replace("_", " "), time.monotonic()
    try:
        result = trial(pi)
    except (Failed, subprocess.TimeoutExpired) as failure:
        log = pi.attempt("sudo journalctl -b -n 20 -u 'nudgehub-*'").stdout
        print(f"FAIL  {name}: {failure}\n{log}", flush=True)
        return False
    print(f"ok    {name} ({time.monotonic() - began:.0f} s): {result}", flush=True)
    return True


def main():
    recipe, used = Path(__file__).with_name("build-base"), CACHE / "built-by"
    has_base = used.exists() and used.read_text() == recipe.read_text()
    if not all(map(programs.find, NEEDED if has_base else NEEDED + FOR_THE_BASE)):
        sys.exit(f"The boot test needs: sudo apt install {PACKAGES}")
    if not has_base:
        print("Building the Debian arm64 base. It takes 10 to 25 minutes, once.", flush=True)
        if subprocess.run([recipe, CACHE]).returncode:
            sys.exit("The base could not be built; the reason is above.")
        used.write_text(recipe.read_text())
    work = CACHE / "last-run"
    shutil.rmtree(work, ignore_errors=True)
    work.mkdir()
    make_card(work)
    pi = Machine(CACHE, work)
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(1))
    try:
        first, *others = TRIALS
        # With words on the command line, only the trials whose names have one of them.
        others = [x for x in others if any(word in x.__name__ for word in sys.argv[1:] or [""])]
        results = [attempt(trial, pi) for trial in others] if attempt(first, pi) else [False]
    finally:
        pi.pull_the_plug()
    print(f"The card, its console and its sound are in {work}.")
    sys.exit(0 if all(results) else 1)


if __name__ == "__main__":
    main()
