"""What edgerec is measured against. Each runs as a process of its own."""

_CLIENT = """
import json, socket, sys
import paho.mqtt.client as mqtt
def run(topic, on_message, session=""):
    client = mqtt.Client(mqtt.CallbackAPIVersion.VERSION2, session, clean_session=not session)
    client.on_socket_open = lambda c, u, s: s.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    client.on_connect = lambda *_: client.subscribe(topic, 1)
    client.on_subscribe = lambda *_: print("ready", flush=True)
    client.on_message = on_message
    client.connect("127.0.0.1", int(sys.argv[1]))
    client.loop_forever()
"""

ECHO = f"""{_CLIENT}
run("echo/events", lambda c, u, m: c.publish("echo/recommendations", m.payload, qos=1))
"""

# Parses each payload that is JSON, and answers the event that ends a run.
SUBSCRIBER = f"""{_CLIENT}
def take(client, _, message):
    if message.payload[:1] == b"{{":
        document = json.loads(message.payload)
        if document.get("id") == "end":
            client.publish("bare/recommendations", '{{"after": "end"}}')
run("#", take, "bare")
"""

# One SQLite commit an event, and SmartSense in eager torch.
PLAIN_DAEMON = f"""{_CLIENT}
import collections, sqlite3, time, torch
from edgerec.recommend.model_file import ModelInfo
from edgerec.models.registry import MODELS
torch.set_num_threads(1)
actions = tuple((f"light.l{{i}}", state) for i in range(int(sys.argv[3])) for state in ("on", "off"))
index = {{action: i for i, action in enumerate(actions)}}
kind = MODELS["smartsense"]
model = kind(ModelInfo(model="smartsense", inputs=kind.inputs, vocabulary=actions)).eval()
window = collections.deque([[0] * 6] * 9, maxlen=9)
db = sqlite3.connect(sys.argv[2])
db.executescript("PRAGMA journal_mode = WAL; CREATE TABLE events (time, device, state)")
def take(client, _, message):
    event, now = json.loads(message.payload), time.localtime()
    with db:
        db.execute("INSERT INTO events VALUES (?, ?, ?)", (time.time(), event["device"], event["state"]))
    i = index[event["device"], event["state"]]
    window.append([i // 2 + 1, i + 1, now.tm_wday, now.tm_hour, 0, 0])
    with torch.inference_mode():
        batch = {{"window": torch.tensor([list(window)]), "now": torch.tensor([[now.tm_wday, now.tm_hour]])}}
        best = model(batch)[0].softmax(0).topk(5)
    entries = [(*actions[i], p) for i, p in zip(best.indices.tolist(), best.values.tolist())]
    client.publish("plain/recommendations", json.dumps({{"after": event["id"], "list": entries}}), 1, True)
run("plain/events", take)
"""

LIBRARIES = """
import os, sys, time
os.environ["ORT_DISABLE_TELEMETRY"] = "1"
import click, numpy, onnxruntime, paho.mqtt.client
options = onnxruntime.SessionOptions()
options.intra_op_num_threads = 1
session = onnxruntime.InferenceSession(sys.argv[1], options)
print("ready", flush=True)
time.sleep(3600)
"""

CSV = """
import csv, sys
from datetime import datetime
with open(sys.argv[1], newline="") as stream:
    rows = csv.reader(stream)
    next(rows)
    for row in rows:
        datetime.fromisoformat(row[0]).timestamp()
"""
