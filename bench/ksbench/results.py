"""What was measured, and the file that holds it."""

import json
from dataclasses import asdict, dataclass, field
from pathlib import Path
from statistics import median

VERSION = 1


@dataclass
class Sample:
    seconds: float
    cpu_seconds: float = 0
    peak_mib: float = 0
    round_trips: int = 0
    # What the playbook itself demanded, as `--profile` tells it.
    floor_seconds: float = 0


@dataclass
class Measurement:
    samples: list[Sample]
    # If `samples` is an extrapolation: the smaller sizes that were timed, and their seconds.
    extrapolated_from: dict[str, float] = field(default_factory=dict)

    @property
    def seconds(self) -> float:
        return median(sample.seconds for sample in self.samples)

    @property
    def cpu_seconds(self) -> float:
        return median(sample.cpu_seconds for sample in self.samples)

    @property
    def floor_seconds(self) -> float:
        return median(sample.floor_seconds for sample in self.samples)

    @property
    def peak_mib(self) -> float:
        return max(sample.peak_mib for sample in self.samples)


def extrapolate(timed: dict[int, Sample], size: int) -> Measurement:
    """Along the line through two sizes. Memory is left as it was at the larger."""
    (near, small), (far, large) = sorted(timed.items())

    def along(at_near: float, at_far: float) -> float:
        return round(at_far + (at_far - at_near) * (size - far) / (far - near), 2)

    seconds = along(small.seconds, large.seconds)
    sample = Sample(seconds, along(small.cpu_seconds, large.cpu_seconds), large.peak_mib)
    return Measurement([sample], {str(near): small.seconds, str(far): large.seconds})


# By case, then by tool.
Cases = dict[str, dict[str, Measurement]]


@dataclass
class Results:
    about: dict[str, str]
    cases: Cases

    def save(self, path: Path) -> None:
        path.write_text(json.dumps({"version": VERSION, **asdict(self)}, indent=1) + "\n")

    @staticmethod
    def load(path: Path) -> "Results":
        stored = json.loads(path.read_text())
        if stored["version"] != VERSION:
            raise SystemExit(f"{path} has version {stored['version']}, not {VERSION}")
        cases: Cases = {}
        for case, tools in stored["cases"].items():
            for tool, one in tools.items():
                samples = [Sample(**sample) for sample in one["samples"]]
                cases.setdefault(case, {})[tool] = Measurement(samples, one["extrapolated_from"])
        return Results(stored["about"], cases)
