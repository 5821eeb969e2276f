"""Times work on one message in memory, as ratios to raw protobuf at its best."""

import time
import timeit

import contenders
from contenders import BASELINE, HELPERS
from harness import best_times, command_line, figure, print_table, require_same
from spellings import enum_members, reading
from workload import WORKLOADS, proto_files, raw_class

TRIAL_ROUNDS = 8
SETUP = "{construct}; data = {encode}; text = {to_json}"
JOBS = {
    "construct": "{construct}",
    "read one field": "options.{field}",
    "read every field": "{read}",
    "copy with one change": "{copy_and_set}",
    "encode": "{encode}",
    "decode": "{decode}",
    "from_json": "{from_json}",
    "to_json": "{to_json}",
    "relay": "options = {decode}; {set}; relayed = {encode}",
    "whole job": "{construct}; {copy_and_set}; options = changed; data = {encode}; "
    "options = {decode}; values = {read}",
}


class Contender:
    """One library's work on one message."""

    def __init__(self, name, types, idioms):
        values, field, value = WORKLOADS[name]
        message = raw_class(name).DESCRIPTOR
        self.scope = HELPERS | vars(types) | enum_members(proto_files(), types)
        self.scope["cls"] = getattr(types, name)
        candidates = {
            step: [
                idiom(message, values)
                if callable(idiom)
                else idiom.format(field=field, value=value)
                for idiom in its_idioms
            ]
            for step, its_idioms in idioms._asdict().items()
        }
        self.steps = {step: statements[0] for step, statements in candidates.items()}
        self.steps |= {step: self._fastest(each) for step, each in candidates.items() if each[1:]}
        self.steps |= {"field": field, "read": reading("options", message, values)}

    def _fastest(self, statements):
        best = best_times({each: self._timer(each) for each in statements}, TRIAL_ROUNDS)
        return min(best, key=best.get)

    def _timer(self, statement):
        return timeit.Timer(statement, SETUP.format(**self.steps), time.process_time, self.scope)

    def timer(self, job):
        return self._timer(job.format(**self.steps))

    def values_read(self):
        """What it reads after each job that changes or parses a message."""
        results = []
        for job in (
            JOBS["whole job"],
            JOBS["relay"] + "; data = relayed; options = {decode}",
            JOBS["copy with one change"],
            "options = {from_json}",
        ):
            scope = dict(self.scope)
            exec(f"{SETUP}; {job}; values = {{read}}".format(**self.steps), scope)
            results.append(scope["values"])
        return results


def compare(name, libraries, rounds):
    entrants = {library: Contender(name, *parts) for library, parts in libraries.items()}
    require_same(name, {library: each.values_read() for library, each in entrants.items()})
    timers = {
        (library, job): each.timer(statement)
        for library, each in entrants.items()
        for job, statement in JOBS.items()
    }
    timers["optproto", "validate"] = entrants["optproto"].timer("options.validate()")
    best = best_times(timers, rounds)
    others = list(entrants)[1:]
    rows = []
    for job in JOBS:
        raw = best[BASELINE, job]
        rows.append([job, f"{raw * 1e9:.0f}", *(figure(best[each, job] / raw) for each in others)])
    cost = figure(best["optproto", "validate"] / best[BASELINE, "construct"])
    rows.append(["`validate()`, against raw construct", "", cost, *[""] * len(others[1:])])
    print_table([f"`{name}`", f"{BASELINE}, ns", *others], rows)


def main():
    arguments = command_line(__doc__, WORKLOADS, rounds=60, has_peers=True)
    libraries = contenders.without_peers() | ({} if arguments.no_peers else contenders.peers())
    for name in arguments.parts:
        compare(name, libraries, arguments.rounds)


if __name__ == "__main__":
    main()
