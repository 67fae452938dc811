import json
import re

from hypothesis import given, settings
from hypothesis import strategies as st

from vaultd.agents.connect import jsonc

NAMES = st.sampled_from(["a", "b", "//", '",]', "/*"])
VALUES = st.recursive(
    st.none() | st.integers(0, 2) | NAMES,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(NAMES, inner, max_size=3),
    max_leaves=6,
)
TABLES = st.dictionaries(NAMES, VALUES, max_size=3)


def commented(value, gap, trailing):
    if not isinstance(value, dict | list):
        return json.dumps(value)
    named = isinstance(value, dict)
    heads = [f"{json.dumps(name)}{gap()}:{gap()}" if named else "" for name in value]
    items = zip(heads, value.values() if named else value, strict=True)
    inside = ",".join(f"{gap()}{head}{commented(item, gap, trailing)}{gap()}" for head, item in items)
    return ("{%s}" if named else "[%s]") % f"{inside}{',' * (trailing and bool(value))}{gap()}"


@settings(max_examples=300)
@given(TABLES, TABLES, st.booleans(), st.randoms(use_true_random=False))
def test_any_change_gives_the_new_values_and_keeps_every_comment(old, new, trailing, chance):
    def gap():
        return chance.choice(["", " ", "\n  ", '/* note ", */', " // note }\n"])

    text = gap() + commented(old, gap, trailing) + gap()
    edited = jsonc.edited(text, new)
    assert json.loads(jsonc.plain(edited)) == new
    assert re.findall("note ..", edited, re.DOTALL) == re.findall("note ..", text, re.DOTALL)
    assert trailing or not jsonc.has_trailing_commas(edited)
    assert jsonc.edited(text, old) == text
