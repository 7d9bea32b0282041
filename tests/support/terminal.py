"""Runs tracedb on a pseudo-terminal."""
import fcntl
import os
import select
import struct
import termios
import time

TIMEOUT = 60


class Terminal:
    def __init__(self, tracedb, *arguments, width=80, **env):
        self.fd, user = os.openpty()
        fcntl.ioctl(user, termios.TIOCSWINSZ, struct.pack("4H", 24, width, 0, 0))
        self.process = tracedb.start(
            *arguments, env={"TERM": "xterm"} | env, stdin=user, stdout=user, stderr=user, start_new_session=True,
            preexec_fn=lambda: fcntl.ioctl(0, termios.TIOCSCTTY, 0))
        os.close(user)
        self.unread = b""

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.process.kill()
        self.process.wait()
        os.close(self.fd)

    def send(self, keys):
        os.write(self.fd, keys.encode())

    def expect(self, text):
        """Returns the output up to and including `text`."""
        deadline = time.monotonic() + TIMEOUT
        while text.encode() not in self.unread:
            assert time.monotonic() < deadline and self._read(), f"no {text!r} in {self.unread[-2000:]!r}"
        head, found, self.unread = self.unread.partition(text.encode())
        return (head + found).decode().replace("\r\n", "\n")

    def finish(self, status=0):
        """Returns the output until the program exits."""
        while self._read():
            pass
        assert self.process.wait(TIMEOUT) == status, self.unread
        return self.unread.decode().replace("\r\n", "\n")

    def _read(self):
        assert select.select([self.fd], [], [], TIMEOUT)[0], f"timeout after {self.unread!r}"
        try:
            data = os.read(self.fd, 65536)
        except OSError:
            return False
        self.unread += data
        return bool(data)


def run_on_terminal(tracedb, *arguments, **settings):
    """Returns the terminal output of a successful command. Uppercase `settings` are environment variables."""
    with Terminal(tracedb, *arguments, **settings) as terminal:
        return terminal.finish()
