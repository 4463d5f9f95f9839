"""Prints how long each fault took to heal."""

import pytest

pytest.register_assert_rewrite("tests.chaos.world")


def pytest_terminal_summary(terminalreporter):
    reports = [report for outcome in ("passed", "failed") for report in terminalreporter.getreports(outcome)]
    terminalreporter.section("seconds from the end of each fault until verify passed")
    for report in sorted(reports, key=lambda each: each.nodeid):
        for _, seconds in report.user_properties:
            terminalreporter.write_line(f"{seconds:6.1f}  {report.head_line.removeprefix('test_')}")
