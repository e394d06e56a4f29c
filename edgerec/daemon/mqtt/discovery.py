"""edgerec's entities in Home Assistant, as one MQTT discovery message."""

from typing import Any

import msgspec

from edgerec.daemon.mqtt.messages import Topics
from edgerec.daemon.mqtt.slots import COUNT

NOTHING = "No suggestion"
_BUTTONS = {"accept": "mdi:check", "dismiss": "mdi:close", "never": "mdi:cancel"}


def discovery_topic(prefix: str) -> str:
    return f"{prefix}/device/edgerec/config"


def discovery_payload(topics: Topics) -> bytes:
    components: dict[str, dict[str, Any]] = {}

    def add(platform: str, name: str, **settings: object) -> None:
        key = name.lower().replace(" ", "_")
        ids = {"unique_id": f"edgerec_{key}", "default_entity_id": f"{platform}.edgerec_{key}"}
        components[key] = {"platform": platform, "name": name, **ids, **settings}

    for slot in range(1, COUNT + 1):
        shown = f"value_json.suggestions | selectattr('slot', 'eq', {slot}) | first | default({{}})"
        add(
            "sensor",
            f"Suggestion {slot}",
            icon="mdi:lightbulb-auto-outline",
            state_topic=topics.suggestions,
            value_template=f"{{{{ ({shown}).get('label', '{NOTHING}') }}}}",
            json_attributes_topic=topics.suggestions,
            json_attributes_template=f"{{{{ {shown} | tojson }}}}",
        )
        for answer, topic in topics.answers.items():
            if icon := _BUTTONS.get(answer):
                press = f'{{"slot": {slot}}}'
                add("button", f"{answer.title()} {slot}", icon=icon, command_topic=topic, payload_press=press)
    setting = {"entity_category": "config"}
    pause = {"state_topic": topics.pause, "command_topic": topics.answers["pause"]}
    add("switch", "Pause", icon="mdi:pause", **pause, **setting)
    add(
        "button",
        "Restore all",
        command_topic=topics.answers["restore"],
        payload_press='{"all": true}',
        **setting,
    )
    return msgspec.json.encode(
        {
            "device": {"identifiers": ["edgerec"], "name": "edgerec"},
            "origin": {"name": "edgerec"},
            "availability_topic": topics.status,
            "components": components,
        }
    )
