blueprint:
  name: "edgerec: run an accepted suggestion"
  description: >-
    When a person presses Accept, performs the suggestion beside that button, if its device is listed here.
    The lists stay in Home Assistant, so edgerec can operate nothing by itself.
  domain: automation
  input:
    allowed:
      name: Entities that a suggestion may operate
      default: []
      selector:
        entity:
          multiple: true
    allowed_topics:
      name: MQTT command topics that a suggestion may use
      description: For devices that edgerec sees only on the broker, such as zigbee2mqtt/hall/set.
      default: []
      selector:
        text:
          multiple: true

mode: parallel

triggers:
  - trigger: state
    entity_id:
      - button.edgerec_accept_1
      - button.edgerec_accept_2
      - button.edgerec_accept_3
    not_from: [unavailable]
    not_to: [unavailable, unknown]

variables:
  allowed: !input allowed
  allowed_topics: !input allowed_topics
  slot: "sensor.edgerec_suggestion_{{ trigger.entity_id[-1] }}"
  # Read once, so that every check below is of the same suggestion. A slot that was filled in the last two
  # seconds cannot have been read by the person who pressed.
  shown: >-
    {%- set sensor = states[slot] -%}
    {%- set read = sensor and (trigger.to_state.last_updated - sensor.last_updated).total_seconds() >= 2 -%}
    {{ dict(sensor.attributes) if read else {} }}

conditions:
  - alias: A person pressed it
    condition: template
    value_template: "{{ trigger.to_state.context.user_id is not none and 'target' in shown }}"

actions:
  - choose:
      - alias: A listed entity, a service that sets its state, and no data that could name another
        conditions: >-
          {%- set domain, _, service = (shown.get('action') | string).partition('.') -%}
          {{ shown.target is string and shown.target in allowed and shown.target.startswith(domain ~ '.')
             and (service in [
               'turn_on', 'turn_off', 'open_cover', 'close_cover', 'set_cover_position', 'set_percentage',
               'set_temperature', 'set_hvac_mode', 'set_operation_mode', 'media_play', 'media_pause',
               'media_stop', 'volume_set', 'lock', 'unlock', 'open', 'open_valve', 'close_valve',
               'set_valve_position', 'select_option', 'set_value', 'set_datetime', 'start', 'stop', 'pause',
               'return_to_base', 'start_mowing', 'dock', 'alarm_disarm'] or service.startswith('alarm_arm_'))
             and shown.get('data', {}) is mapping
             and shown.get('data', {}) | reject('in', [
               'brightness_pct', 'position', 'percentage', 'temperature', 'hvac_mode', 'operation_mode',
               'volume_level', 'option', 'value', 'time', 'date']) | list == [] }}
        sequence:
          - action: "{{ shown.action }}"
            target:
              entity_id: "{{ shown.target }}"
            data: "{{ shown.get('data', {}) }}"
      - alias: A listed topic
        conditions: "{{ shown.get('command') is mapping and shown.command.get('topic') in allowed_topics }}"
        sequence:
          - action: mqtt.publish
            data:
              topic: "{{ shown.command.topic }}"
              payload: "{{ shown.command.payload }}"
    default:
      - action: persistent_notification.create
        data:
          notification_id: edgerec_not_allowed
          title: edgerec
          message: >-
            {%- set by_topic = shown.get('command') is mapping -%}
            {%- set listed = shown.command.get('topic') if by_topic else shown.target -%}
            {%- set name = shown.target is string and state_attr(shown.target, 'friendly_name') -%}
            {#- A notification is Markdown, so what comes from the broker is shown as code. -#}
            An accepted suggestion for `{{ (name or shown.target) | string | regex_replace('[`\\s]+', ' ') }}` was not run.
            To allow it, add `{{ listed | string | regex_replace('[`\\s]+', ' ') }}` to the
            {{ 'command topics' if by_topic else 'entities' }} of the automation "edgerec: run an accepted suggestion".
