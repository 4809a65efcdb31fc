from hub.services.evaluator.flood import MANY, PATIENCE_S, FloodGate


def second(gate, count):
    admitted = sum(gate.admits("noisy", number) for number in range(count))
    assert gate.admits("door", "open")
    return admitted, gate.second_is_over()


def test_a_lasting_flood_is_thinned_to_its_latest_message_until_it_ends():
    gate = FloodGate()
    assert [second(gate, MANY + 1) for _ in range(PATIENCE_S)] == [(MANY + 1, [])] * PATIENCE_S
    assert second(gate, MANY + 1) == (0, [MANY])
    assert second(gate, 2) == (0, [1])
    assert second(gate, 2) == (2, [])
