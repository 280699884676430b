"""Rewrites a description from abidw without the enumerators and trailing arguments that the baseline lacks.

abidiff can be told to allow fields at the end of a struct, but 2.2 then also allows swapped and retyped ones.

usage: drop_additions.py BASELINE CURRENT
"""

import sys
from xml.etree import ElementTree


def namesakes(baseline, current, tag):
    earlier = {old.get("name"): old for old in baseline.iter(tag)}
    return [(earlier[new.get("name")], new) for new in current.iter(tag) if new.get("name") in earlier]


def drop_enumerators(old, new):
    known = {enumerator.get("name") for enumerator in old.findall("enumerator")}
    for enumerator in new.findall("enumerator"):
        if enumerator.get("name") not in known:
            new.remove(enumerator)


def drop_trailing_fields(old, new):
    bits = min(int(struct.get("size-in-bits")) for struct in (old, new))
    new.set("size-in-bits", str(bits))
    for field in new.findall("data-member"):
        if int(field.get("layout-offset-in-bits")) >= bits:
            new.remove(field)


baseline, current = map(ElementTree.parse, sys.argv[1:])
for old, new in namesakes(baseline, current, "enum-decl"):
    drop_enumerators(old, new)
for old, new in namesakes(baseline, current, "class-decl"):
    if new.get("name").endswith("_args"):  # only these carry their size
        drop_trailing_fields(old, new)
# abidiff knows the format by its first characters, single quotes included.
with open(sys.argv[2], "w") as file:
    file.write(ElementTree.tostring(current.getroot(), encoding="unicode").replace('"', "'"))
