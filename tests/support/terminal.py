"""Running a program on a pseudo-terminal."""
import os
import subprocess
import termios


def on_terminal(command, environment, columns=80):
    """What the program prints there, on both streams."""
    screen, program_end = os.openpty()
    termios.tcsetwinsize(program_end, (24, columns))
    with subprocess.Popen(list(map(str, command)), env={**environment, "TERM": "xterm"},
                          stdin=subprocess.DEVNULL, stdout=program_end, stderr=program_end):
        os.close(program_end)
        output = b""
        try:
            while chunk := os.read(screen, 65536):
                output += chunk
        except OSError:
            pass  # Linux reports the end of a terminal as an error.
    os.close(screen)
    return output.decode().replace("\r\n", "\n")
