"""pyghmi's IPMI server on loopback, for a chassis that the parent process keeps.

It prints its port, and then one question to a line, each of which is answered on stdin.
"""
import os
import sys
import threading

from pyghmi.ipmi import bmc


def ask(question):
    print(question, flush=True)
    return sys.stdin.readline().strip()


def tell(command):
    ask(command)


class Server(bmc.Bmc):
    def get_power_state(self):
        return ask("get power")

    def power_on(self):
        tell("set power on")

    def power_off(self):
        tell("set power off")

    def power_shutdown(self):
        tell("set power soft")

    def get_boot_device(self):
        return ask("get boot")

    def set_boot_device(self, bootdevice):
        tell("set boot " + bootdevice)


def exit_with_parent():
    os.read(3, 1)
    os._exit(0)


threading.Thread(target=exit_with_parent, daemon=True).start()
# pyghmi wakes its own thread through this socket, at an address that needs the IPv6 form.
server = Server({os.environ["BMC_USERNAME"]: os.environ["BMC_PASSWORD"]}, port=0, address="::ffff:127.0.0.1")
server.port = server.serversocket.getsockname()[1]
print(server.port, flush=True)
server.listen()
