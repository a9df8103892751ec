"""The measures, each with its target. Times are compared only within one run, taken in turns."""

from collections.abc import Callable, Iterator, Mapping
from functools import partial
from statistics import median
from typing import NamedTuple, TypeVar

from benchmarks import building, cost
from benchmarks.company import Company
from benchmarks.running import Bench

K = TypeVar("K")

PRIMARY = ("bootstrap", {"primary_agent": True})
ROLE = "engineering/backend-engineer"
NAMED = ("bootstrap", {"primary_agent": False, "agent_selection": "named", "agent": ROLE})
CONTEXT = ("agent_context", {"agent": ROLE, "component_keys": ["migrations"]})
SIZES = (10, 1_000, 10_000)


class Row(NamedTuple):
    measure: str
    value: float
    most: float | None = None

    @property
    def missed(self) -> bool:
        return self.most is not None and self.value > self.most


def in_turns(takes: Mapping[K, Callable[[], float]], turns: int) -> dict[K, float]:
    """The median of each, so that a noisy spell of the machine falls on all alike."""
    samples = [{name: take() for name, take in takes.items()} for _ in range(turns)]
    return {name: median(sample[name] for sample in samples) for name in takes}


class Measures:
    """A `smoke` run takes each time once, which shows only that the benchmarks work."""

    def __init__(self, *, smoke: bool = False) -> None:
        self._smoke = smoke
        building.WORK.mkdir(parents=True, exist_ok=True)
        self._python, self._ours = building.python(), building.apistash()
        self._servers = {"ours": self._ours} | building.peers()
        self.times: dict[str, tuple[float, float]] = {}

    def rows(self) -> Iterator[Row]:
        yield from self._beside_the_peers()
        yield from self._by_size()
        yield from self._memory()
        yield Row("The layer, zipped (MB)", building.zipped_megabytes(self._ours), 10)

    def _in_turns(self, takes: Mapping[K, Callable[[], float]], turns: int) -> dict[K, float]:
        return in_turns(takes, 1 if self._smoke else turns)

    def _beside_the_peers(self) -> Iterator[Row]:
        company, servers = Company(100), self._servers.items()
        bench = Bench(self._python, company, *PRIMARY)
        cold = self._in_turns({name: partial(bench.cold_ms, each) for name, each in servers}, 11)
        warm = self._in_turns({name: partial(bench.warm_ms, each, 80) for name, each in servers}, 7)
        self.times = {server.title: (cold[name], warm[name]) for name, server in servers}
        yield Row("Cold start, to the floor", cold["ours"] / cold["floor"], 1.15)
        yield Row("Cold start, to the official SDK", cold["ours"] / cold["official"], 0.45)
        yield Row("Warm call, to the official SDK", warm["ours"] / warm["official"], 0.75)
        fastest = min(ms for name, ms in cold.items() if name != "ours")
        yield Row("Cold start, to the fastest peer", cold["ours"] / fastest, 1)
        yield Row("Bytes of the reply, 100 Agents", bench.reply_bytes)
        [event] = company.events(*PRIMARY)
        yield Row("Cold requests in sequence", company.cold_requests_in_sequence(event), 5)
        for how, start in (("MCP", cost.by_mcp(company, event)), ("hook", cost.by_hook(company))):
            yield Row(f"Bytes sent for a start by {how}", start.bytes_out)
            yield Row(f"Read units of a start by {how}", start.read_units)
            yield Row(f"Dollars for a million starts by {how}", start.dollars, 5)

    def _by_size(self) -> Iterator[Row]:
        companies = {size: Company(size) for size in SIZES}
        small, middle, large = (Bench(self._python, each, *PRIMARY) for each in companies.values())
        yield Row("Warm requests", max(len(b.warm_requests) for b in (small, middle, large)), 1)
        for size, bench in zip(SIZES, (small, middle, large), strict=True):
            read = len(bench.warm_requests[0].reply)
            yield Row(f"Bytes of a warm read, {size:,} Agents", read)
        # Only the digits of the header's counters can differ.
        yield Row("The same, 10,000 Agents to 10", read / len(small.warm_requests[0].reply), 1.01)
        for title, call in (("agent_context", CONTEXT), ("bootstrap with no catalog", NAMED)):
            benches = {size: Bench(self._python, companies[size], *call) for size in (10, 10_000)}
            warm = self._in_turns(
                {n: partial(b.warm_ms, self._ours, 120) for n, b in benches.items()}, 7
            )
            yield Row(f"Warm {title}, 10,000 Agents to 10", warm[10_000] / warm[10], 1.15)
        whole = self._in_turns(
            {b: partial(b.warm_ms, self._ours, 20) for b in (small, middle, large)}, 5
        )
        slopes = [
            (whole[b] - whole[small]) / (b.reply_bytes - small.reply_bytes) for b in (middle, large)
        ]
        yield Row("Time per catalog byte, 10,000 Agents to 1,000", slopes[1] / slopes[0], 1.5)

    def _memory(self) -> Iterator[Row]:
        bench = Bench(self._python, Company(100, connections=1000), *PRIMARY)
        resident = bench.run(self._ours, rounds=2 if self._smoke else 10, calls=1000).resident
        yield Row("Resident after 10,000 calls on 1,000 keys (MB)", resident[-1], 128)
        yield Row("The same, to after each key's first call", resident[-1] / resident[0], 1.05)
