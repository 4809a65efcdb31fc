"""`nudgehub image`."""

import json
import shlex
import sys
from argparse import ArgumentParser, Namespace
from pathlib import Path

from hub.home.folder import Folder
from hub.upkeep.image import make_image


def image_arguments(parser: ArgumentParser) -> None:
    parser.add_argument(
        "base", type=Path, metavar="BASE.img[.xz]", help="Raspberry Pi OS Lite, 64-bit"
    )
    parser.add_argument(
        "--output",
        type=Path,
        default=Path("nudgehub.img.xz"),
        metavar="FILE",
        help="default: nudgehub.img.xz; a name in .img is not compressed, which is quicker",
    )
    parser.add_argument(
        "--no-reader",
        action="store_true",
        help="leave out the extra that understands English requests in people's own words",
    )


def image_command(args: Namespace, folder: Folder) -> int:
    output = args.output.expanduser().absolute()
    manifest = make_image(
        args.base.expanduser(),
        output,
        lambda step: print(step, file=sys.stderr),
        with_reader=not args.no_reader,
    )
    if args.json:
        print(json.dumps({"image": str(output), "manifest": str(manifest)}))
    else:
        print(f"Wrote {output}. Flash it through its manifest, with Imager 2 or later, to set")
        print(f"Wi-Fi, user and SSH key:\n\n    rpi-imager --repo {shlex.quote(str(manifest))}")
    return 0
