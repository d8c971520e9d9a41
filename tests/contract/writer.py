"""A process that writes until it is stopped, and prints each write that was acknowledged.

Its encoder is a stand-in, so that it starts at once and spends its time in the store.
"""

import sys

import numpy as np

from heedful import Memory
from heedful.learn import writing


class Encoder:
    def encode(self, texts):
        return np.full((len(texts), 384), 384**-0.5)


def text(name, version):
    return "\n\n".join(f"Line {line} of {name} is at version v{version}." for line in range(40))


if __name__ == "__main__":
    location, name, count = sys.argv[1:]
    writing.open_encoder = lambda _: Encoder()
    with Memory(location) as memory:
        for version in range(int(count)):
            memory.learn(text(name, version), id=name)
            memory.append("chat", [{"role": "user", "content": f"This is turn {version} from {name}."}])
            print(version, flush=True)
            memory.learn("A qzpassingqz note.", id=f"passing {name}")
            memory.forget(f"passing {name}")
