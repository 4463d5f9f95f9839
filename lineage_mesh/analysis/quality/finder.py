"""Finds the jobs that a name in a scheduler's list stands for."""

from collections import defaultdict
from functools import cached_property

import numpy as np

from lineage_mesh.analysis.quality.jobs import Jobs
from lineage_mesh.model.answers import JobRef


class Finder:
    def __init__(self, jobs: Jobs, tasks: dict[tuple[str, str, str], list[int]]) -> None:
        self._jobs, self._tasks, self._writers = jobs, tasks, jobs.fold.writers
        existing = np.flatnonzero(jobs.exists)
        places = map(jobs.fold.places.__getitem__, self._writers.place.values.take(existing).tolist())
        self._keys = {
            job: (*it, self._writers.name[job]) for job, it in zip(existing.tolist(), places, strict=True)
        }
        self._named: dict[tuple[str, str], list[tuple[str, int]]] = defaultdict(list)  # namespaces and jobs
        for job, (region, namespace, name) in self._keys.items():
            self._named[region, name].append((namespace, job))
        for (region, namespace, name), children in tasks.items():
            self._named[region, name] += ((namespace, child) for child in children)

    def find(self, wanted: JobRef) -> tuple[JobRef, list[int]]:
        """The job of that name and all its tasks, with the namespace filled in where it is plain."""
        key = (wanted.region, wanted.name)
        found = self._named.get(key) or self._by_start.get(key, [])
        if len(found) == 1 and not wanted.namespace and self._keys[found[0][1]] not in self._tasks:
            return JobRef(wanted.region, found[0][0], wanted.name), [found[0][1]]
        found = [each for each in found if wanted.namespace in ("", each[0])]
        members = dict.fromkeys(job for _, job in found)
        pending = list(members) if self._tasks else []
        while pending:
            tasks = [it for it in self._tasks.get(self._keys[pending.pop()], ()) if it not in members]
            members.update(dict.fromkeys(tasks))
            pending += tasks
        is_plain = len({namespace for namespace, _ in found}) == 1
        return JobRef(wanted.region, found[0][0], wanted.name) if is_plain else wanted, list(members)

    @cached_property
    def _by_start(self) -> dict[tuple[str, str], list[tuple[str, int]]]:
        """Airflow and Spark call a task PARENT.TASK, and do not always name its parent."""
        found = defaultdict(list)
        for job, (region, namespace, name) in self._keys.items():
            if "." in name and job not in self._jobs.parents:
                for start in {name.partition(".")[0], name.rpartition(".")[0]}:
                    found[region, start].append((namespace, job))
        return found
