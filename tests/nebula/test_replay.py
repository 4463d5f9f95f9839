from contextlib import closing

from lineage_mesh.store.nebula.sessions import Sessions
from lineage_mesh.store.nebula.target import Address, Target
from tests.nebula import recording, scenario
from tests.support.nebula import PARTITIONS, live, spaces, target_of


def test_the_scenario_on_exchanges_recorded_from_a_real_server(tmp_path):
    playback = recording.Playback()
    target = Target((Address("127.0.0.1", 9669),), recording.SPACE, partitions=PARTITIONS)
    scenario.run(Sessions(target, lambda *_: playback), tmp_path)
    assert playback.remaining == []


@live
def test_the_scenario_on_the_real_server(tmp_path):
    with closing(Sessions(target_of(spaces.new_name()))) as sessions:
        scenario.run(sessions, tmp_path)
