from roost.daemon.plugin import Plugin
from roost.features.pulls import doctor, operations, poller, routes, serializers
from roost.features.pulls.feature import PULLS, Poll

PLUGIN = Plugin(
    features=[PULLS],
    effects={Poll: poller.poll},
    router=routes.router,
    session_json=serializers.of_session,
    doctor=doctor.checks,
    on_launch=operations.assign_token,
    on_shown=operations.on_shown,
    on_remove=operations.forget_token,
)
