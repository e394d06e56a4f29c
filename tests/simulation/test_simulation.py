from edgerec.simulation.simulate import simulate
from firmware_bridge.domains import domain_of


def test_a_seed_gives_one_history_in_time_order():
    events = simulate(3, 4)
    assert events == simulate(3, 4) != simulate(4, 4)
    assert [event.time for event in events] == sorted(event.time for event in events)


def test_homes_vary():
    homes = [simulate(seed, 3) for seed in range(40)]
    domains = {domain_of(event.device) for events in homes for event in events}
    assert domains >= {"light", "cover", "climate", "media_player", "scene", "event", "person", "sensor"}
    assert {any(event.kind == "sensor" for event in events) for events in homes} == {True, False}
    assert {any(event.cause == "automation" for event in events) for events in homes} == {True, False}
    assert any(e.device.startswith("light") and e.state.isdigit() for events in homes for e in events)
