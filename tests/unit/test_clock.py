"""The daemon's clock through sleeps, steps, restarts and reboots."""

from pytest import approx, fixture

from roost.system.clock import Clock

HOUR = 3600


class Machine:
    def __init__(self, path):
        self.path, self.monotonic, self.wall = str(path), 500.0, 1_800_000_000.0
        self.restart()

    def restart(self, latest=0.0, offset=0.0):
        self.clock = Clock(lambda: self.monotonic, lambda: self.wall)
        self.clock.resume(self.path, latest, offset)
        return self.clock.now()

    def run(self, seconds):
        """With no daemon looking."""
        self.monotonic += seconds
        self.wall += seconds
        return self.wall

    def watch(self, seconds):
        self.run(seconds)
        return self.clock.now()


@fixture
def m(tmp_path):
    return Machine(tmp_path / "clock.json")


def test_a_new_home_starts_at_wall_time_as_the_first_release_stored_it(m):
    assert (m.clock.now(), m.clock.to_wall(m.wall - HOUR)) == (m.wall, m.wall - HOUR)


def test_a_sleep_does_not_count_and_times_on_both_sides_show_as_they_were(m):
    before, wall_before = m.watch(10), m.wall
    asleep = m.watch(1)
    m.wall += 8 * HOUR
    after = m.watch(2)
    assert (after - before, m.clock.to_wall(before), m.clock.to_wall(after)) == (3, wall_before, m.wall)
    assert [m.clock.from_stamp(wall) for wall in (wall_before, m.wall)] == [before, after]
    assert [m.clock.from_wall(wall) for wall in (wall_before, m.wall - HOUR, m.wall)] == [before, asleep, after]


def test_after_a_step_back_order_holds_and_nothing_shows_in_the_future(m):
    before, wall_before = m.watch(10), m.wall
    m.wall -= HOUR
    after = m.watch(2)
    assert (after - before, m.clock.to_wall(before)) == (2, m.wall - 2)
    assert [m.clock.from_stamp(wall) for wall in (wall_before, m.wall - 1)] == [before, after - 1]
    m.wall += HOUR
    assert m.clock.to_wall(before) == wall_before


def test_a_stamp_is_never_in_the_future(m):
    assert m.clock.from_stamp(m.wall + HOUR) == m.clock.now()


def test_stamps_from_both_sides_of_a_sleep_with_no_daemon_keep_their_times(m):
    died = m.watch(10)
    first = m.run(8)
    m.wall += 8 * HOUR
    second = m.run(30)
    m.run(20)
    assert m.restart(died) == died + 58
    moments = [m.clock.from_stamp(wall) for wall in (first, second)]
    assert (moments, [m.clock.to_wall(moment) for moment in moments]) == ([died + 8, died + 38], [first, second])


def test_stamps_keep_their_order_around_a_short_sleep_with_no_daemon(m):
    died = m.watch(10)
    stamps = [m.run(20) for _ in range(5)]
    m.wall += 50
    m.restart(died)
    assert [m.clock.from_stamp(wall) - died for wall in stamps] == [20, 40, 60, 80, 100]


def test_it_never_runs_back_across_a_reboot_even_if_the_wall_clock_does(m):
    last = m.watch(HOUR)
    m.monotonic, m.wall = 20.0, m.wall - 24 * HOUR
    assert (m.restart(last), m.clock.to_wall(m.watch(1))) == (last, m.wall)


def test_drift_is_followed_without_a_write(m, tmp_path):
    saved = (tmp_path / "clock.json").read_bytes()
    m.wall += 0.02
    assert m.clock.to_wall(m.watch(1)) == approx(m.wall, abs=1e-4)
    assert (tmp_path / "clock.json").read_bytes() == saved


def test_a_damaged_file_starts_it_again_from_wall_time(m, tmp_path):
    (tmp_path / "clock.json").write_text('{"base": 1, "periods": []}')
    assert m.restart() == m.wall


def test_with_no_file_it_goes_on_from_the_stored_offset(m, tmp_path):
    m.wall += 8 * HOUR
    last, offset = m.watch(1), m.clock.offset
    (tmp_path / "clock.json").unlink()
    m.run(5)
    assert m.restart(last, offset) == last + 5
