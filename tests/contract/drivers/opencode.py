import json

from support.driver import Driver
from support.plays import tool


class Opencode(Driver):
    name = "opencode"
    prompt_words = "Allow once"

    def prepare(self, world, folder):
        rules = {"bash": {"*": "allow", "/bin/sh *": "ask"}, "edit": "ask"}
        (folder / "opencode.json").write_text(json.dumps({"permission": rules}))
        return []

    def prompting(self, text):
        return ["--prompt", text]

    def running(self, command):
        return tool("bash", command=f"sh -c '{command}'", description="Run a step")

    def roost_tool(self, name, **arguments):
        return tool(f"roost_{name}", **arguments)

    def asking(self, command):
        return tool("bash", command=f"/bin/sh -c '{command}'", description="Run a step")


DRIVER = Opencode()
