"""What the daemon is measured against. Each runs as a process of its own."""

ECHO = """
import socket, sys
import paho.mqtt.client as mqtt
client = mqtt.Client(mqtt.CallbackAPIVersion.VERSION2)
client.on_socket_open = lambda c, u, s: s.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
client.on_connect = lambda *_: client.subscribe("echo/events", 1)
client.on_subscribe = lambda *_: print("ready", flush=True)
client.on_message = lambda c, u, m: client.publish("echo/recommendations", m.payload, qos=1)
client.connect("127.0.0.1", int(sys.argv[1]))
client.loop_forever()
"""

LIBRARIES = """
import os, sys, time
os.environ["ORT_DISABLE_TELEMETRY"] = "1"
import click, numpy, onnxruntime, paho.mqtt.client
options = onnxruntime.SessionOptions()
options.intra_op_num_threads = 1
session = onnxruntime.InferenceSession(sys.argv[1], options)
print("ready", flush=True)
time.sleep(600)
"""
