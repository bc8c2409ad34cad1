import pytest

from regstudio.gui.state.playback import Pace


@pytest.mark.parametrize("steps", [40, 400, 40_000, 10**8])
def test_any_run_starts_slowly_and_takes_ten_seconds(steps):
    pace = Pace(steps)
    assert pace.seconds == 10
    assert pace.step_at(1e-6) / 1e-5 == pytest.approx(2, rel=1e-3)
    assert pace.step_at(1) == pytest.approx(steps)
    assert pace.share_at(pace.step_at(0.3)) == pytest.approx(0.3)


def test_a_short_run_keeps_its_first_speed():
    assert (Pace(6).seconds, Pace(6).step_at(0.5)) == pytest.approx((3, 3))
