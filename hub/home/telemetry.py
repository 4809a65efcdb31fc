"""Keeps libraries from reporting to their makers, since nothing is to leave the house."""

import os


def switch_off_telemetry() -> None:
    """Stop onnxruntime from reporting to Microsoft and from keeping a device id.

    Call this before onnxruntime is imported: its own call for the purpose comes too late. The
    setting overrides the user's environment, and child processes inherit it.
    """
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"
