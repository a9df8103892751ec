"""The patterns that choose items, and those of Rules, tool policies and trusted subjects."""

import random
import re
import subprocess
import sys
from fnmatch import fnmatchcase

from apistash.models.patterns import Patterns, fits

PIECES = [*"ab-/*?*[]!", "**", "[a-c]", "[!a]", "[]a]", "[a-]", "[c-a]", "rules:", "r*:"]


def test_they_choose_what_a_shell_would():
    chance, chosen = random.Random(1), 0
    for _ in range(60):
        patterns = {"".join(chance.choices(PIECES, k=chance.randint(0, 5))) for _ in range(20)}
        for name in ("".join(chance.choices("abc-/", k=chance.randint(1, 4))) for _ in range(20)):
            right = {p for p in patterns if fnmatchcase(name, p) or fnmatchcase(f"rules:{name}", p)}
            assert Patterns(patterns).matching("rules", name) == right, name
            chosen += len(right)
    assert chosen > 500


def test_the_largest_list_is_matched_without_any_regular_expression():
    """Compiling each of these would walk 65,000 characters for each of its ranges."""
    program = """
import re
from apistash.models.patterns import Patterns
re._compile = None
ranges = [f"[{chr(0x100 + n)}-\\uffef]" * 40 for n in range(100)]
stars = ["*a" * 98 + str(n) for n in range(100)]
print(Patterns(ranges + stars).matching("rules", "a" * 120 + "42"))
"""
    ran = subprocess.run(
        [sys.executable, "-c", program], capture_output=True, text=True, check=True
    )
    assert ran.stdout == f"{ {'*a' * 98 + '42'} }\n"


def test_in_the_other_patterns_only_a_star_is_a_wildcard():
    chance, matched = random.Random(2), 0
    for _ in range(5_000):
        pattern = "".join(chance.choices("aab***?[]", k=chance.randint(0, 5)))
        text = "".join(chance.choices("aaab/?[]\n", k=chance.randint(0, 5)))
        right = re.fullmatch(".*".join(map(re.escape, pattern.split("*"))), text, re.DOTALL)
        assert fits(text, pattern) == bool(right), (text, pattern)
        matched += bool(right)
    assert 500 < matched < 4_500


def test_a_rules_patterns_are_matched_without_any_regular_expression():
    program = """
import re
from apistash.access.rules import joins
re._compile = None
patterns = ["*a" * 98 + str(n) for n in range(64)]
print(joins(patterns, "a" * 120 + "42"), joins(patterns, "a" * 120))
"""
    assert subprocess.check_output([sys.executable, "-c", program], text=True) == "True False\n"
