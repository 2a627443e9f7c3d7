"""Generates expressions over typed values. In a rule, <kind> stands for an expression of that kind."""

import re
from dataclasses import dataclass
from random import Random

# The variables are those of tests/templates/project.
VALUES = {
    "int": "0 ¦ 1 ¦ 2 ¦ 3 ¦ -1 ¦ -7 ¦ 10 ¦ 255 ¦ 1024 ¦ n",
    "small": "0 ¦ 1 ¦ 2 ¦ 3 ¦ -1 ¦ 7",
    "float": "0.0 ¦ 0.5 ¦ 2.5 ¦ -1.25 ¦ 3.0 ¦ 0.1 ¦ 1e-5 ¦ 1234.5678",
    "bool": "true ¦ false ¦ flag",
    "text": """'' ¦ 'a' ¦ 'b' ¦ 'A' ¦ ' ' ¦ ',' ¦ word ¦ 'Hello World' ¦ ' pad ' ¦ 'a,b,,c' ¦ '12'
        ¦ '-3' ¦ '1.50' ¦ '0x1f' ¦ 'yes' ¦ 'Off' ¦ 'null' ¦ 'é ß' ¦ '/etc/app.d/x.tar.gz' ¦ '../a/./b/'
        ¦ 'k=v&x=1' ¦ 'a: 1' ¦ '[1, 2]' ¦ "it's" ¦ 'one⏎two⏎' ¦ '1.10.2' ¦ 'web-01.example.org' ¦ '#x'""",
    "pattern": "'a' ¦ '^.' ¦ '[0-9]+' ¦ '(l+)(o)' ¦ '.*' ¦ '[ ,]' ¦ 'b?' ¦ '.$' ¦ '(?i)H' ¦ 'a|b'",
    "ints": "[] ¦ [1] ¦ [3, 1, 2] ¦ [1, 1, 0] ¦ [10, -2]",
    "texts": "[] ¦ names ¦ ['b', 'A', 'a', 'b'] ¦ ['', 'x y'] ¦ ['10', '9']",
    "list": "[1, 'a', none] ¦ [[1, 2], [3, [4]]] ¦ [true, 1, 1.0] ¦ [['a', 1], ['b', 2]] ¦ (1, 2)",
    "dict": """{} ¦ pairs ¦ {'a': 1} ¦ {'a': {'x': [1] }, 'b': 'c'} ¦ {'a': {'x': [2], 'y': none} }
        ¦ {'b': [], 'a': ''} ¦ nodes[0]""",
    "dicts": "nodes ¦ [{'name': 'x', 'cpus': 1}, {'name': 'x', 'cpus': 0}]",
    "key": "'name' ¦ 'cpus' ¦ 'role' ¦ 'net.ip' ¦ 'gpu'",
    "any": "none ¦ nothing ¦ missing",
}
RULES = {
    "int": """<int> + <int> ¦ <int> - <int> ¦ <int> * <int> ¦ <int> // <int> ¦ <int> % <int> ¦ -<int>
        ¦ <small> ** <small> ¦ <any> | int ¦ <text> | int(<int>) ¦ <text> | int(base=16) ¦ <int> | abs
        ¦ <text> | length ¦ <list> | length ¦ <dict> | count ¦ <ints> | sum ¦ <ints> | max ¦ <ints> | min
        ¦ <ints> | first ¦ <ints> | last ¦ <ints>[<small>] ¦ <text>.find(<text>) ¦ <text>.count(<text>)
        ¦ <text>.rfind(<text>) ¦ <text>.index(<text>) ¦ <list>.index(<any>) ¦ <list>.count(<any>)
        ¦ <text> | wordcount ¦ <text> | human_to_bytes ¦ <dicts> | sum(attribute='cpus')
        ¦ <int> | round(<small>) ¦ <int> | random(seed=<text>) ¦ <ints> | sum(start=<int>)""",
    "float": """<int> / <int> ¦ <float> + <int> ¦ <float> * <float> ¦ <float> - <float> ¦ <float> // <int>
        ¦ <float> % <float> ¦ <any> | float ¦ <float> | round ¦ <float> | round(<small>) ¦ <float> | abs
        ¦ <float> | round(<small>, 'ceil') ¦ <float> | round(<small>, 'floor') ¦ <int> | pow(<small>)
        ¦ <int> | root ¦ <int> | log(<small>) ¦ <float> ** <small>""",
    "bool": """<any> == <any> ¦ <any> != <any> ¦ <int> < <float> ¦ <text> <= <text> ¦ <ints> > <ints>
        ¦ <int> < <int> <= <int> ¦ not <any> ¦ <any> in <list> ¦ <text> in <text> ¦ <text> not in <dict>
        ¦ <any> | bool ¦ <any> is string ¦ <any> is number ¦ <any> is integer ¦ <any> is float
        ¦ <any> is mapping ¦ <any> is iterable ¦ <any> is sequence ¦ <any> is none ¦ <any> is boolean
        ¦ <any> is true ¦ <any> is false ¦ <any> is defined ¦ <any> is truthy ¦ <any> is falsy
        ¦ <text> is truthy(convert_bool=true) ¦ <int> is odd ¦ <int> is even ¦ <int> is divisibleby(<int>)
        ¦ <text> is lower ¦ <text> is upper ¦ <text> is match(<pattern>) ¦ <text> is search(<pattern>)
        ¦ <text> is regex(<pattern>, ignorecase=<bool>) ¦ <text> is version(<text>, '<')
        ¦ <text> is version('1.9', '>=', strict=true) ¦ <text> is version('1.0.0', 'gt', version_type='semver')
        ¦ <text> is version('1.2', 'ge', version_type='pep440') ¦ <ints> is subset(<ints>)
        ¦ <texts> is superset(<texts>) ¦ <list> is contains(<any>) ¦ <list> is any ¦ <list> is all
        ¦ <text> is abs ¦ <float> is nan ¦ <text> is uri ¦ <text> is url ¦ <any> is in(<list>)
        ¦ <text>.startswith(<text>) ¦ <text>.endswith((<text>, <text>)) ¦ <text>.isdigit()
        ¦ <text>.isalpha() ¦ <text>.isalnum() ¦ <text>.isspace() ¦ <text>.istitle() ¦ <dict> is changed
        ¦ <dict> is failed ¦ <dict> is skipped""",
    "text": """<any> ~ <any> ¦ <text> + <text> ¦ <text> * <small> ¦ <text>[<small>] ¦ <text>[<small>:]
        ¦ <text>[:<small>] ¦ <text>[::<small>] ¦ <any> | string ¦ <text> | upper ¦ <text> | lower
        ¦ <text> | title ¦ <text> | capitalize ¦ <text> | trim ¦ <text> | trim(<text>) ¦ <text> | reverse
        ¦ <text> | center(<small>) ¦ <text> | replace(<text>, <text>) ¦ <text> | indent(<small>, <bool>)
        ¦ <text> | truncate(<small>, <bool>, leeway=0) ¦ <text> | wordwrap(<small>) ¦ <any> | quote
        ¦ <list> | join(<text>) ¦ <dicts> | join(',', attribute=<key>) ¦ <texts> | first ¦ <texts> | max
        ¦ <text> | regex_replace(<pattern>, <text>) ¦ <text> | regex_escape ¦ <text> | b64encode
        ¦ <text> | b64encode | b64decode ¦ <text> | hash('md5') ¦ <any> | checksum ¦ <text> | to_uuid
        ¦ <text> | basename ¦ <text> | dirname ¦ <text> | normpath ¦ <text> | win_basename
        ¦ ('/' ~ <text>) | relpath('/etc') ¦ <texts> | path_join ¦ <texts> | commonpath ¦ <any> | urlencode
        ¦ <text> | urldecode ¦ <text> | urlsplit('path') ¦ <text> | comment ¦ <text> | striptags
        ¦ <any> | to_json ¦ <any> | to_nice_json ¦ <any> | tojson ¦ <any> | to_json(ensure_ascii=false)
        ¦ <any> | to_yaml ¦ <any> | to_nice_yaml(indent=2) ¦ <any> | type_debug ¦ <int> | human_readable
        ¦ <int> | filesizeformat(<bool>) ¦ '%s-%s' % (<any>, <any>) ¦ '%03d' % <int> ¦ '%x' | format(<int>)
        ¦ '%.2f' | format(<float>) ¦ '%-6s|' % <text> ¦ '%e %g' % (<float>, <float>) ¦ '%r' % [<any>]
        ¦ '{} {}'.format(<any>, <any>) ¦ '{:>6}'.format(<text>) ¦ '{:,.1f}'.format(<float>)
        ¦ '{:08b}'.format(<int>) ¦ <text>.strip(<text>) ¦ <text>.lstrip() ¦ <text>.rstrip(<text>)
        ¦ <text>.replace(<text>, <text>, <small>) ¦ <text>.zfill(<small>) ¦ <text>.ljust(<small>, '.')
        ¦ <text>.join(<texts>) ¦ <text>.title() ¦ <text>.swapcase() ¦ <text>.removeprefix(<text>)
        ¦ '%Y-%m-%d %H' | strftime(<int>, utc=true)""",
    "ints": """[<int>, <int>] ¦ range(<small>) | list ¦ range(<small>, <small>, <small>) | list
        ¦ <ints> + <ints> ¦ <ints> * <small> ¦ <ints> | sort(reverse=<bool>) ¦ <ints> | select('odd') | list
        ¦ <ints> | reject('gt', <int>) | list ¦ <texts> | map('int') | list ¦ <ints> | unique | list
        ¦ <ints> | union(<ints>) | sort ¦ <ints> | intersect(<ints>) | sort ¦ <ints>[<small>:<small>]
        ¦ <ints> | difference(<ints>) | sort ¦ <ints> | symmetric_difference(<ints>) | sort
        ¦ <dicts> | map(attribute='cpus') | list ¦ <ints> | shuffle(seed=<text>)""",
    "texts": """[<text>, <text>] ¦ <text>.split(<text>) ¦ <text>.split() ¦ <text>.rsplit(<text>, <small>)
        ¦ <text> | split(<text>) ¦ <text>.splitlines() ¦ <text>.partition(<text>) | list ¦ <text> | list
        ¦ <text> | splitext | list ¦ <text> | regex_findall(<pattern>) ¦ <texts> | sort ¦ <dict> | list
        ¦ <texts> | sort(case_sensitive=true) ¦ <texts> | unique | list ¦ <texts> | map('upper') | list
        ¦ <texts> | select('match', <pattern>) | list ¦ <texts> | select | list ¦ <dict>.keys() | list
        ¦ <list> | map('string') | list ¦ <texts> | map('regex_replace', <pattern>, <text>) | list
        ¦ <dicts> | map(attribute=<key>, default=<text>) | list""",
    "list": """<ints> ¦ <texts> ¦ <dicts> ¦ [<any>, <any>] ¦ <list> + <list> ¦ <list> | reverse | list
        ¦ <list> | flatten ¦ <list> | flatten(levels=<small>) ¦ <list> | flatten(skip_nulls=false)
        ¦ <list> | zip(<list>) | list ¦ <list> | zip_longest(<list>, fillvalue=<any>) | list
        ¦ <ints> | product(<texts>) | list ¦ <ints> | combinations(<small>) | list ¦ <list> | unique | list
        ¦ <list> | batch(<small>) | list ¦ <list> | batch(2, <any>) | list ¦ <list> | slice(<small>) | list
        ¦ <dict> | dictsort ¦ <dict> | dictsort(by='value') ¦ <dict>.items() | list ¦ <dict> | items | list
        ¦ <dict>.values() | list ¦ <dicts> | groupby(<key>) ¦ <list> | select('string') | list
        ¦ <list> | reject('none') | list ¦ <list> | select('eq', <any>) | list ¦ <list> | sort
        ¦ <texts> | map('extract', <dict>) | list ¦ <dicts> | subelements('disks', skip_missing=<bool>)""",
    "dict": """{<text>: <any>, 'z': <any> } ¦ <dict> | combine(<dict>) ¦ dict(<list>) ¦ dict(a=<any>)
        ¦ <dict> | combine(<dict>, recursive=true) ¦ [<dict>, <dict>] | combine ¦ <dicts> | first
        ¦ <dict> | combine(<dict>, recursive=true, list_merge='append_rp') ¦ <dict> | dict2items | items2dict
        ¦ dict(<texts> | zip(<list>)) ¦ <dicts> | items2dict('name', 'cpus') ¦ <text> | urlsplit
        ¦ <dicts> | rekey_on_member('name', duplicates='overwrite') ¦ <dicts> | max(attribute='cpus')""",
    "dicts": """<dicts> | selectattr(<key>, 'defined') | list ¦ <dicts> | rejectattr(<key>, 'eq', <any>) | list
        ¦ <dicts> | selectattr(<key>) | list ¦ <dicts> | sort(attribute=<key>) ¦ <dict> | dict2items
        ¦ <dicts> | unique(attribute=<key>) | list ¦ <dicts> | map('combine', <dict>) | list""",
    "any": """<any> if <any> else <any> ¦ <any> and <any> ¦ <any> or <any> ¦ <any> | default(<any>, true)
        ¦ missing | default(<any>) ¦ <any> | default('-') ¦ <dicts> | map(attribute=<key>)
        ¦ <any> | ternary(<any>, <any>) ¦ <any> | ternary(1, 2, 3)
        ¦ <dict>.get(<text>) ¦ <dict>[<text>] | default(<any>) ¦ <dict>.a | default('-') ¦ <list>[<small>]
        ¦ <text> | from_yaml ¦ <text> | from_json ¦ <any> | to_json | from_json ¦ <any> | mandatory
        ¦ <any> | to_yaml | from_yaml ¦ <text> | regex_search(<pattern>) ¦ <list> | last""",
}
KINDS = ["int", "float", "bool", "text", "text", "ints", "texts", "list", "dict", "dicts"]
SLOT = re.compile(r"<([a-z]+)>")
# How often a value of another kind is given, as happens in real playbooks.
MISTYPED = 0.04


def choices(table: dict[str, str], kind: str) -> list[str]:
    return [choice.strip() for choice in table[kind].split("¦")]


@dataclass(frozen=True)
class Expression:
    rule: str
    parts: tuple["Expression", ...] = ()

    def __str__(self) -> str:
        parts = iter(self.parts)
        return SLOT.sub(lambda _: next(parts).as_operand(), self.rule)

    def as_operand(self) -> str:
        return f"({self})" if self.parts or re.match(r"[-\d]", self.rule) else self.rule

    def inner(self) -> list["Expression"]:
        """All but the plain values."""
        return [it for part in self.parts if part.parts for it in [part, *part.inner()]]


def generate(random: Random, kind: str = "any", depth: int = 3, is_top: bool = True) -> Expression:
    if kind == "any" and random.random() < 0.85 or kind in RULES and random.random() < MISTYPED:
        kind = random.choice([*KINDS, "any"])
    if kind not in RULES or depth == 0 or not is_top and random.random() < 0.55:
        return Expression(random.choice(choices(VALUES, kind)))
    rule = random.choice(choices(RULES, kind))
    parts = (generate(random, slot, depth - 1, False) for slot in SLOT.findall(rule))
    return Expression(rule, tuple(parts))
