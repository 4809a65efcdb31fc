"""Battery sensors that broadcast in the BTHome format, heard on the board's own Bluetooth radio."""
