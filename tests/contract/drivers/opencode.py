from support.driver import Driver
from support.model_steps import tool


class Opencode(Driver):
    name = "opencode"
    prompt_words = "Allow once"
    other_model = "anthropic/other"

    def prompting(self, text):
        return ["--prompt", text]

    def reading(self, path):
        return tool("read", filePath=path)

    def running(self, command):
        return tool("bash", command=f"sh -c '{command}'", description="Run a step")

    def roost_tool(self, name, **arguments):
        return tool(f"roost_{name}", **arguments)


DRIVER = Opencode()
