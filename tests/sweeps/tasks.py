"""Small tasks that worker processes can import."""

import os
import time
from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class Square:
    """Notes each try in `log`. `fate` is "raise", "die", "die once" or "hang" (until log/go exists)."""

    number: int
    log: Path
    fate: str = ""

    def identity(self):
        return {"number": self.number}

    def run(self, folder):
        tries = self.log / f"{self.number}.tries"
        with tries.open("a") as file:
            file.write(f"{os.getpid()}\n")
        if self.fate == "raise":
            raise ArithmeticError("no square today")
        if self.fate == "die":
            time.sleep(0.3)  # So that the jobs beside it have begun.
        if self.fate == "die" or (self.fate == "die once" and len(tries.read_text().split()) == 1):
            os.kill(os.getpid(), 9)
        while self.fate == "hang" and not (self.log / "go").exists():
            time.sleep(0.02)
        return {"square": self.number**2}
