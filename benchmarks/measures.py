"""The server's measures, each with its target. Times are compared only within one run."""

from collections.abc import Iterator, Mapping
from contextlib import ExitStack
from functools import partial
from operator import sub
from statistics import mean, median

from benchmarks import building, cost
from benchmarks.building import Server
from benchmarks.company import Company
from benchmarks.ratios import K, in_turns, paired
from benchmarks.running import Bench
from benchmarks.table import Row

PRIMARY = ("bootstrap", {"primary_agent": True})
ROLE = "engineering/backend-engineer"
NAMED = ("bootstrap", {"primary_agent": False, "agent_selection": "named", "agent": ROLE})
CONTEXT = ("agent_context", {"agent": ROLE, "component_keys": ["migrations"]})


class Measures:
    """A `smoke` run is small and takes each time once. It shows only that the benchmarks work."""

    def __init__(self, *, smoke: bool = False) -> None:
        self._smoke = smoke
        building.WORK.mkdir(parents=True, exist_ok=True)
        self._python, self._ours = building.python(), building.apistash()
        self._peers = building.peers()
        self._company = company = Company(100)
        self._events = {"mcp": company.events(*PRIMARY)[0], "delivery": company.sync_event()}
        self._benches = {n: Bench(self._python, company, [e]) for n, e in self._events.items()}
        # Filled in as the rows are measured: cold and warm milliseconds, and the cost's parts.
        self.times: dict[str, tuple[float, float]] = {}
        self._cold_ms: dict[str, float] = {}
        self.costs: dict[str, cost.Parts] = {}

    def rows(self) -> Iterator[Row]:
        yield from self._cold_times()
        yield from self._warm_times()
        yield from self._cold_work()
        yield from self._cost()
        yield from self._by_size()
        yield from self._memory()
        yield Row("The layer, zipped (MB)", building.zipped_megabytes(), 10)

    def _cold_times(self) -> Iterator[Row]:
        def starts(function: str, *peers: str, turns: int) -> list[list[float]]:
            servers = [self._ours[function], *(self._peers[name] for name in peers)]
            takes = {each: partial(self._benches[function].cold_ms, each) for each in servers}
            return list(in_turns(takes, 1 if self._smoke else turns).values())

        # The machine's speed drifts, so the two that are nearest run with nothing between them.
        for function in self._ours:
            ratio = paired(*starts(function, "floor", turns=81))
            yield Row(f"Cold start of `{function}`, to the floor", ratio, 1.15)
        ours, official = starts("mcp", "official", turns=41)
        yield Row("Cold start of `mcp`, to the official SDK", paired(ours, official), 0.45)
        ours, *others = starts("mcp", *self._peers, turns=15)
        peers = dict(zip(self._peers, others, strict=True))
        fastest = min(others, key=median)
        yield Row("Cold start of `mcp`, to the fastest peer", paired(ours, fastest), 1)
        yield Row("Cold start of the floor, to the fastest peer", paired(peers["floor"], fastest))
        self._cold_ms = {name: median(each) for name, each in ({"mcp": ours} | peers).items()}

    def _warm_times(self) -> Iterator[Row]:
        servers = {"mcp": self._ours["mcp"]} | self._peers
        runs = {name: (self._benches["mcp"], server, 20) for name, server in servers.items()}
        warm = self._warm_in_turns(runs, starts=5)
        self.times = {s.title: (self._cold_ms[n], median(warm[n])) for n, s in servers.items()}
        pair = self._warm_in_turns({name: runs[name] for name in ("mcp", "official")}, starts=41)
        yield Row("Warm call, to the official SDK", paired(*pair.values()), 0.75)

    def _warm_in_turns(
        self, runs: Mapping[K, tuple[Bench, Server, int]], starts: int
    ) -> dict[K, list[float]]:
        """Starts all the servers, and has them take turns at a few calls each.

        One process can be faster than the next for all its life, so each gives only one sample.
        """
        samples = {name: list[float]() for name in runs}
        for _ in range(1 if self._smoke else starts):
            with ExitStack() as stack:
                takes = {
                    name: partial(stack.enter_context(bench.started(server)).warm_ms, calls)
                    for name, (bench, server, calls) in runs.items()
                }
                for name, times in in_turns(takes, 2 if self._smoke else 8).items():
                    samples[name].append(mean(times[1:]))  # the first turn only warms it up
        return samples

    def _cold_work(self) -> Iterator[Row]:
        for name, bench in self._benches.items():
            ours, floor = map(bench.instructions, (self._ours[name], self._peers["floor"]))
            yield Row(f"Instructions of a cold start of `{name}`, to the floor", ours / floor)
        changed = Bench(self._python, self._company, [self._company.sync_event(changed=True)])
        ours, floor = map(changed.instructions, (self._ours["delivery"], self._peers["floor"]))
        yield Row("The same, if something has changed", ours / floor)
        waits = self._company.cold_requests_in_sequence(self._events["mcp"])
        yield Row("Cold requests in sequence", waits, 5)

    def _cost(self) -> Iterator[Row]:
        yield Row("Bytes of the reply, 100 Agents", self._benches["mcp"].reply_bytes)
        for name, how in (("mcp", "MCP"), ("delivery", "hook")):
            with self._benches[name].started(self._ours[name]) as instance:
                log = instance.log
            parts = cost.of_start(self._company, self._events[name], log)
            parts["Usage, at 20 calls a batch"] = cost.of_usage(self._company, log, 20)
            total = sum(parts.values())
            alone = cost.of_usage(self._company, log, 1)
            self.costs[how] = parts | {"**In all**": total, "Usage, at 1 call a batch": alone}
            yield Row(f"Dollars for a million starts by {how}", total, 5)

    def _by_size(self) -> Iterator[Row]:
        sizes = (10, 20, 40) if self._smoke else (10, 1_000, 10_000)
        companies = [Company(size) for size in sizes]
        benches = [Bench(self._python, each, each.events(*PRIMARY)) for each in companies]
        yield Row("Warm requests", max(len(bench.warm_requests) for bench in benches), 1)
        least, _, most = (len(bench.warm_requests[0].reply) for bench in benches)
        yield Row("Bytes of a warm read, 10 Agents", least)
        # Only the digits of the header's counters can differ.
        yield Row("The same, 10,000 Agents to 10", most / least, 1.01)
        for title, call in (("`agent_context`", CONTEXT), ("`bootstrap` with no catalog", NAMED)):
            ends = (Bench(self._python, each, each.events(*call)) for each in companies[::2])
            small, large = (self._warm_instructions(bench, 20) for bench in ends)
            yield Row(f"Instructions of a warm {title}, 10,000 Agents to 10", large / small, 1.15)
        work = [self._warm_instructions(bench, 10) for bench in benches]
        middle, large = (
            (work[n] - work[0]) / (benches[n].reply_bytes - benches[0].reply_bytes) for n in (1, 2)
        )
        yield Row("Instructions for each catalog byte, 10,000 Agents to 1,000", large / middle, 1.5)
        # Time also shows what instructions leave out: the kernel's work, and misses of the cache.
        calls = zip(benches, (20, 10, 2), strict=True)
        runs = {bench: (bench, self._ours["mcp"], n) for bench, n in calls}
        ms = self._warm_in_turns(runs, starts=11)
        base = benches[0]
        per_byte = (
            [more / (b.reply_bytes - base.reply_bytes) for more in map(sub, ms[b], ms[base])]
            for b in (benches[2], benches[1])
        )
        yield Row("Time for each catalog byte, 10,000 Agents to 1,000", paired(*per_byte), 1.5)

    def _warm_instructions(self, bench: Bench, calls: int) -> float:
        first, more = (bench.instructions(self._ours["mcp"], n) for n in (1, 1 + calls))
        return (more - first) / calls

    def _memory(self) -> Iterator[Row]:
        keys = 10 if self._smoke else 1_000
        company = Company(100, connections=keys)
        bench = Bench(self._python, company, company.events(*PRIMARY))
        resident = []
        with bench.started(self._ours["mcp"]) as instance:
            for _ in range(10):
                instance.warm_ms(keys)
                resident.append(instance.resident_megabytes())
        yield Row("Resident after 10,000 calls on 1,000 keys (MB)", resident[-1], 128)
        yield Row("The same, to after each key's first call", resident[-1] / resident[0], 1.05)
