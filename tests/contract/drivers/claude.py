from support.driver import Driver
from support.plays import bash


class Claude(Driver):
    name = "claude"
    prompt_words = "Do you want to proceed"

    def prepare(self, world, folder):
        return ["--permission-mode", "manual", "--allowedTools", "Bash(sh *)"]

    def running(self, command):
        return bash(f"sh -c '{command}'")

    def asking(self, command):
        return bash(f"/bin/sh -c '{command}'")


DRIVER = Claude()
