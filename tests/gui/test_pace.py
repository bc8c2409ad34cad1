import pytest

from regstudio.gui.state.pace import Pace


@pytest.mark.parametrize("steps", [40, 400, 40_000, 10**8])
def test_any_run_starts_slowly_and_takes_ten_seconds(steps):
    pace = Pace(steps)
    assert pace.seconds == 10
    assert pace.step_at(1e-6) / 1e-5 == pytest.approx(2, rel=1e-3)
    assert pace.step_at(1) == pytest.approx(steps)
    assert pace.share_at(pace.step_at(0.3)) == pytest.approx(0.3)


def test_the_steps_after_a_late_change_of_rate_have_as_much_room_as_the_first():
    pace = Pace(20_000, changes=[10_000])
    assert pace.share_at(10_000) == 0.5
    assert pace.share_at(10_005) - 0.5 == pytest.approx(pace.share_at(5))
    assert pace.step_at(pace.share_at(10_001)) == pytest.approx(10_001)
    assert pace.step_at(1) == pytest.approx(20_000)


def test_a_short_run_keeps_its_first_speed():
    assert (Pace(6).seconds, Pace(6).step_at(0.5)) == pytest.approx((3, 3))
