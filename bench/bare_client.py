"""The floor: the benchmark's rule in a bare paho client, with no state and no history."""

import socket
import sys

import paho.mqtt.client as mqtt

amps = 0.0


def heard(client: mqtt.Client, _: object, message: mqtt.MQTTMessage) -> None:
    global amps
    name = message.topic.rpartition("/")[2]
    if name == "stove":
        amps = float(message.payload)
    elif message.payload == b"open" and amps > 1:
        client.publish(f"bare/nudge/{name}", "{}")


client = mqtt.Client(mqtt.CallbackAPIVersion.VERSION2)
client.on_message = heard
client.connect("127.0.0.1", int(sys.argv[1]))
client.socket().setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
client.subscribe("bare/reading/#")
client.loop_forever()
