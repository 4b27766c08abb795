import json

from support.driver import Driver
from support.model_steps import tool

POLICY = """
[[rule]]
toolName = "run_shell_command"
commandPrefix = "allowed"
decision = "allow"
priority = 100
"""


class Gemini(Driver):
    name = "gemini"
    prompt_words = "Allow execution of"

    def prepare(self, world, folder):
        (world.home / ".gemini" / "trustedFolders.json").write_text(json.dumps({str(folder): "TRUST_FOLDER"}))
        world.script("allowed", 'exec sh -c "$1"')  # Gemini looks through a plain `sh -c`
        policy = world.root / "policy.toml"
        policy.write_text(POLICY)
        return ["--policy", str(policy)]

    def prompting(self, text):
        return ["--prompt-interactive", text]

    def reading(self, path):
        return tool("read_file", file_path=path)

    def running(self, command):
        return tool("run_shell_command", command=f"allowed '{command}'")


DRIVER = Gemini()
