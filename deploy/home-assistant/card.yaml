# On a dashboard of your own (the default Overview takes no cards): Edit, Add card, By card, Manual. Paste this.
type: vertical-stack
cards:
  - type: conditional
    conditions:
      - condition: state
        entity: sensor.edgerec_suggestion_1
        state_not: [No suggestion, unavailable, unknown]
    card:
      type: entities
      entities:
        - entity: sensor.edgerec_suggestion_1
          name: Next
        - type: attribute
          entity: sensor.edgerec_suggestion_1
          attribute: reason
          name: Why
          icon: mdi:history
      footer:
        type: buttons
        entities:
          - entity: button.edgerec_accept_1
            name: Accept
            tap_action: {action: toggle}
          - entity: button.edgerec_dismiss_1
            name: Dismiss
            tap_action: {action: toggle}
          - entity: button.edgerec_never_1
            name: Never
            tap_action: {action: toggle}
  - type: conditional
    conditions:
      - condition: state
        entity: sensor.edgerec_suggestion_2
        state_not: [No suggestion, unavailable, unknown]
    card:
      type: entities
      entities:
        - entity: sensor.edgerec_suggestion_2
          name: Next
        - type: attribute
          entity: sensor.edgerec_suggestion_2
          attribute: reason
          name: Why
          icon: mdi:history
      footer:
        type: buttons
        entities:
          - entity: button.edgerec_accept_2
            name: Accept
            tap_action: {action: toggle}
          - entity: button.edgerec_dismiss_2
            name: Dismiss
            tap_action: {action: toggle}
          - entity: button.edgerec_never_2
            name: Never
            tap_action: {action: toggle}
  - type: conditional
    conditions:
      - condition: state
        entity: sensor.edgerec_suggestion_3
        state_not: [No suggestion, unavailable, unknown]
    card:
      type: entities
      entities:
        - entity: sensor.edgerec_suggestion_3
          name: Next
        - type: attribute
          entity: sensor.edgerec_suggestion_3
          attribute: reason
          name: Why
          icon: mdi:history
      footer:
        type: buttons
        entities:
          - entity: button.edgerec_accept_3
            name: Accept
            tap_action: {action: toggle}
          - entity: button.edgerec_dismiss_3
            name: Dismiss
            tap_action: {action: toggle}
          - entity: button.edgerec_never_3
            name: Never
            tap_action: {action: toggle}
  - type: entities
    entities:
      - entity: switch.edgerec_pause
        name: Pause learning
