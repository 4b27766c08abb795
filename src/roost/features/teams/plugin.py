from roost.daemon.plugin import Plugin
from roost.features.teams import routes, serializers, tools
from roost.features.teams.feature import TEAMS

PLUGIN = Plugin(features=[TEAMS], router=routes.router, tools=tools.TOOLS, session_json=serializers.of_session)
